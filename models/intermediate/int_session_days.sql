{{ config(key='day', follows={'int_calls': 'day', 'int_events': 'day'}, sorted_by='started_at') }}

with records as (
    select
        day,
        user_id,
        session_id,
        tenant_id,
        started_at,
        call_id,
        1 as calls,
        total_tokens,
        cost_usd
    from {{ ref('int_calls') }}
    where not is_shadow and user_id is not null and {{ in_scope('day') }}
    union all
    select
        day,
        user_id,
        session_id,
        null as tenant_id,
        occurred_at as started_at,
        null as call_id,
        0 as calls,
        null as total_tokens,
        null as cost_usd
    from {{ ref('int_events') }}
    where user_id is not null and session_id is not null and {{ in_scope('day') }}
)

select
    day,
    user_id,
    session_id,
    min(tenant_id) as tenant_id,
    min(started_at) as started_at,
    min(case when calls > 0 then started_at end) as first_call_at,
    {{ first_known('call_id', earliest('started_at', 'call_id')) }} as first_call_id,
    cast(sum(calls) as bigint) as calls,
    cast(sum(total_tokens) as bigint) as total_tokens,
    sum(cost_usd) as cost_usd
from records
group by day, user_id, session_id
