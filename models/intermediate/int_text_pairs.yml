models:
  - name: int_text_pairs
    description: "The pairs of texts, on the days that changed, whose edit distance is not yet in the store."

unit_tests:
  - name: a_pair_needs_no_distance_if_it_is_equal_empty_or_already_measured
    model: int_text_pairs
    given:
      - input: ref('int_turns')
        rows:
          - {previous_prompt_hash: null, prompt_hash: 1}
          - {previous_prompt_hash: 1, prompt_hash: 1}
          - {previous_prompt_hash: 1, prompt_hash: 2}
          - {previous_prompt_hash: 2, prompt_hash: 3}
      - input: ref('int_interactions')
        rows:
          - {response_hash: 4, kept_hash: 4, kept_chars: 9}
          - {response_hash: 4, kept_hash: 5, kept_chars: 9}
          - {response_hash: 4, kept_hash: 6, kept_chars: 0}
      - input: source('store', 'edit_distances')
        rows:
          - {text_hash: 2, other_hash: 3}
    expect:
      rows:
        - {text_hash: 1, other_hash: 2}
        - {text_hash: 4, other_hash: 5}
