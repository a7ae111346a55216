models:
  - name: experiment_sums
    description: >
      One row per experiment, source table, unit, day, member of a metric family and set of segments; in a
      shadow test also per variant and side. A NULL day holds the 14 days before exposure, filed under
      the day of exposure.
      `experiment_columns` says what the numbered columns hold in each source table's rows.
