models:
  - name: int_session_days
    description: "One row per day, user and session. A user's calls outside any session share a row."
    data_tests:
      - unique_key: {arguments: {columns: [day, user_id, session_id]}}

unit_tests:
  - name: an_event_can_start_a_session_but_only_live_calls_are_counted
    model: int_session_days
    given:
      - input: ref('int_calls')
        rows:
          - {user_id: ann, session_id: s1, started_at: "2026-03-02 10:05:00", is_shadow: false}
          - {user_id: ann, session_id: s1, started_at: "2026-03-02 10:04:00", is_shadow: true}
          - {user_id: ann, started_at: "2026-03-02 11:00:00", is_shadow: false}
          - {user_id: ann, started_at: "2026-03-02 12:00:00", is_shadow: false}
          - {session_id: anonymous, started_at: "2026-03-02 10:00:00", is_shadow: false}
      - input: ref('int_events')
        rows:
          - {user_id: ann, session_id: s1, occurred_at: "2026-03-02 10:00:00"}
          - {user_id: ann, session_id: s2, occurred_at: "2026-03-02 15:00:00"}
          - {user_id: ann, occurred_at: "2026-03-02 09:00:00"}
    expect:
      rows:
        - {session_id: s1, started_at: "2026-03-02 10:00:00", first_call_at: "2026-03-02 10:05:00", calls: 1}
        - {session_id: s2, started_at: "2026-03-02 15:00:00", first_call_at: null, calls: 0}
        - {session_id: null, started_at: "2026-03-02 11:00:00", first_call_at: "2026-03-02 11:00:00", calls: 2}
