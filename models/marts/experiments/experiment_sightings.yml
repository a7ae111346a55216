models:
  - name: experiment_sightings
    description: >
      One row per day, experiment, variant, unit and kind of record that names them, with the first such
      record. It lets a run find every experiment and exposure without reading old calls.

unit_tests:
  - name: records_are_counted_per_unit_of_each_experiment_and_the_first_is_kept
    model: experiment_sightings
    given:
      - input: source('inputs', 'experiments')
        rows:
          - {experiment: plan, unit: tenant_id}
      - input: ref('int_calls')
        format: csv
        rows: |
          call_id,day,started_at,user_id,tenant_id,is_shadow,experiments
          late,2026-03-02,2026-03-02 11:00:00,ann,acme,false,"{plan=new, tone=warm}"
          prior,2026-03-02,2026-03-02 10:00:00,bob,acme,false,{plan=new}
          hidden,2026-03-02,2026-03-02 12:00:00,ann,acme,true,{tone=warm}
      - input: ref('int_events')
        format: csv
        rows: |
          event_id,day,event,experiment,variant,user_id,tags
          exposed,2026-03-02,exposure,plan,new,ann,{tenant_id=acme}
          measured,2026-03-02,measure,plan,new,ann,{tenant_id=acme}
    expect:
      rows:
        - {experiment: plan, source: call, unit_id: acme, records: 2, record_id: prior}
        - {experiment: plan, source: exposure, unit_id: acme, records: 1, record_id: exposed}
        - {experiment: tone, source: call, unit_id: ann, records: 1, record_id: late}
        - {experiment: tone, source: shadow, unit_id: ann, records: 1, record_id: hidden}
