{#-
  One row per call or event, from the records in scope that share its `identity`.

  `id` is the identity, and for records without an id also their occurrence number in their
  file. That makes a copy of a file a duplicate, and keeps a line's twin in the same file apart.
  `at` is the earliest time that was not borrowed. Each of `fields` comes from the record that is first by
  `completeness` and has it; `aggregates` are {column: aggregate} for those that merge otherwise.
  The content hash breaks ties, so that the order of arrival never matters.
-#}
{% macro merge_records(records, at, fields, completeness=[], aggregates={}) %}
    {#- A call or event in scope has no record from before the load in which it was first seen. #}
    {%- set is_recent -%}
        {%- if has_exclusions() or var('has_expired') -%}
            {#- The model's own rows cannot tell when an excluded one was first seen, nor which loads are left. #}
            {{ is_from_first_load_in_scope(records, 'identity') }}
        {%- elif is_incremental_run() -%}
            load_id >= (
                select min(load_id) from (
                    select load_id from {{ source('changes', 'store') }} union all select load_id from {{ own_journal() }}
                ) as changed
            )
        {%- else %}true{% endif -%}
    {%- endset %}
    {%- set is_wanted = is_recent ~ ' and ' ~ in_scope('identity') %}
    with repeated as (
        select identity from {{ records }} where {{ is_wanted }} group by identity having count(*) > 1
    ),

    numbered as (
        select
            *,
            case when has_id then identity else concat(identity, '-', cast(row_number() over (
                partition by identity, file_id order by load_id, source_line
            ) as string)) end as id
        from {{ records }}
        where {{ is_recent }} and identity in (select identity from repeated)
    ),

    ranked as (
        select
            *,
            row_number() over (partition by id order by load_id, source_file, source_line) as arrival,
            row_number() over (
                partition by id
                order by
                    {%- for term in completeness %} {{ term }},{% endfor %}
                    {% for field in fields if not field.endswith('load_id') -%}
                        cast({{ field }} is null as integer){{ ',' if loop.last else ' +' }}
                    {% endfor -%}
                    content_hash, load_id desc
            ) as position
        from numbered
    )

    {#- Most records are alone, and skip the sorting. #}
    select
        case when has_id then identity else concat(identity, '-1') end as id,
        has_id,
        {{ at }},
        coalesce(is_time_borrowed, false) as is_time_borrowed,
        {{ (fields + aggregates.keys() | list) | join(', ') }},
        load_id,
        source_file,
        source_line,
        cast(1 as bigint) as record_count
    from {{ records }} as alone
    where {{ is_wanted }} and not exists (select 1 from repeated where repeated.identity = alone.identity)

    union all

    select
        id,
        bool_or(has_id),
        coalesce(min({{ at }}) filter (where is_time_borrowed is not true), min({{ at }})),
        bool_and(coalesce(is_time_borrowed, false)),
        {% for field in fields %}{{ first_known(field) }}, {% endfor %}
        {% for aggregate in aggregates.values() %}{{ aggregate }}, {% endfor %}
        min(load_id),
        min_by(source_file, arrival),
        min_by(source_line, arrival),
        count(*)
    from ranked
    group by id
{% endmacro %}


{#- A lower bound on `load_id`. Of older loads only `key` is read, to find the first that is needed in full. -#}
{% macro is_from_first_load_in_scope(records, key) -%}
    {%- if is_incremental_run() -%}
        load_id >= (select min(load_id) from {{ records }} where {{ in_scope(key) }})
    {%- else %}true{% endif -%}
{%- endmacro %}


{#- A trace id stands in for an interaction id only where the application gave none of its own. -#}
{% macro merged_interaction_id() -%}
    coalesce(
        {{ first_known('case when not is_interaction_from_trace then interaction_id end') }},
        {{ first_known('interaction_id') }}
    )
{%- endmacro %}


{#- The `identity` that a merged row came from: its id, less any occurrence number. -#}
{% macro identity_of(id) -%}
    case when has_id then {{ id }} else left({{ id }}, 32) end
{%- endmacro %}
