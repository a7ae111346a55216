{{ config(schema='internal', key='experiment', since='day', sorted_by='day') }}

{#- A record can move only the exposures of its own day and later ones, so earlier days stay. #}
{% call changed_keys() %}
    select
        experiment as scope_key,
        case
            when is_reset then date '1900-01-01'
            else {{ earliest_change(['int_calls', 'int_events', 'int_interactions', 'int_feature_days']) }}
        end as scope_since
    from ({{ changed_plans() }}) as changed
{% endcall %}

with of_units as (
    select * from {{ ref('int_activity_records') }}
),

counted as (
    select
        exposures.experiment,
        greatest(of_units.day, exposures.day) as filed_day,
        of_units.*
    from of_units
    inner join {{ ref('exposures') }} as exposures on of_units.unit_id = exposures.unit_id
    where
        of_units.recorded_at >= exposures.exposed_at
        or (of_units.interaction_id = exposures.interaction_id and of_units.day >= exposures.day - 1)
    union all
    -- If a lost call was the only record to name the unit, its events belong to no arm.
    select
        plans.experiment,
        of_units.day as filed_day,
        of_units.*
    from of_units
    inner join {{ ref('experiment_plans') }} as plans on of_units.unit = plans.unit
    where
        of_units.unit_id is null
        and of_units.lacks_call = 1
        and of_units.day >= greatest(plans.first_day, plans.start_day)
)

select
    counted.experiment,
    counted.unit_id,
    counted.filed_day as day,
    {%- for column in unit_columns() if column != 'interaction_id' %}
        min(counted.{{ column }}) as {{ column }},
    {%- endfor %}
    {%- for name in twin_records() %}
        count(counted.lacks_{{ name }}) as {{ name }}_due,
        count(case when counted.lacks_{{ name }} = 1 then 1 end) as {{ name }}_missing,
    {%- endfor %}
    counted.feature,
    bool_or(counted.attempts > 0) as has_calls,
    bool_and(counted.is_exposure) as is_only_exposure
from counted
inner join {{ ref('experiment_plans') }} as plans on counted.experiment = plans.experiment and counted.unit = plans.unit
where
    plans.kind <> 'shadow'
    and counted.day <= plans.closing_day
    and (coalesce(counted.feature = plans.feature, true) or counted.interaction_id is null)
    and {{ in_scope('counted.experiment', 'counted.filed_day') }}
group by counted.experiment, counted.unit_id, counted.filed_day, counted.feature
