{{ config(materialized='ephemeral', part_of='int_calls') }}

with merged as (
    {{ merge_records(
        ref('int_call_records'),
        at='started_at',
        fields=[
            'request_id', 'provider', 'api', 'model', 'requested_model', 'deployment', 'region', 'service_tier',
            'feature', 'tenant_id', 'user_id', 'session_id', 'conversation_id', 'experiments',
            'is_stream', 'status_code', 'error_code', 'error_type', 'error_source', 'finish_reason',
            'other_finish_reasons', 'prompt_tokens', 'completion_tokens', 'cached_tokens', 'cache_write_tokens',
            'reasoning_tokens', 'latency_ms', 'ttft_ms', 'tags', 'verdicts', 'is_filter_checked',
            'first_token_logprob', 'prompt_hash', 'prompt_chars', 'prompt_load_id', 'response_hash',
            'response_chars', 'response_load_id', 'other_hashes', 'trace_id', 'tool_results', 'is_tool_forced',
            'long_cache_write_tokens', 'max_tokens', 'limit_tpm', 'limit_rpm', 'spilled_from', 'logged_cost_usd',
        ],
        completeness=['coalesce(is_unfinished, false)', 'prompt_tokens is null', 'finish_reason is null'],
        aggregates={
            'interaction_id': merged_interaction_id(),
            'tool_calls': 'coalesce('
                ~ first_known('case when ' ~ list_size('tool_calls') ~ ' > 0 then tool_calls end')
                ~ ', ' ~ first_known('tool_calls') ~ ')',
            'awaits_tools': 'bool_or(awaits_tools)',
            'shows_spillover': 'bool_or(shows_spillover)',
            'is_batch': 'bool_or(is_batch)',
            'is_shadow': 'bool_or(is_shadow)',
            'has_error': 'bool_or(has_error)',
            'has_refusal': 'bool_or(has_refusal)',
            'is_connection_error': 'bool_or(is_connection_error)',
            'is_cache_hit': 'bool_and(coalesce(is_cache_hit, false))',
            'is_replay': 'bool_or(is_replay)',
            'is_unfinished':
                'bool_or(is_unfinished) and not bool_or(finish_reason is not null and is_unfinished is not true)',
        },
    ) }}
),

explained as (
    select
        merged.*,
        by_code.cause as code_cause,
        by_type.cause as type_cause,
        by_finish.cause as finish_cause
    from merged
    left join {{ source('inputs', 'error_causes') }} as by_code on lower(merged.error_code) = by_code.name
    left join {{ source('inputs', 'error_causes') }} as by_type on lower(merged.error_type) = by_type.name
    left join {{ source('inputs', 'finish_causes') }} as by_finish on lower(merged.finish_reason) = by_finish.name
)

select
    *,
    {{ local_day('started_at') }} as day,
    -- The first match wins.
    case
        when 'quota_exceeded' in (code_cause, type_cause) then 'quota_exceeded'
        when status_code = 429 then 'rate_limited'
        -- A block comes back with status 200 only inside a stream, where it may follow a part of the answer.
        when 'prompt_filtered' in (code_cause, type_cause) and is_stream and response_hash is not null
            then 'response_filtered'
        when 'prompt_filtered' in (code_cause, type_cause) and (coalesce(status_code, 400) >= 400 or is_stream)
            then 'prompt_filtered'
        -- A stream reports throttling under status 200, and a gateway may wrap it in a 500.
        when 'rate_limited' in (code_cause, type_cause) and coalesce(status_code, 200) not between 400 and 499
            then 'rate_limited'
        when type_cause in ('response_filtered', 'truncated') then type_cause
        when
            status_code not between 200 and 299 or has_error or is_connection_error or error_code is not null
            or finish_cause = 'error'
            then 'error'
        when finish_cause = 'response_filtered' or contains(other_finish_reasons, 'content_filter')
            then 'response_filtered'
        when
            finish_cause = 'truncated'
            or contains(other_finish_reasons, 'length')
            or contains(other_finish_reasons, 'max_output_tokens')
            then 'truncated'
        when has_refusal or finish_cause = 'refused' then 'refused'
        when is_unfinished or finish_cause = 'unfinished' then 'unfinished'
        else 'ok'
    end as outcome,
    coalesce(
        status_code >= 500 or status_code = 408 or is_connection_error or lower(error_code) like '%timeout%'
        or ('outage' in (code_cause, type_cause) and coalesce(status_code, 200) < 400),
        false
    ) as is_unavailable,
    coalesce(is_cache_hit or is_replay, false) as is_free,
    lower(coalesce(model, requested_model, '')) as price_model,
    case
        when is_batch then 'batch'
        when coalesce(lower(service_tier), 'auto') in ('auto', 'default', 'standard') then 'standard'
        else lower(service_tier)
    end as price_tier,
    -- An embedding has no output to report, so its usage is whole without one.
    coalesce(
        completion_tokens,
        case when api = 'embeddings' or coalesce(model, requested_model) like '%embedding%' then 0 end
    ) as output_tokens
from explained
