{#-
  What a `by_key` model uses to read only what changed. On a full build each of these conditions is `true`.
  An ephemeral model shares the scope of the model that it names as `part_of`.
-#}

{#- Only a night that continues the last good build is incremental. Parsing takes that path too, to find every ref. -#}
{% macro is_incremental_run() %}
    {{ return(not execute or var('incremental')) }}
{% endmacro %}


{#- The rows that left or entered a model in this run. After a full build, that is all of its rows. -#}
{% macro journal(name) -%}
    {%- if not execute %}{% do ref(name) %}{% endif -%}
    changes.{{ name }}
{%- endmacro %}


{% macro own_journal() -%}
    changes.{{ config.get('part_of') or model.name }}
{%- endmacro %}


{% macro scope_table() -%}
    {{ own_journal() }}__scope
{%- endmacro %}


{#-
  A call block whose query selects the keys to replace, as `scope_key`. It compiles to a comment, which `by_key`
  runs before the model.
-#}
{% macro changed_keys() -%}
    {%- if is_incremental_run() %}/* changed keys {{ caller() }} */{% endif -%}
{%- endmacro %}


{#- Whether a row's `key` is being replaced. In a model with `since`, `at` is the row's time. -#}
{% macro in_scope(key, at=none) -%}
    {%- if not is_incremental_run() -%}
        true
    {%- elif at -%}
        (
            {{ at }} >= (select min(scope_since) from {{ scope_table() }})
            and exists (select 1 from {{ scope_table() }} where scope_key = {{ key }} and scope_since <= {{ at }})
        )
    {%- else -%}
        {{ key }} in (select scope_key from {{ scope_table() }})
    {%- endif -%}
{%- endmacro %}


{#- Whether any row of the model `name` changed on the row's `day`. -#}
{% macro is_changed_day(name) -%}
    {{ 'day in (select day from ' ~ journal(name) ~ ')' if is_incremental_run() else 'true' }}
{%- endmacro %}


{#- For a scope that has the columns `source_table` and `day`: whether `day` is among those of one table. -#}
{% macro is_day_in_scope(day, table) -%}
    {{ day ~ ' in (' ~ days_in_scope(table) ~ ')' if is_incremental_run() else 'true' }}
{%- endmacro %}


{% macro days_in_scope(table) -%}
    select day from {{ scope_table() }} where source_table = '{{ table }}'
{%- endmacro %}


{#-
  A lower bound on `day` that lets the engine skip old data unread. It holds for every row in scope, because it
  is the earliest day among the rows being replaced and the changes to the models `upstream`.
-#}
{% macro not_before_changes(day, upstream) -%}
    {{ day ~ ' >= ' ~ earliest_change(upstream, [own_journal()]) if is_incremental_run() else 'true' }}
{%- endmacro %}


{#- The earliest day in the journals of some models, and in any `other_tables`. -#}
{% macro earliest_change(models, other_tables=[]) -%}
    {%- set tables = other_tables | list -%}
    {%- for name in models | unique %}{% do tables.append(journal(name)) %}{% endfor -%}
    (
        select min(earliest) from (
            {%- for table in tables %}
            select min(day) as earliest from {{ table }} {{ 'union all' if not loop.last }}
            {%- endfor %}
        ) as changed
    )
{%- endmacro %}


{#- Whether a record of the store is one that the last good build has not seen. -#}
{% macro is_new_record() -%}
    load_id >= (select load_id from {{ source('changes', 'store') }})
{%- endmacro %}


{#- Selects the keys of the records of one kind that have expired since the last good build. -#}
{% macro expired_keys(kind, key) -%}
    select {{ key }} from {{ source('changes', 'expired') }} where kind = '{{ kind }}' and {{ key }} is not null
{%- endmacro %}
