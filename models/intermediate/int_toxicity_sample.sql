{{ config(key='sample_day', journal=['day'], diff=true) }}

{#- A new call can join the sample of the day before, and can draw its twin out of the next day's. #}
{% call changed_keys() %}
    select distinct changed.day + shifts.days as scope_key
    from (select distinct day from {{ journal('int_calls') }}) as changed
    cross join (values (-1), (0), (1)) as shifts (days)
{% endcall %}

{% set first_day = '(select min(scope_key) - 1 from ' ~ scope_table() ~ ')' %}
{% set is_recent = 'day >= ' ~ first_day if is_incremental_run() else 'true' %}

with responses as (
    {{ scorable_responses(is_recent ~ ' and (' ~ in_scope('day') ~ ' or ' ~ in_scope('day - 1') ~ ')') }}
),

interaction_days as (
    select distinct
        interaction_id,
        day
    from {{ ref('int_calls') }}
    where interaction_id is not null and {{ is_recent }} and ({{ in_scope('day') }} or {{ in_scope('day + 1') }})
),

-- An interaction's responses share a key and a day, so twins stay together, also across midnight.
keyed as (
    select
        responses.*,
        coalesce(eve.day, responses.day) as sample_day,
        md5(concat('{{ var("toxicity_seed") }}:', coalesce(responses.interaction_id, responses.call_id))) as sample_key
    from responses
    left join interaction_days as eve
        on responses.interaction_id = eve.interaction_id and responses.day - 1 = eve.day
),

-- The lowest keys win whatever the order of arrival, and a late call can only push others out.
ranked as (
    select
        *,
        rank() over (partition by sample_day order by sample_key) as place
    from keyed
    where {{ in_scope('sample_day') }}
)

select
    call_id,
    choice,
    day,
    sample_day,
    sample_key,
    prompt_hash,
    text_hash,
    text_load_id
from ranked
where place <= {{ var('toxicity_budget') }}
