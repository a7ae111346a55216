models:
  - name: experiment_plans
    description: >
      One row per experiment, declared or only logged. A row changes whenever the experiment's settings or
      records do, and only then are its exposures, sums and readout made again.
