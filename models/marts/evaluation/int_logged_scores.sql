{{ config(materialized='ephemeral', part_of='response_scores') }}

with events as (
    select * from {{ ref('int_evaluation_events') }}
),

responses as (
    select * from {{ ref('int_evaluated_responses') }}
),

scales as (
    select
        *,
        score in ('claim_recall', 'claim_precision', 'citation_recall', 'citation_precision') as is_verdict,
        count(*) over (partition by rubric) as rubric_items
    from {{ source('inputs', 'score_scales') }}
),

-- The responses that carry the variant which an event names.
named as (
    select
        events.event_id,
        count(*) as matches,
        max(responses.arm) as arm
    from events
    inner join responses on events.interaction_id = responses.interaction_id
    where
        case
            when responses.arm <> 'live'
                then events.variant = responses.variant and coalesce(events.experiment = responses.experiment, true)
            when events.experiment is not null then events.variant = responses.experiments[events.experiment]
            else array_contains(map_values(responses.experiments), events.variant)
        end
    group by events.event_id
),

judged as (
    select
        events.interaction_id,
        events.value,
        scales.score,
        scales.rubric,
        scales.rubric_items,
        scales.is_verdict,
        events.value between scales.low and scales.high as is_in_range,
        case when scales.is_verdict then events.run end as run,
        -- A variant that no call carries means the live response, unless the live call names another.
        case
            when events.variant is null then 'live'
            when named.matches = 1 then named.arm
            when named.matches > 1 or live.experiments[events.experiment] is not null then 'unknown'
            when events.experiment is null and cardinality(live.experiments) > 0 then 'unknown'
            else 'live'
        end as arm
    from events
    inner join scales on events.event = 'measure' and events.name = scales.measure
    inner join responses as live on events.interaction_id = live.interaction_id and live.arm = 'live'
    left join named on events.event_id = named.event_id
),

averaged as (
    select
        interaction_id,
        arm,
        score,
        rubric,
        rubric_items,
        run,
        avg(value) as value,
        -- Each verdict counts, but judging a response in several runs gives it no more weight than one run would.
        case when is_verdict then count(value) else 1 end / count(*) over (partition by interaction_id, arm, score)
            as weight,
        case when count(value) = 0 then 'no_value' when not bool_and(is_in_range) then 'out_of_range' end as problem
    from judged
    group by interaction_id, arm, score, rubric, rubric_items, is_verdict, run
)

select
    interaction_id,
    arm,
    score,
    run,
    value,
    weight,
    problem
from averaged
union all
select
    interaction_id,
    arm,
    rubric as score,
    null as run,
    sum(value) as value,
    1 as weight,
    case
        when bool_or(problem = 'out_of_range') then 'out_of_range'
        when count(value) < rubric_items then 'incomplete_rubric'
    end as problem
from averaged
where rubric is not null
group by interaction_id, arm, rubric, rubric_items
