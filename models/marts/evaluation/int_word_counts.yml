models:
  - name: int_word_counts
    description: One row per sampled call and word list that its response has a word of. Each also has the row `read`.
    data_tests:
      - unique_key: {arguments: {columns: [call_id, word_list]}}
