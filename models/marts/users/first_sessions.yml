models:
  - name: first_sessions
    description: "One row per user, with their first product session over calls and events."
    data_tests:
      - unique_key: {arguments: {columns: [user_id]}}
    columns:
      - {name: user_id, description: '{{ doc("user_id") }}'}
      - {name: session_id, description: '{{ doc("session_id") }}'}
      - {name: started_at, description: "The time of its earliest record, in UTC."}
      - {name: day, description: '{{ doc("day") }}'}
      - {name: is_adopted, description: It has a live call. NULL where no call names its session.}
    config:
      meta:
        time_column: started_at
        spans_time: true
        metrics:
          first_session_adoption_rate:
            description: Share of users who made a call in their first session, on the day it began.
            unit: fraction
            better: higher
            mean: is_adopted
            needs: user_id and session_id, on calls and on events such as page views
