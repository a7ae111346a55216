models:
  - name: experiment_sightings
    description: >
      One row per day, experiment, variant, unit and kind of record that names them, with the first such
      record. It lets a run find every experiment and exposure without reading old calls.
