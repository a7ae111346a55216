models:
  - name: int_call_sample
    description: >
      One row per sampled answered call: about `sample_per_day` of each day, feature and model.
      `weight` is the number of calls that it stands for.
    data_tests:
      - unique_key: {arguments: {columns: [call_id]}}

unit_tests:
  - name: a_busy_group_is_sampled_by_hash_and_weighted_while_a_small_one_is_kept_whole
    description: Four answered calls for two places give a weight of 2. Of a to e, only a and c hash into the lower half.
    model: int_call_sample
    overrides:
      vars: {sample_per_day: 2}
    given:
      - input: ref('int_calls')
        format: csv
        rows: |
          call_id,day,is_shadow,is_answered,is_batch,price_source,latency_ms,prompt_tokens,completion_tokens
          a,2026-03-02,false,true,false,,900,10,5
          b,2026-03-02,false,true,false,,900,10,5
          c,2026-03-02,false,true,false,cache,3,10,5
          d,2026-03-02,false,true,false,,900,10,5
          e,2026-03-02,true,true,false,,,10,5
          h,2026-03-02,false,false,false,,900,,
    expect:
      rows:
        - {call_id: a, weight: 2, is_timed: true}
        - {call_id: c, weight: 2, is_timed: false}
        - {call_id: e, weight: 1, is_timed: false}
