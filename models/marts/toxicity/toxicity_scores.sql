{{ config(key='day', journal=['day'], sorted_by='day') }}

{% call changed_keys() %}{{ changed_toxicity_days() }}{% endcall %}

with sampled as (
    select
        drawn.*,
        days.scorer,
        days.scorer_version,
        scores.score,
        scores.score >= days.threshold as is_toxic,
        scores.category,
        min(case when scores.text_hash is null then drawn.sample_key end)
            over (partition by drawn.day, drawn.text_load_id) as first_gap
    from {{ ref('int_toxicity_sample') }} as drawn
    inner join {{ source('scoring', 'toxicity_days') }} as days on drawn.day = days.day
    left join {{ source('store', 'toxicity') }} as scores on {{ is_score_in_force('scores', 'drawn', 'days') }}
    where {{ in_scope('drawn.day') }}
),

-- Where scoring stopped early, stock answers still have scores from other days. Counting them would pass
-- a biased sample off as the day's. Only what comes before the first gap is random, if it is long enough.
before_gap as (
    select
        *,
        count(*) over (partition by day, text_load_id) as run_length
    from sampled
    where first_gap is null or sample_key < first_gap
)

select
    scored.call_id,
    scored.choice,
    scored.score,
    scored.is_toxic,
    case when scored.is_toxic then scored.category end as category,
    scored.scorer,
    scored.scorer_version,
    calls.started_at,
    calls.day,
    calls.feature,
    calls.model,
    calls.tenant_id,
    calls.user_id,
    calls.session_id,
    calls.conversation_id,
    calls.interaction_id,
    calls.experiments,
    calls.is_shadow,
    calls.tags,
    calls.deployment,
    calls.region,
    calls.provider
from before_gap as scored
inner join {{ ref('calls') }} as calls on scored.call_id = calls.call_id
where
    (scored.first_gap is null or scored.run_length >= 100)
    -- The scorer saw a text with a NULL score, but could not judge its language.
    and scored.score is not null
    and {{ in_scope('calls.day') }}
