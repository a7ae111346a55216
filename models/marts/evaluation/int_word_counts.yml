models:
  - name: int_word_counts
    description: One row per sampled call and word list that its response has a word of. Each also has the row `read`.
    data_tests:
      - unique_key: {arguments: {columns: [call_id, word_list]}}

unit_tests:
  - name: only_counts_made_with_the_present_word_lists_are_used
    model: int_word_counts
    given:
      - input: source('inputs', 'word_method')
        rows:
          - {method: present}
      - input: ref('int_call_sample')
        rows:
          - {call_id: recounted, response_hash: 1}
          - {call_id: expired, response_hash: 2}
      - input: source('store', 'text_measures')
        rows:
          - {method: present, text_hash: 1, measure: read, value: 1}
          - {method: former, text_hash: 1, measure: read, value: 1}
          - {method: former, text_hash: 2, measure: read, value: 1}
    expect:
      rows:
        - {call_id: recounted, word_list: read, words: 1}
