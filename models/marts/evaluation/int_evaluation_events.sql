{{ config(materialized='ephemeral', part_of='response_scores') }}

select
    event_id,
    interaction_id,
    event,
    name,
    value,
    experiment,
    variant,
    text_hash,
    tags['run'] as run
from {{ ref('int_events') }}
where
    (
        event = 'reference'
        or (event = 'measure' and name in (select scales.measure from {{ source('inputs', 'score_scales') }} as scales))
    )
    and {{ not_before_changes('day', ['int_interactions']) }}
    and {{ in_scope('interaction_id') }}
