models:
  - name: metrics
    description: "The catalogue: one row per metric."
    data_tests:
      - unique_key: {arguments: {columns: [metric]}}
    columns:
      - {name: metric, description: Its name.}
      - {name: description, description: What it means.}
      - {name: unit, description: What it counts. A fraction runs from 0 to 1.}
      - {name: better, description: "Which way is good: higher, lower or neither."}
      - {name: kind, description: "sum, distinct, ratio, quantile or per_second."}
      - {name: source_table, description: The table whose rows it is computed from.}
      - {name: definition, description: "Its declaration, as SQL over those rows."}
      - {name: needs, description: What to log to get it.}
      - {name: is_additive, description: Its daily values can be summed across days.}
      - {name: is_built_in, description: False for a metric declared in llmtel.toml.}
      - {name: is_available, description: This workspace has a value for it.}

unit_tests:
  - name: a_family_lists_each_member_with_a_value_and_a_metric_without_one_is_unavailable
    model: metrics
    given:
      - input: source('inputs', 'metrics')
        rows:
          - {name: measure, shown_as: measure.NAME}
          - {name: measure_total, shown_as: measure_total.NAME}
          - {name: rate_429, shown_as: rate_429}
      - input: ref('metric_values')
        rows:
          - {declared_as: measure, metric: measure.stars, value: 4}
          - {declared_as: measure, metric: measure.stars, value: 5}
          - {declared_as: measure, metric: measure.refunds, value: 0}
          - {declared_as: rate_429, metric: rate_429, value: null}
    expect:
      rows:
        - {metric: measure.stars, is_available: true}
        - {metric: measure.refunds, is_available: true}
        - {metric: measure_total.NAME, is_available: false}
        - {metric: rate_429, is_available: false}
