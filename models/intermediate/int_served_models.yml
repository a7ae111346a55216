models:
  - name: int_served_models
    description: One row per day and deployment or requested model, with the model that served it, if only one did.
    data_tests:
      - unique_key: {arguments: {columns: [day, asked_for]}}

unit_tests:
  - name: a_name_has_a_model_only_on_days_when_one_model_answered_to_it
    model: int_served_models
    given:
      - input: ref('int_calls')
        format: csv
        rows: |
          day,deployment,requested_model,model,is_model_reported
          2026-03-02,prod,latest,old,true
          2026-03-02,prod,latest,latest,false
          2026-03-03,prod,latest,old,true
          2026-03-03,prod,latest,new,true
          2026-03-03,,latest,new,true
          2026-03-03,,,new,true
    expect:
      rows:
        - {day: 2026-03-02, asked_for: prod, model: old}
        - {day: 2026-03-03, asked_for: latest, model: new}
