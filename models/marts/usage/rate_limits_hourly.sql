{{ config(key='day', follows={'int_calls': 'day'}) }}

select
    day,
    cast(hour({{ local_time('started_at') }}) as bigint) as hour,
    feature,
    model,
    {{ metric('calls') }} as calls,
    {{ metric('responses_429') }} as responses_429,
    {{ metric('rate_429') }} as rate_429
from {{ ref('live_calls') }}
where {{ in_scope('day') }}
group by 1, 2, 3, 4
