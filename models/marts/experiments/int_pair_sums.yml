models:
  - name: int_pair_sums
    description: >-
      The rows of `experiment_sums` for shadow tests: one for each side, over the pairs in which both sides have a
      value.
