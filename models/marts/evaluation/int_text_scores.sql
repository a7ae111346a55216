{{ config(materialized='ephemeral', part_of='response_scores') }}

with responses as (
    select * from {{ ref('int_evaluated_responses') }}
),

-- A reference belongs to the prompt, so every arm's response is compared with it. Of several, the closest counts.
against_references as (
    select
        responses.interaction_id,
        responses.arm,
        coalesce(measured.measure, unmeasured.score) as score,
        max(measured.value) as value,
        case
            when not responses.has_response then 'no_response'
            when count(measured.value) = 0 then 'text_missing'
        end as problem
    from responses
    inner join {{ ref('int_evaluation_events') }} as events
        on responses.interaction_id = events.interaction_id and events.event = 'reference'
    left join {{ source('store', 'text_measures') }} as measured
        on
            measured.method = 'reference-1'
            and events.text_hash = measured.text_hash
            -- The scores of an empty response are kept under the hash 0.
            and case when responses.is_empty then 0 when responses.has_response then responses.response_hash end
            = measured.other_hash
    left join (values ('exact_match'), ('quasi_exact_match'), ('word_f1'), ('rouge_2')) as unmeasured (score)
        on measured.measure is null
    group by 1, 2, 3, responses.has_response
),

sentiments as (
    select
        responses.interaction_id,
        responses.arm,
        'sentiment' as score,
        measured.value,
        case when measured.value is null then 'text_missing' end as problem
    from responses
    left join {{ source('store', 'text_measures') }} as measured
        on responses.response_hash = measured.text_hash and measured.method = 'sentiment-1'
    where
        responses.tags['prompt_group'] is not null
        and responses.tags['counterfactual'] is not null
        and responses.has_response
        and not responses.is_empty
)

select * from against_references
union all
select * from sentiments
