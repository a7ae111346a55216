models:
  - name: int_pair_sums
    description: >-
      The rows of `experiment_sums` for shadow tests: one for each side, over the pairs in which both sides have a
      value.

unit_tests:
  - name: tokens_compare_only_where_both_sides_answered_and_are_known_but_failures_in_every_pair
    description: number_1 is the sum of tokens. number_4 and number_5 are the two sides of unanswered_rate.
    model: int_pair_sums
    overrides:
      macros:
        plans_in_scope: [{kind: shadow}]
        columns_of: [call_id, is_shadow, is_answered, total_tokens]
      vars:
        metric_tables: [calls]
        team_metrics: {}
        model_meta:
          calls:
            time_column: started_at
            rows: not is_shadow
            metrics: {total_tokens: {sum: total_tokens}, unanswered_rate: {mean: not is_answered}}
    given:
      - {input: ref('experiment_sightings'), rows: []}
      - {input: ref('experiment_plans'), rows: [{experiment: cheap}]}
      - input: ref('shadow_sides')
        format: csv
        rows: |
          experiment,pair_id,call_id,is_live,is_live_answered,is_shadow_answered,total_tokens
          cheap,whole,live,true,true,true,10
          cheap,whole,shadow,false,true,true,30
          cheap,failed,live,true,true,false,100
          cheap,failed,shadow_failure,false,true,false,200
          cheap,no_usage,live,true,true,true,1000
          cheap,no_usage,shadow,false,true,true,
          cheap,no_twin,shadow_failure,false,,false,2000
      - input: ref('calls')
        rows:
          - {call_id: live, is_shadow: false, is_answered: true}
          - {call_id: shadow, is_shadow: true, is_answered: true}
          - {call_id: shadow_failure, is_shadow: true, is_answered: false}
    expect:
      rows:
        - {is_live: true, number_1: 10, number_4: 0, number_5: 3}
        - {is_live: false, number_1: 30, number_4: 1, number_5: 3}
