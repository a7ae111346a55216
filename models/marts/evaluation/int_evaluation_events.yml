models:
  - name: int_evaluation_events
    description: >-
      One row per event that evaluates a response: a reference, or a measure that is a score.

unit_tests:
  - name: only_references_and_measures_with_a_scale_evaluate_a_response
    model: int_evaluation_events
    given:
      - input: source('inputs', 'score_scales')
        rows:
          - {measure: correct}
      - input: ref('int_events')
        rows:
          - {event_id: reference, event: reference}
          - {event_id: score, event: measure, name: correct, tags: "{run=second}"}
          - {event_id: no_scale, event: measure, name: revenue}
          - {event_id: no_measure, event: component, name: correct}
    expect:
      rows:
        - {event_id: reference, run: null}
        - {event_id: score, run: second}
