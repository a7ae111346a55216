{{ config(schema='internal', tags=['facts'], key='day', follows={'int_calls': 'day'}, journal=['day']) }}

{% set size = var('sample_per_day') %}

with answered as (
    select * from {{ ref('int_calls') }}
    where {{ size }} > 0 and is_answered and {{ in_scope('day') }}
),

strata as (
    select day, feature, model, is_shadow, greatest(count(*) / {{ size or 1 }}, 1) as weight
    from {{ ref('int_calls') }}
    where {{ size }} > 0 and is_answered and {{ in_scope('day') }}
    group by day, feature, model, is_shadow
)

select
    calls.call_id,
    calls.day,
    calls.feature,
    calls.model,
    calls.is_shadow,
    calls.experiments,
    calls.tags,
    strata.weight,
    case when calls.response_chars > 0 and calls.outcome in ('ok', 'truncated') then calls.response_hash end
        as response_hash,
    calls.response_load_id,
    calls.prompt_tokens,
    calls.completion_tokens,
    calls.latency_ms,
    -- A cached answer is not generated, and choices are generated side by side: both would look too quick.
    coalesce(
        calls.latency_ms > 0 and calls.prompt_tokens >= 0 and calls.completion_tokens > 0 and not calls.is_batch
        and calls.price_source is distinct from 'cache' and coalesce(cardinality(calls.other_hashes), 0) = 0,
        false
    ) as is_timed
from answered as calls
inner join strata
    on
        calls.day = strata.day
        and calls.feature is not distinct from strata.feature
        and calls.model is not distinct from strata.model
        and calls.is_shadow = strata.is_shadow
-- Late calls only lower this limit, so a call is never drawn later, when its text may have expired.
where
    strata.weight = 1
    or substr(md5(calls.call_id), 1, 8) < lpad(lower(hex(cast(floor(4294967295 / strata.weight) as bigint))), 8, '0')
