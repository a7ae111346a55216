models:
  - name: int_interaction_events
    description: "One row per interaction that has events, with its funnel stages, their times, its last vote and its kept text."

unit_tests:
  - name: the_last_vote_and_the_last_check_count_and_the_settings_name_the_accepts
    model: int_interaction_events
    given:
      - input: ref('int_events')
        rows:
          - {interaction_id: a, occurred_at: "2026-03-02 10:02:00", event: thumbs_down}
          - {interaction_id: a, occurred_at: "2026-03-02 10:01:00", event: thumbs_up}
          - {interaction_id: a, occurred_at: "2026-03-02 10:03:00", event: copied}
          - {interaction_id: b, occurred_at: "2026-03-02 10:01:00", event: kept, text_hash: 1}
          - {interaction_id: b, occurred_at: "2026-03-02 10:02:00", event: kept}
          - {interaction_id: null, occurred_at: "2026-03-02 10:01:00", event: copied}
      - input: source('inputs', 'accept_events')
        rows:
          - {event: copied}
    expect:
      rows:
        - {id: a, vote: thumbs_down, has_accept: true, has_kept: false, has_last_check_text: null}
        - {id: b, vote: null, has_accept: false, has_kept: true, has_last_check_text: false}
