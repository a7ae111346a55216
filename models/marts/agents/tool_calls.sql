{{ config(tags=['facts'], key='day', journal=['day', 'interaction_id'], diff=true) }}

{#- A result can come on the day after its call, and a span on the day before. #}
{% call changed_keys() %}
    select distinct changed.day + (shifts.n - 1) as scope_key
    from (
        select day from {{ journal('int_calls') }}
        union
        select {{ local_day('started_at') }} from {{ source('store', 'tool_runs') }} where {{ is_new_record() }}
        union
        {{ expired_keys('span', local_day('started_at')) }}
    ) as changed
    cross join {{ integers(2) }} as shifts
    where changed.day is not null
{% endcall %}

-- A span that no logged response asked for is a tool call of its own, of the call next to it in its trace.
with joined as (
    select
        coalesce(asks.call_id, runs.call_id) as call_id,
        row_number() over (
            partition by coalesce(asks.call_id, runs.call_id) order by asks.position nulls last, runs.run_number
        ) as position,
        coalesce(asks.tool_call_id, runs.tool_call_id) as tool_call_id,
        coalesce(asks.tool, runs.tool) as tool,
        -- The model sees a tool that the application calls over MCP as a function. Only its span can tell.
        case when runs.kind = 'mcp' then runs.kind else coalesce(asks.kind, runs.kind) end as kind,
        asks.mcp_server,
        coalesce(asks.choice_index, 0) as choice_index,
        coalesce(asks.arguments_hash, runs.arguments_hash) as arguments_hash,
        coalesce(asks.result_chars, results.result_chars, runs.result_chars) as result_chars,
        coalesce(runs.duration_ms, asks.duration_ms) as duration_ms,
        -- A tool that catches its error and returns it has a span that looks fine, so any sign of failure counts.
        greatest(asks.is_failed, results.is_failed, runs.is_failed) as is_failed
    from {{ ref('int_tool_asks') }} as asks
    left join {{ ref('int_tool_results') }} as results
        on asks.call_id = results.call_id and asks.position = results.position
    full join {{ ref('int_tool_runs') }} as runs on asks.call_id = runs.call_id and asks.position = runs.position
)

select
    joined.call_id,
    cast(joined.position as integer) as position,
    joined.tool_call_id,
    coalesce(calls.interaction_id, calls.call_id) as interaction_id,
    calls.started_at,
    calls.day,
    joined.tool,
    joined.kind,
    joined.mcp_server,
    joined.choice_index,
    joined.arguments_hash,
    joined.result_chars,
    joined.duration_ms,
    joined.is_failed,
    calls.feature,
    calls.tenant_id,
    calls.user_id,
    calls.session_id,
    calls.conversation_id,
    calls.provider,
    calls.deployment,
    calls.region,
    calls.model,
    calls.experiments,
    calls.is_shadow,
    calls.tags
from joined
inner join {{ ref('int_calls') }} as calls on joined.call_id = calls.call_id
where {{ in_scope('calls.day') }}
