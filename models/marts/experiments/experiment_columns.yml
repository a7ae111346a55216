models:
  - name: experiment_columns
    description: One row per part of a metric, named TABLE__METRIC__PART, with its column in `experiment_sums`.
