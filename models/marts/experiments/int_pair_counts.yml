models:
  - name: int_pair_counts
    description: >-
      The rows of `experiment_sums` that count how each unit's shadow pairs turned out. Their `source_table` is
      `pairs`.
