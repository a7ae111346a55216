models:
  - name: int_evaluation_events
    description: >-
      One row per event that evaluates a response: a reference, or a measure that is a score.
