{#- How a `by_key` table is made, changed and described on DuckDB. -#}

{% macro duckdb__create_keyed_table(relation, sql) %}
    {% call statement('main') %}
        create table {{ relation }} as {{ in_order(sql) }}
    {% endcall %}
{% endmacro %}


{% macro duckdb__replace_rows(relation, sql) %}
    {% set columns = config.get('journal', []) | join(', ') %}
    {% set is_keyed = config.get('key') is not none %}
    {% set leaving = 'rowid in (select row_id from leaving_rows)' if is_keyed else 'true' %}
    {% call statement('main') %}
        {% if is_keyed %}
            {#- Finding the rows by their key alone means that the other columns are read only where it matched. #}
            create or replace temp table leaving_rows as
            select rowid as row_id from {{ relation }} where {{ in_scope(config.get('key'), config.get('since')) }};
        {% endif %}
        {% if config.get('diff') %}
            {{ start_journal(leaving) }};
            create or replace temp table entering_rows as {{ in_order(sql) }};
            delete from {{ own_journal() }};
            insert into {{ own_journal() }}
            select distinct {{ columns }} from (
                select *, count(*) as copies
                from (select * from {{ relation }} where {{ leaving }} union all select * from entering_rows)
                group by all
            )
            where copies = 1;
            delete from {{ relation }} where {{ leaving }};
            insert into {{ relation }} select * from entering_rows;
            drop table entering_rows;
        {% else %}
            {% if columns %}{{ start_journal(leaving) }};{% endif %}
            delete from {{ relation }} where {{ leaving }};
            {#- New rows get higher row ids than any other, which is how the journal finds them. #}
            set variable last_row_id = (select coalesce(max(rowid), -1) from {{ relation }});
            insert into {{ relation }} {{ in_order(sql) }};
            {% if columns %}
                insert into {{ own_journal() }}
                select distinct {{ columns }} from {{ relation }} where rowid > getvariable('last_row_id');
            {% endif %}
        {% endif %}
    {% endcall %}
{% endmacro %}


{% macro in_order(sql) -%}
    select * from ({{ sql }}
    ) {{ 'order by ' ~ config.get('sorted_by') if config.get('sorted_by') }}
{%- endmacro %}


{#- Like dbt's persist_docs, but a column that is named after a metric needs no description of its own. -#}
{% macro duckdb__describe_table(relation) %}
    {% call statement('comments') %}
        {{ alter_relation_comment(relation, model.description) }}
        {% for column in get_columns_in_query('select * from ' ~ relation) %}
            {% set described = model.columns.get(column) or find_metric(column) %}
            {% if described %}
                comment on column {{ relation }}.{{ adapter.quote(column) }} is {{ duckdb_escape_comment(described.description) }};
            {% endif %}
        {% endfor %}
    {% endcall %}
{% endmacro %}


{#- A view must not name its database, or it would break in a copy of the file under another name. -#}
{% macro duckdb__create_view_as(relation, sql) -%}
    create view {{ relation }} as ({{ sql | replace(adapter.quote(relation.database) ~ '.', '') }}
    );
{%- endmacro %}
