models:
  - name: int_evaluated_responses
    description: >-
      One row per response of an evaluated interaction: the live one, and one for each shadow variant. `arm` is
      `live`, or EXPERIMENT/VARIANT.

unit_tests:
  - name: a_shadow_response_is_the_last_answer_in_the_experiment_where_it_differs_from_the_live_one
    model: int_evaluated_responses
    given:
      - input: ref('int_evaluation_events')
        format: sql
        rows: select 'judged' as interaction_id
      - input: ref('int_interactions')
        rows:
          - {interaction_id: judged, response_call_id: live, experiments: "{button=red, cheap=control}"}
          - {interaction_id: tagged, tags: "{prompt_group=q1, counterfactual=female}"}
          - {interaction_id: neither, tags: "{prompt_group=q1}"}
      - input: ref('int_calls')
        format: csv
        rows: |
          call_id,interaction_id,is_shadow,experiments,started_at,outcome,response_hash
          live,judged,false,"{button=red, cheap=control}",2026-03-02 10:00:00,refused,1
          first,judged,true,"{button=red, cheap=mini}",2026-03-02 10:00:00,ok,2
          second,judged,true,"{button=red, cheap=mini}",2026-03-02 10:01:00,ok,3
          third,judged,true,"{button=red, cheap=mini}",2026-03-02 10:02:00,error,
    expect:
      rows:
        - {interaction_id: judged, arm: live, has_response: true, is_empty: true, response_hash: 1}
        - {interaction_id: judged, arm: cheap/mini, has_response: true, is_empty: false, response_hash: 3}
        - {interaction_id: tagged, arm: live, has_response: false, is_empty: false, response_hash: null}
