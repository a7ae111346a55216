{{ config(schema='internal', key='concat(source_table, cast(day as string))') }}

{% for table in var('metric_tables') %}
-- depends_on: {{ ref(table) }}
{% endfor %}

{#- A table that follows no journal is small, so all its days are computed again. #}
-- noqa: disable=LT02
{% call changed_keys() %}
    select distinct source_table, day, concat(source_table, cast(day as string)) as scope_key
    from (
        {% for table in var('metric_tables') %}
            {% for name in metric_table(table).follows %}
                select '{{ table }}' as source_table, day from {{ journal(name) }} {{ 'union all' if not loop.last }}
            {% else %}
                select '{{ table }}' as source_table, day from {{ ref(table) }}
                union all
                select source_table, day from {{ this }} where source_table = '{{ table }}'
            {% endfor %}
            {{ 'union all' if not loop.last }}
        {% endfor %}
    ) as changed
{% endcall %}
-- noqa: enable=LT02

{#- Each batch of metrics is aggregated once per dimension, and its columns are then turned into rows. #}
{% set union = joiner('union all') %}
{% for _, metrics in compiled_metrics() | groupby('batch') %}
    {% set first = metrics[0] %}
    {% for dimension, column in first.dimensions.items() %}
        {% set groups = {'day': 'day'} %}
        {% do groups.update({'segment': "coalesce(" ~ column ~ ", '(none)')"} if column else {}) %}
        {% do groups.update({'member': first.split_by} if first.split_by else {}) %}
        {{ union() }}
        select
            '{{ first.table }}' as source_table,
            wide.day,
            '{{ dimension }}' as dimension,
            {{ 'wide.segment' if column else "'all'" }} as segment,
            {{ "concat(declared.name, '.', wide.member)" if first.split_by else 'declared.name' }} as metric,
            declared.name as declared_as,
            case declared.name
                {%- for metric in metrics %}
                    when '{{ metric.name }}' then {{ metric_value(metric) }}
                {%- endfor %}
            end as value,
            case declared.name
                {%- for metric in metrics %}
                    when '{{ metric.name }}'
                        then {{ 'cast(null as double)' if metric.kind == 'quantile' else metric.name ~ '__numerator' }}
                {%- endfor %}
            end as numerator,
            case declared.name
                {%- for metric in metrics %}
                    when '{{ metric.name }}' then {{ metric.name }}__denominator
                {%- endfor %}
            end as denominator
        from ({{ aggregate_metrics(ref(first.table), metrics, groups, is_day_in_scope('day', first.table)) }}) as wide
        cross join (
            values
            {%- for metric in metrics %}
                ('{{ metric.name }}'){{ ',' if not loop.last }}
            {%- endfor %}
        ) as declared (name)
    {% endfor %}
{% endfor %}
