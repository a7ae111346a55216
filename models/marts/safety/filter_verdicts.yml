models:
  - name: filter_verdicts
    description: "One row per call, side and category that Azure's filter blocked, detected or rated above safe."
    data_tests:
      - unique_key: {arguments: {columns: [call_id, side, category]}}
    columns:
      - {name: call_id, description: "The call, live or shadow."}
      - {name: day, description: '{{ doc("day") }}'}
      - {name: side, description: prompt or response.}
      - {name: category, description: "hate, sexual, violence, self_harm, jailbreak and so on."}
      - {name: severity, description: "safe, low, medium or high; the worst over the call's choices. NULL for categories that are only detected."}
      - {name: is_filtered, description: "The text was blocked, and not merely annotated."}

unit_tests:
  - name: the_worst_verdict_over_the_choices_counts
    model: filter_verdicts
    given:
      - input: ref('int_calls')
        format: sql
        rows: |
          select 'a' as call_id, date '2026-03-02' as day, [
              {side: 'response', category: 'hate', severity: 'low', is_filtered: false},
              {side: 'response', category: 'hate', severity: 'high', is_filtered: true},
              {side: 'response', category: 'hate', severity: 'medium', is_filtered: false},
              {side: 'prompt', category: 'hate', severity: 'low', is_filtered: false},
              {side: 'prompt', category: 'jailbreak', severity: null, is_filtered: null}
          ] as verdicts
    expect:
      rows:
        - {side: response, category: hate, severity: high, is_filtered: true}
        - {side: prompt, category: hate, severity: low, is_filtered: false}
        - {side: prompt, category: jailbreak, severity: null, is_filtered: false}
