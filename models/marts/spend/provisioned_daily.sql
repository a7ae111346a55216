{{ config(
    key='day', follows={'int_spend': 'day', 'int_provisioned_days': 'day', 'int_incomplete_days': 'gap_day'},
) }}

with served as (
    select
        day,
        billed_as,
        min(deployment) as deployment,
        sum(calls) as calls,
        sum(calls_with_cost) as calls_with_cost,
        sum(total_tokens) as total_tokens,
        sum(token_cost_usd) as token_cost_usd,
        bool_or(is_before_log) as is_before_log
    from {{ ref('int_spend') }}
    where kind in ('provisioned', 'idle') and {{ in_scope('day') }}
    group by day, billed_as
),

spilled as (
    select
        day,
        spilled_from,
        sum(calls) as calls,
        sum(total_tokens) as total_tokens,
        sum(spend_usd) as spend_usd
    from {{ ref('int_spend') }}
    where spilled_from is not null and kind in ('tokens', 'logged') and {{ in_scope('day') }}
    group by day, spilled_from
),

-- Without the headers, a call that spilled looks like one that the deployment served.
watched as (
    select distinct
        day,
        lower(coalesce(deployment, requested_model)) as billed_as
    from {{ ref('int_calls') }}
    where price_source = 'provisioned' and shows_spillover and {{ in_scope('day') }}
)

{% set none_or_unknown = 'case when served.calls = 0 or watched.day is not null then 0 end' %}

select
    served.day,
    served.deployment,
    hours.units,
    hours.hours,
    hours.spend_usd,
    cast(served.calls as bigint) as calls,
    cast(case when served.calls = 0 then 0 else served.total_tokens end as bigint) as total_tokens,
    case when served.calls = 0 then 0 else served.token_cost_usd end as token_cost_usd,
    cast(served.calls - served.calls_with_cost as bigint) as unpriced_calls,
    cast(coalesce(spilled.calls, {{ none_or_unknown }}) as bigint) as spilled_calls,
    cast(case when spilled.calls is null then {{ none_or_unknown }} else spilled.total_tokens end as bigint)
        as spilled_tokens,
    case when spilled.calls is null then {{ none_or_unknown }} else spilled.spend_usd end as spilled_usd,
    not served.is_before_log and {{ is_complete(['calls'], day='served.day') }} as is_complete
from served
left join {{ ref('int_provisioned_days') }} as hours on served.day = hours.day and served.billed_as = hours.billed_as
left join spilled on served.day = spilled.day and served.billed_as = spilled.spilled_from
left join watched on served.day = watched.day and served.billed_as = watched.billed_as
