models:
  - name: int_calls
    description: "One row per attempt, merged, classified and priced. Texts appear only as hashes."
    data_tests:
      - unique_key: {arguments: {columns: [call_id]}}

unit_tests:
  - name: records_merge_with_the_finished_one_first_and_the_earliest_time_of_their_own
    model: int_calls
    given:
      - input: ref('int_call_records')
        format: csv
        rows: |
          identity,has_id,started_at,is_time_borrowed,is_unfinished,finish_reason,completion_tokens,user_id,interaction_id,is_interaction_from_trace
          a,true,2026-03-02 09:00:00,true,true,,5,ann,own,false
          a,true,2026-03-02 10:00:00,false,false,stop,20,,trace,true
      - &no_matches {input: "source('store', 'pattern_matches')", rows: []}
      - &no_patterns {input: "source('inputs', 'patterns')", rows: []}
      - &no_deployments {input: "source('inputs', 'deployments')", rows: []}
      - &no_prices {input: "source('inputs', 'prices')", rows: []}
    expect:
      format: csv
      rows: |
        call_id,started_at,is_time_borrowed,outcome,completion_tokens,user_id,interaction_id,record_count
        a,2026-03-02 10:00:00,false,ok,20,ann,own,2

  - name: the_outcome_is_the_first_that_holds
    model: int_calls
    given:
      - input: ref('int_call_records')
        format: csv
        rows: |
          identity,has_id,status_code,error_code,is_stream,finish_reason,other_finish_reasons,has_refusal
          no_quota,true,429,insufficient_quota,,,,
          throttled_in_stream,true,200,rate_limit_exceeded,true,,,
          blocked_in_stream,true,200,content_filter,true,,,
          bad_request,true,400,,,,,
          server_down,true,503,,,length,,
          second_choice_filtered,true,200,,,length,content_filter,
          refusal_cut_off,true,200,,,length,,true
      - *no_matches
      - *no_patterns
      - *no_deployments
      - *no_prices
    expect:
      format: csv
      rows: |
        call_id,outcome,is_answered,is_429,is_outage
        no_quota,quota_exceeded,false,true,false
        throttled_in_stream,rate_limited,false,true,false
        blocked_in_stream,prompt_filtered,false,false,false
        bad_request,error,false,false,false
        server_down,error,false,false,true
        second_choice_filtered,response_filtered,true,false,false
        refusal_cut_off,truncated,true,false,false

  - name: each_token_is_billed_once_and_an_unknown_cost_is_null
    model: int_calls
    given:
      - input: ref('int_call_records')
        format: csv
        rows: |
          identity,has_id,started_at,api,deployment,is_cache_hit,prompt_tokens,cached_tokens,cache_write_tokens,completion_tokens
          cached_prompt,true,2026-03-02,,,,1000000,250000,250000,500000
          embedding,true,2026-03-02,embeddings,,,1000000,,,
          half_the_usage,true,2026-03-02,,,,1000000,,,
          gateway_cache,true,2026-03-02,,,true,1000000,,,500000
          provisioned,true,2026-03-02,,Reserved,,1000000,,,500000
          before_the_price,true,2026-02-02,,,,1000000,,,500000
      - input: source('inputs', 'deployments')
        rows:
          - {deployment: reserved, is_provisioned: true}
      - input: source('inputs', 'prices')
        rows:
          - {provider: "", model: "", deployment: "", tier: standard, price_source: settings,
             first_day: 2026-03-01, last_day: 2026-03-31, min_prompt_tokens: 0, max_prompt_tokens: 1000000,
             input_rate: 2, cached_rate: 1, cache_write_rate: 4, output_rate: 8}
      - *no_matches
      - *no_patterns
    expect:
      rows:
        # The prompt costs 0.5 × 2 + 0.25 × 1 + 0.25 × 4, and the completion 0.5 × 8.
        - {call_id: cached_prompt, input_cost_usd: 2.25, cost_usd: 6.25, price_source: settings}
        - {call_id: embedding, input_cost_usd: 2, cost_usd: 2, price_source: settings}
        - {call_id: half_the_usage, input_cost_usd: null, cost_usd: null, price_source: settings}
        - {call_id: gateway_cache, input_cost_usd: 0, cost_usd: 0, price_source: cache}
        - {call_id: provisioned, input_cost_usd: null, cost_usd: null, price_source: provisioned}
        - {call_id: before_the_price, input_cost_usd: null, cost_usd: null, price_source: null}
