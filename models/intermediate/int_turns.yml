models:
  - name: int_turns
    description: "One row per interaction in a conversation, with its turn number, the previous prompt and the time since the previous turn."
    data_tests:
      - unique_key: {arguments: {columns: [interaction_id]}}

unit_tests:
  - name: only_a_gap_of_over_30_minutes_splits_and_only_unlogged_conversations
    model: int_turns
    given:
      - input: ref('int_interactions')
        format: csv
        rows: |
          interaction_id,thread,conversation_id,first_call_at,last_call_at
          a,u:ann,,2026-03-02 10:00:00,2026-03-02 10:00:00
          b,u:ann,,2026-03-02 10:30:00,2026-03-02 10:30:00
          c,u:ann,,2026-03-02 11:00:01,2026-03-02 11:00:01
          d,c:long,long,2026-03-02 10:00:00,2026-03-02 10:00:00
          e,c:long,long,2026-03-02 15:00:00,2026-03-02 15:00:00
    expect:
      rows:
        - {interaction_id: a, conversation_id: "inferred:a", turn: 1, seconds_since_prompt: null}
        - {interaction_id: b, conversation_id: "inferred:a", turn: 2, seconds_since_prompt: 1800}
        - {interaction_id: c, conversation_id: "inferred:c", turn: 1, seconds_since_prompt: null}
        - {interaction_id: d, conversation_id: long, turn: 1, seconds_since_prompt: null}
        - {interaction_id: e, conversation_id: long, turn: 2, seconds_since_prompt: 18000}
