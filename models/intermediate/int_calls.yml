models:
  - name: int_calls
    description: "One row per attempt, merged, classified and priced. Texts appear only as hashes."
    data_tests:
      - unique_key: {arguments: {columns: [call_id]}}

unit_tests:
  - name: each_token_is_billed_once_and_an_unknown_cost_is_null
    model: int_calls
    given:
      - input: ref('int_classified_calls')
        format: sql
        rows: |
          select
              *, cast(started_at as date) as day, 'ok' as outcome, '' as price_model, 'standard' as price_tier,
              '' as provider, '' as model, '' as requested_model, 0 as latency_ms,
              null as awaits_tools, null as completion_tokens, null as conversation_id, null as error_code,
              null as error_source, null as experiments, null as feature, null as finish_reason,
              null as first_token_logprob, null as has_id, null as interaction_id, null as is_batch,
              null as is_filter_checked, null as is_shadow, null as is_stream, null as is_time_borrowed,
              null as is_tool_forced, null as is_unavailable, null as load_id, null as other_hashes,
              null as prompt_chars, null as prompt_hash, null as prompt_load_id, null as reasoning_tokens,
              null as record_count, null as region, null as request_id, null as response_chars,
              null as response_hash, null as response_load_id, null as service_tier, null as session_id,
              null as source_file, null as source_line, null as status_code, null as tags, null as tenant_id,
              null as tool_calls, null as tool_results, null as trace_id, null as ttft_ms, null as user_id,
              null as verdicts, null as logged_cost_usd, null as spilled_from, null as max_tokens, null as limit_tpm,
              null as limit_rpm, null as shows_spillover
          from (values
              ('cached_prompt', timestamp '2026-03-02', 'chat', null, false, 1000000, 250000, 250000, null, 500000),
              ('long_write', timestamp '2026-03-02', 'chat', null, false, 1000000, null, 250000, 100, 500000),
              ('embedding', timestamp '2026-03-02', 'embeddings', null, false, 1000000, null, null, null, 0),
              ('half_the_usage', timestamp '2026-03-02', 'chat', null, false, 1000000, null, null, null, null),
              ('gateway_cache', timestamp '2026-03-02', 'chat', null, true, 1000000, null, null, null, 500000),
              ('provisioned', timestamp '2026-03-02', 'chat', 'Reserved', false, 1000000, null, null, null, 500000),
              ('before_the_price', timestamp '2026-02-02', 'chat', null, false, 1000000, null, null, null, 500000)
          ) as calls (
              id, started_at, api, deployment, is_free, prompt_tokens, cached_tokens, cache_write_tokens,
              long_cache_write_tokens, output_tokens
          )
      - input: source('inputs', 'deployments')
        rows:
          - {deployment: reserved, is_provisioned: true, first_day: 2026-03-01, last_day: 2026-03-31}
      - input: source('inputs', 'prices')
        rows:
          - &rates {provider: "", model: "", deployment: "", tier: standard, price_source: settings,
             first_day: 2026-03-01, last_day: 2026-03-31, min_prompt_tokens: 0, max_prompt_tokens: 1000000,
             input_rate: 2, cached_rate: 1, cache_write_rate: 4, output_rate: 8}
          - {<<: *rates, deployment: reserved}
      - {input: "source('store', 'pattern_matches')", rows: []}
      - {input: "source('inputs', 'patterns')", rows: []}
    expect:
      rows:
        # The prompt costs 0.5 × 2 + 0.25 × 1 + 0.25 × 4, and the completion 0.5 × 8.
        - {call_id: cached_prompt, input_cost_usd: 2.25, cost_usd: 6.25, price_source: settings}
        - {call_id: long_write, input_cost_usd: null, cost_usd: null, price_source: settings}
        - {call_id: embedding, input_cost_usd: 2, cost_usd: 2, price_source: settings}
        - {call_id: half_the_usage, input_cost_usd: null, cost_usd: null, price_source: settings}
        - {call_id: gateway_cache, input_cost_usd: 0, cost_usd: 0, price_source: cache}
        - {call_id: provisioned, input_cost_usd: null, cost_usd: null, price_source: provisioned}
        - {call_id: before_the_price, input_cost_usd: null, cost_usd: null, price_source: null}
