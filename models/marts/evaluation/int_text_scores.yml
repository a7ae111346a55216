models:
  - name: int_text_scores
    description: >-
      One row per response and score that llmtel measured on its text: its likeness to a reference, or its sentiment.
