{{ config(key="case when is_new then 'first' else cast(day as string) end", journal=['day'], diff=true) }}

{#- A call can change who is new on any later day. First days hold the retention, so they are always in scope. #}
{% call changed_keys() %}
    select 'first' as scope_key
    union
    select cast(day as string)
    from (select day from {{ ref('int_log_days') }} union select day from {{ this }}) as days
    where day >= {{ earliest_change(['int_calls', 'int_log_days']) }}
{% endcall %}

with strays as (
    select day from {{ ref('int_log_days') }}
    where kind = 'calls' and is_stray
),

sessions as (
    select * from {{ ref('int_session_days') }}
    where calls > 0 and day not in (select strays.day from strays)
),

firsts as (
    select
        user_id,
        min(day) as first_day
    from sessions
    group by user_id
),

aged as (
    select
        sessions.*,
        firsts.first_day
    from sessions
    inner join firsts on sessions.user_id = firsts.user_id
),

comebacks as (
    select
        user_id,
        bool_or(day = first_day + 1) as is_back_d1,
        bool_or(day = first_day + 7) as is_back_d7,
        bool_or(day = first_day + 28) as is_back_d28
    from aged
    where day in (first_day + 1, first_day + 7, first_day + 28)
    group by user_id
),

days as (
    select
        day,
        user_id,
        first_day,
        min(tenant_id) as tenant_id,
        min(first_call_at) as first_call_at,
        {{ first_known('first_call_id', earliest('first_call_at', 'first_call_id')) }} as first_call_id,
        cast(sum(calls) as bigint) as calls,
        cast(sum(total_tokens) as bigint) as total_tokens,
        -- Rounded, so that the order of a sum's terms cannot make an old day look changed.
        round(sum(cost_usd), 10) as cost_usd
    from aged
    where day = first_day or {{ in_scope('cast(day as string)') }}
    group by day, user_id, first_day
),

-- Nobody can be seen to come back on a day whose calls are missing.
missing as (
    select distinct day from {{ source('gaps', 'gap_days') }}
    where stream = 'calls.users'
)

select
    days.day,
    days.user_id,
    days.tenant_id,
    days.first_call_at,
    days.calls,
    days.total_tokens,
    days.cost_usd,
    days.first_day,
    {%- for later in (1, 7, 28) %}
        case
            when
                days.day = days.first_day and span.last_day > days.day + {{ later }}
                and days.day + {{ later }} not in (select missing.day from missing)
                then coalesce(comebacks.is_back_d{{ later }}, false)
        end as is_retained_d{{ later }},
    {%- endfor %}
    days.day = days.first_day as is_new,
    days.first_call_id
from days
left join comebacks on days.user_id = comebacks.user_id
cross join {{ ref('int_log_span') }} as span
