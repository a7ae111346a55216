{{ config(materialized='ephemeral', part_of='shadow_sides') }}

with named as (
    select
        *,
        coalesce(interaction_id, call_id) as pair_id,
        {{ explode('map_entries(experiments)') }} as arm
    from {{ ref('int_calls') }}
    where is_shadow and {{ in_scope('coalesce(interaction_id, call_id)') }}
),

shadow_calls as (
    select
        plans.experiment,
        coalesce(named.arm.value, 'shadow') as variant,
        plans.feature as wanted_feature,
        named.*
    from named
    inner join {{ ref('experiment_plans') }} as plans on named.arm.key = plans.experiment
    where plans.kind = 'shadow' and coalesce(named.feature = plans.feature, true)
),

mirrored as (
    select distinct
        experiment,
        variant,
        pair_id,
        wanted_feature
    from shadow_calls
)

select * from shadow_calls
union all
-- A live call need not name the experiment, and may be much older than a replay of it.
select
    mirrored.experiment,
    mirrored.variant,
    mirrored.wanted_feature,
    calls.*,
    mirrored.pair_id,
    null as arm
from {{ ref('int_calls') }} as calls
inner join mirrored on calls.interaction_id = mirrored.pair_id
where not calls.is_shadow and (mirrored.wanted_feature is null or calls.feature = mirrored.wanted_feature)
