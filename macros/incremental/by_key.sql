{#-
  Incremental by key: replaces the rows of every key that changed upstream, however late the change arrives.
  The keys to replace are the model's scope. The model reads only what they need, with `in_scope`.

  key      An expression over the model's columns. Without one, every row is replaced.
  follows  {model: expression over its journal}: where the changed keys come from. A model that needs
           more than that selects them itself, in a `changed_keys` block.
  since    A time column. The scope then has `scope_since` too, and a key's rows from before that time stay.
  journal  The columns to record of each row that left or entered, for the models downstream.
  diff     True to leave out of the journal the rows that came back unchanged.
  sorted_by  A time or day. DuckDB stores the rows in that order, so that a query of some days can skip the others.
-#}
{% materialization by_key, default %}
    {% set relation = this.incorporate(type='table') %}

    {% if not is_incremental_run() %}
        {% set existing = load_cached_relation(this) %}
        {% if existing %}{% do adapter.drop_relation(existing) %}{% endif %}
        {% do adapter.dispatch('create_keyed_table')(relation, compiled_code) %}
        {% if config.persist_relation_docs() %}{% do adapter.dispatch('describe_table')(relation) %}{% endif %}
        {% if config.get('journal') %}
            {% call statement('journal') %}
                create or replace view {{ own_journal() }} as
                select {{ config.get('journal') | join(', ') }} from {{ this.include(database=false) }}
            {% endcall %}
        {% endif %}
    {% elif not config.get('key') or write_scope(compiled_code) %}
        {% do adapter.dispatch('replace_rows')(relation, compiled_code) %}
    {% else %}
        {% call statement('main') %}{{ start_journal('false') }}{% endcall %}
    {% endif %}

    {% do adapter.commit() %}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}


{#- Writes the keys to replace into the scope table, and returns whether there are any. -#}
{% macro write_scope(sql) %}
    {% call statement('scope') %}
        create table {{ scope_table() }} as
        {% if config.get('follows') %}
            select distinct scope_key from (
                {% for name, key in config.get('follows').items() %}
                    select {{ key }} as scope_key from {{ journal(name) }} {{ 'union all' if not loop.last }}
                {% endfor %}
            ) as changed
            where scope_key is not null
        {% else %}
            {{ sql.partition('/* changed keys')[2].partition('*/')[0] }}
        {% endif %}
    {% endcall %}
    {{ return(run_query('select 1 from ' ~ scope_table() ~ ' limit 1') | length > 0) }}
{% endmacro %}


{#- Starts the journal with the rows that are about to leave. -#}
{% macro start_journal(leaving) %}
    create table {{ own_journal() }} as
    select distinct {{ config.get('journal', ['1 as unused']) | join(', ') }}
    from {{ this }}
    where {{ leaving }}
{% endmacro %}
