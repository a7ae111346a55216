{{ config(materialized='ephemeral', part_of='int_interactions') }}

with ordered as (
    select
        *,
        coalesce(interaction_id, call_id) as id,
        row_number() over in_order as position,
        -- The response is the last call that gave an answer which was not filtered.
        outcome in ('ok', 'truncated', 'refused')
        and count(case when outcome in ('ok', 'truncated', 'refused') then 1 end) over from_here_on = 1 as is_response
    from {{ ref('int_calls') }}
    where
        not is_shadow
        and {{ not_before_changes('day', ['int_calls', 'int_events']) }}
        and {{ in_scope('coalesce(interaction_id, call_id)') }}
    window
        in_order as (partition by coalesce(interaction_id, call_id) order by started_at, call_id),
        from_here_on as (
            partition by coalesce(interaction_id, call_id) order by started_at, call_id
            rows between current row and unbounded following
        )
)

select
    id,
    {{ first_known('feature') }} as feature,
    {{ first_known('tenant_id') }} as tenant_id,
    {{ first_known('user_id') }} as user_id,
    {{ first_known('session_id') }} as session_id,
    {{ first_known('conversation_id') }} as conversation_id,
    {{ first_known('region') }} as region,
    {{ first_known('experiments') }} as experiments,
    {{ first_known('tags') }} as tags,
    coalesce(max(case when is_response then model end), {{ first_known('model') }}) as model,
    min(started_at) as first_call_at,
    max(started_at) as last_call_at,
    max(ended_at) as last_ended_at,
    count(*) as attempts,
    count(case when is_429 then 1 end) as responses_429,
    -- Without an interaction id a retry cannot be told from a new call.
    case
        when count(interaction_id) > 0
            then coalesce(max(case when is_answered then position end), 0) > max(case when is_429 then position end)
    end as is_429_recovered,
    cast(sum(prompt_tokens) as bigint) as prompt_tokens,
    cast(sum(completion_tokens) as bigint) as completion_tokens,
    sum(cost_usd) as cost_usd,
    max(case when position = 1 then prompt_hash end) as prompt_hash,
    max(case when position = 1 then prompt_chars end) as prompt_chars,
    max(case when position = 1 then prompt_load_id end) as prompt_load_id,
    max(case when is_response and outcome <> 'refused' then response_hash end) as response_hash,
    max(case when is_response and outcome <> 'refused' then response_chars end) as response_chars,
    max(case when is_response and outcome <> 'refused' then response_load_id end) as response_load_id,
    max(case when is_response then call_id end) as response_call_id,
    max(case when is_response then ended_at end) as response_ended_at,
    max(case when is_response then completion_tokens - coalesce(reasoning_tokens, 0) end) as response_tokens
from ordered
group by id
