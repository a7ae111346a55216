models:
  - name: rate_limits_hourly
    description: "429s by hour, feature and model."
    data_tests:
      - unique_key: {arguments: {columns: [day, hour, feature, model]}}
    columns:
      - {name: day, description: '{{ doc("day") }}'}
      - {name: hour, description: "The hour, 0 to 23, in the workspace's time zone."}
      - {name: feature, description: '{{ doc("feature") }}'}
      - {name: model, description: '{{ doc("model") }}'}

unit_tests:
  - name: hours_are_local_and_429s_are_unknown_without_a_status
    model: rate_limits_hourly
    overrides: {vars: {timezone: Asia/Kolkata}}
    given:
      - input: ref('live_calls')
        rows:
          - {started_at: "2026-03-02 10:00:00", is_shadow: false, is_429: true, status_code: 429}
          - {started_at: "2026-03-02 10:29:59", is_shadow: false, is_429: false, status_code: 200}
          - {started_at: "2026-03-02 10:30:00", is_shadow: false, is_429: false}
    expect:
      rows:
        - {hour: 15, calls: 2, responses_429: 1, rate_429: 0.5}
        - {hour: 16, calls: 1, responses_429: null, rate_429: null}
