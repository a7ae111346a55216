models:
  - name: int_unit_sums
    description: >-
      The rows of `experiment_sums` for A/B, launch and dark tests, in which each unit is in one arm.
