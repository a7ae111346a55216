models:
  - name: int_text_pairs
    description: "The pairs of texts, on the days that changed, whose edit distance is not yet in the store."
