{{ config(schema='internal', key=sums_key('experiment', 'source_table', 'filed_day')) }}

{% for table in var('metric_tables') %}
-- depends_on: {{ ref(table) }}
{% endfor %}

{#-
  A record can move only the exposures of its own day and later ones, and the sums from before an exposure are
  filed under the day of that exposure. So it is enough to replace everything from the earliest changed day on.
#}
-- noqa: disable=LT02
{% call changed_keys() %}
    {% set batches = unit_batches() %}
    {% set tables = batches | map(attribute='table') | unique(attribute='name') | list %}
    {% set read_by_pairs = ['int_interactions', 'shadow_sides'] %}

    with days as (
        select day from {{ ref('metric_values') }}
        union
        select day from {{ ref('experiment_sightings') }}
        union
        select filed_day from {{ this }}
    ),

    all_days as (
        select source_table, day from days
        cross join (values ('pairs'){% for table in tables %}, ('{{ table.name }}'){% endfor %}) as tables (source_table)
    ),

    changed_days as (
        {% for table in tables %}
            {% set own_batches = batches | selectattr('table.name', 'eq', table.name) %}
            {% set has_distinct = own_batches | sum(attribute='metrics', start=[]) | selectattr('is_distinct') | list %}
            {% set upstream = ['int_calls', 'int_events'] %}
            {% if has_past(table) %}
                {% do upstream.extend(table.follows + ([] if table.name == 'calls' else ['int_interactions'])) %}
            {% endif %}
            {% if has_past(table) and table.name not in ('interactions', 'document_events') %}
                {% do read_by_pairs.extend(table.follows) %}
            {% endif %}
            select '{{ table.name }}' as source_table, day, false as is_shadow from days
            {#- Whether a distinct value is new to its unit depends on every other day, so then all days change. #}
            {% if table.follows and (table.is_daily or not has_distinct) %}
                where
                    day >= {{ earliest_change(upstream) }}
                    {% for name in table.follows %} or {{ is_changed_day(name) }}{% endfor %}
            {% endif %}
            union all
        {% endfor %}
        {#- The two sides of a pair may lie on either side of midnight. #}
        select source_table, day, true from all_days where day + 1 >= {{ earliest_change(read_by_pairs) }}
    ),

    changed as ({{ changed_plans() }}),

    parts as (
        select changed.experiment, changed_days.source_table, changed_days.day
        from changed
        inner join {{ ref('experiment_plans') }} as plans on changed.experiment = plans.experiment
        inner join changed_days on (plans.kind = 'shadow') = changed_days.is_shadow
        union
        select changed.experiment, all_days.source_table, all_days.day
        from changed
        cross join all_days
        where changed.is_reset
    )

    select {{ sums_key('experiment', 'source_table', 'day') }} as scope_key, source_table, day from parts
{% endcall %}
-- noqa: enable=LT02

select * from {{ ref('int_pair_counts') }}
union all
select * from {{ ref('int_pair_sums') }}
union all
select * from {{ ref('int_unit_sums') }}
