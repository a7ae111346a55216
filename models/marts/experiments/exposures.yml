models:
  - name: exposures
    description: >
      One row per experiment and unit: when it entered, and in which arm. Shadow tests have none.
      Readouts leave out the units that are mixed.
    data_tests:
      - unique_key: {arguments: {columns: [experiment, unit_id]}}
    columns:
      - name: experiment
        description: The experiment's name.
      - name: unit_id
        description: The user's id, or that of whatever the experiment's `unit` is.
      - name: variant
        description: The arm that the unit entered.
      - name: exposed_at
        description: When it entered, in UTC. Only what happens from then on counts.
      - name: day
        description: The day of `exposed_at`.
      - name: source
        description: >
          `exposure` for its first exposure event between `start` and `end`. `call` for its first live call
          that names the experiment, where the experiment has no such events.
      - name: interaction_id
        description: The interaction in which it entered, if any. That one counts even if it began earlier.
      - name: tags
        description: The tags of the record by which it entered.
      - name: first_seen_at
        description: Its first record that names the experiment, even before `start`. CUPED looks back from here.
      - name: is_mixed
        description: Whether its exposure events and calls between `start` and `end` name more than one arm.
      - name: mixed_day
        description: The first day on which it was seen in another arm than `variant`.

unit_tests:
  - name: a_unit_enters_at_its_first_exposure_after_the_start_and_a_second_arm_makes_it_mixed
    model: exposures
    given:
      - input: ref('experiment_plans')
        rows:
          - {experiment: tone, kind: ab, source: exposure, start_day: 2026-03-02}
      - input: ref('experiment_sightings')
        format: csv
        rows: |
          experiment,unit_id,variant,source,day,recorded_at
          tone,ann,control,exposure,2026-03-01,2026-03-01 10:00:00
          tone,ann,warm,exposure,2026-03-02,2026-03-02 10:00:00
          tone,ann,warm,exposure,2026-03-03,2026-03-03 10:00:00
          tone,ann,control,shadow,2026-03-03,2026-03-03 11:00:00
          tone,bob,warm,exposure,2026-03-02,2026-03-02 10:00:00
          tone,bob,control,call,2026-03-04,2026-03-04 10:00:00
          tone,cy,warm,call,2026-03-02,2026-03-02 10:00:00
    expect:
      format: csv
      rows: |
        unit_id,variant,exposed_at,first_seen_at,is_mixed,mixed_day
        ann,warm,2026-03-02 10:00:00,2026-03-01 10:00:00,false,
        bob,warm,2026-03-02 10:00:00,2026-03-02 10:00:00,true,2026-03-04
