models:
  - name: int_logged_scores
    description: >-
      One row per response and score that the team logged, averaged over its raters, and one for each rubric's total.
      A judge's verdicts have a row per run.
