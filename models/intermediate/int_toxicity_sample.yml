models:
  - name: int_toxicity_sample
    description: >-
      One row per response that is to be scored. On a day with more responses than the budget, those with the lowest
      `sample_key` are chosen. The interaction that crosses the budget is kept whole.
    data_tests:
      - unique_key: {arguments: {columns: [call_id, choice]}}

unit_tests:
  - name: the_lowest_keys_fill_the_budget_and_a_twin_after_midnight_stays_with_its_call
    model: int_toxicity_sample
    overrides: {vars: {toxicity_budget: 2, toxicity_seed: 0}}
    # The MD5 of "0:a" starts with 02, of "0:b" with 7e, of "0:c" with 8a, and of "0:z" with 33.
    given:
      - input: ref('int_calls')
        format: csv
        rows: |
          call_id,interaction_id,day,is_answered,response_chars,finish_reason
          lowest,a,2026-03-02,true,9,stop
          filtered,z,2026-03-02,true,9,content_filter
          live,b,2026-03-02,true,9,stop
          twin,b,2026-03-03,true,9,stop
          over_budget,c,2026-03-02,true,9,stop
          next_day,d,2026-03-03,true,9,stop
    expect:
      rows:
        - {call_id: lowest, sample_day: 2026-03-02}
        - {call_id: live, sample_day: 2026-03-02}
        - {call_id: twin, sample_day: 2026-03-02}
        - {call_id: next_day, sample_day: 2026-03-03}
