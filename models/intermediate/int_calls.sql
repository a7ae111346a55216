{{ config(key=identity_of('call_id'), journal=['day', 'call_id', 'interaction_id', 'load_id']) }}

{#- A new link, a broken link or a reused id moves records between two calls, so both calls are made again. #}
{% call changed_keys() %}
    select identity as scope_key from {{ ref('int_call_records') }} where {{ is_new_record() }}
    union
    {{ expired_keys('call', 'id') }}
    union
    select request_id from {{ journal('int_request_links') }}
    union
    select response_id from {{ journal('int_request_links') }}
    union
    select logged_id from {{ journal('int_reused_ids') }}
    union
    select call_id from {{ journal('int_reused_ids') }}
{% endcall %}

with unactionable as (
    select distinct text_hash
    from {{ source('store', 'pattern_matches') }}
    where pattern in (select patterns.pattern from {{ source('inputs', 'patterns') }} as patterns)
),

priced as (
    select
        calls.*,
        unactionable.text_hash is not null as is_unactionable,
        case
            when calls.is_free then 'cache'
            when deployments.is_provisioned and calls.day between deployments.first_day and deployments.last_day
                then 'provisioned'
            else prices.price_source
        end as price_source,
        -- Cached and cache-write tokens are part of the prompt's: each is billed once, at its own rate.
        case when calls.is_free then 0 else (
            greatest(calls.prompt_tokens - coalesce(calls.cached_tokens, 0) - coalesce(calls.cache_write_tokens, 0), 0)
            * case when calls.prompt_tokens is not null then prices.input_rate end
            + coalesce(calls.cached_tokens, 0) * prices.cached_rate
            + (coalesce(calls.cache_write_tokens, 0) - coalesce(calls.long_cache_write_tokens, 0))
            * prices.cache_write_rate
            + case
                when calls.long_cache_write_tokens > 0 then calls.long_cache_write_tokens * prices.long_cache_write_rate
                else 0
            end
        ) / 1e6 end as input_cost_usd,
        case when calls.is_free then 0 else calls.cached_tokens * prices.cached_rate / 1e6 end as cached_cost_usd,
        case
            when calls.is_free or (calls.output_tokens = 0 and prices.input_rate is not null) then 0
            else calls.output_tokens * prices.output_rate / 1e6
        end as output_cost_usd
    from {{ ref('int_classified_calls') }} as calls
    left join unactionable on calls.response_hash = unactionable.text_hash
    left join {{ source('inputs', 'deployments') }} as deployments
        on lower(coalesce(calls.deployment, calls.requested_model)) = deployments.deployment
    left join {{ source('inputs', 'prices') }} as prices
        on
            lower(coalesce(calls.provider, '')) = prices.provider
            and calls.price_model = prices.model
            and coalesce(deployments.deployment, '') = prices.deployment
            and calls.price_tier = prices.tier
            and calls.day between prices.first_day and prices.last_day
            and coalesce(calls.prompt_tokens, 0) between prices.min_prompt_tokens and prices.max_prompt_tokens
),

every_call as (
    select
        id as call_id,
        started_at,
        {{ add_ms('started_at', 'nullif(latency_ms, 0)') }} as ended_at,
        day,
        is_time_borrowed,
        request_id,
        provider,
        api,
        coalesce(model, requested_model) as model,
        model is not null as is_model_reported,
        requested_model,
        deployment,
        region,
        service_tier,
        coalesce(is_batch, false) as is_batch,
        feature,
        tenant_id,
        user_id,
        session_id,
        conversation_id,
        interaction_id,
        experiments,
        coalesce(is_shadow, false) as is_shadow,
        is_stream,
        outcome in ('ok', 'truncated', 'refused', 'response_filtered') as is_answered,
        outcome in ('rate_limited', 'quota_exceeded') as is_429,
        outcome = 'error' and is_unavailable as is_outage,
        is_unactionable,
        status_code,
        outcome,
        error_code,
        case
            when outcome in ('rate_limited', 'quota_exceeded', 'prompt_filtered', 'error')
                then coalesce(error_source, 'provider')
        end as error_source,
        finish_reason,
        is_filter_checked,
        verdicts,
        prompt_tokens,
        completion_tokens,
        cached_tokens,
        cache_write_tokens,
        reasoning_tokens,
        prompt_tokens + output_tokens as total_tokens,
        {%- set has_cost = "input_cost_usd + output_cost_usd is not null and price_source <> 'provisioned'" %}
        case when {{ has_cost }} then input_cost_usd + output_cost_usd end as cost_usd,
        case when {{ has_cost }} then input_cost_usd end as input_cost_usd,
        case when {{ has_cost }} then output_cost_usd end as output_cost_usd,
        case when {{ has_cost }} then cached_cost_usd end as cached_cost_usd,
        input_cost_usd + output_cost_usd as token_cost_usd,
        output_cost_usd as output_token_cost_usd,
        cached_cost_usd as cached_token_cost_usd,
        logged_cost_usd,
        spilled_from,
        shows_spillover,
        max_tokens,
        limit_tpm,
        limit_rpm,
        price_source,
        -- Logs write 0 for a timing that they lack. For an unstreamed call, they repeat the latency as its first token.
        nullif(latency_ms, 0) as latency_ms,
        case when coalesce(is_stream, true) then nullif(nullif(ttft_ms, 0), latency_ms) end as ttft_ms,
        tags,
        first_token_logprob,
        prompt_hash,
        prompt_chars,
        prompt_load_id,
        response_hash,
        response_chars,
        response_load_id,
        other_hashes,
        coalesce(api = 'embeddings' or coalesce(model, requested_model) like '%embedding%', false) as is_embedding,
        coalesce(awaits_tools or finish_reason in ('tool_calls', 'function_call', 'tool_use'), false) as awaits_tools,
        is_tool_forced,
        tool_calls,
        tool_results,
        trace_id,
        has_id,
        load_id,
        source_file,
        source_line,
        record_count
    from priced
)

select * from every_call
where not {{ is_excluded('calls') }}
