{{ config(schema='internal', key='concat(split_dimension, cast(day as string))') }}

{#- A day's calls count in the windows of the 27 days after it too. #}
{% call changed_keys() %}
    with changed as (
        select day, dimension from {{ journal('int_splits') }}
        union
        select splits.day, splits.dimension
        from (select day from {{ journal('int_calls') }} union select day from {{ journal('int_log_days') }}) as days
        inner join {{ ref('int_splits') }} as splits on splits.day between days.day and days.day + 27
    )

    select *, concat(dimension, cast(day as string)) as scope_key from changed
{% endcall %}

{% set names = ['all'] + metric_table('active_users_daily').dimensions %}
{% set splits = 'select * from ' ~ ref('int_splits') %}
{% set since = 'day' %}
{% if is_incremental_run() %}
    {% set since = '(select min(day) - 27 from ' ~ scope_table() ~ ')' %}
    {% set splits = splits ~ ' inner join (select dimension, min(day) - 27 as since from ' ~ scope_table()
        ~ ' group by dimension) as changed using (dimension) where day >= since' %}
{% endif %}

{% set columns = ['day', 'user_id'] %}
{% for name in names[1:] %}{% do columns.append(dimension_needs(name)) %}{% endfor %}

-- A user's calls of one day are mostly alike, so few rows are left to split. Spark cannot compare tags, though.
with visits as (
    select {{ 'distinct' if 'tags' not in columns }} {{ columns | unique | join(', ') }}
    from {{ ref('int_user_calls') }}
    where day >= {{ since }}
),

-- A window can reach into a month that names other segments, so all are counted and the rare ones are then dropped.
windows as (
    {{ active_windows(
        split_rows('visits', names, splits),
        {'split_dimension': 'split_dimension', 'split_segment': 'own_segment'},
    ) }}
)

select windows.*
from windows
inner join {{ ref('int_splits') }} as splits on windows.day = splits.day and windows.split_dimension = splits.dimension
where
    coalesce(array_contains(splits.named_segments, windows.split_segment), true)
    and {{ in_scope('concat(windows.split_dimension, cast(windows.day as string))') }}
