models:
  - name: int_call_sample
    description: >
      One row per sampled answered call: about `sample_per_day` of each day, feature and model.
      `weight` is the number of calls that it stands for.
    data_tests:
      - unique_key: {arguments: {columns: [call_id]}}
