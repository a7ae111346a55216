{{ config(key=identity_of('event_id'), journal=['day', 'interaction_id', 'document_id', 'load_id']) }}

{#- The events of an interaction are judged again when one of its calls is excluded, or joins excluded ones. #}
{% set of_changed_interactions %}
    union
    select identity from {{ ref('stg_event_records') }}
    where interaction_id in (
        select interaction_id from {{ journal('int_excluded_calls') }}
        union
        select interaction_id from {{ journal('int_calls') }}
        where interaction_id in (select excluded.interaction_id from {{ ref('int_excluded_calls') }} as excluded)
    )
{% endset %}

{% call changed_keys() %}
    select distinct identity as scope_key from {{ ref('stg_event_records') }}
    where {{ is_new_record() ~ (of_changed_interactions if exclusions('calls') else '') }}
    union
    {{ expired_keys('event', 'id') }}
{% endcall %}

with merged as (
    {{ merge_records(ref('stg_event_records'), at='occurred_at', fields=[
        'event', 'user_id', 'session_id', 'interaction_id', 'feature', 'document_id', 'experiment', 'variant', 'name',
        'value', 'duration_ms', 'editor', 'artifacts', 'chars', 'tags', 'text_hash', 'text_chars', 'text_load_id',
        'tenant_id', 'conversation_id',
    ]) }}
),

every_event as (
    select
        id as event_id,
        occurred_at,
        {{ local_day('occurred_at') }} as day,
        is_time_borrowed,
        event,
        user_id,
        session_id,
        conversation_id,
        interaction_id,
        feature,
        tenant_id,
        document_id,
        experiment,
        variant,
        name,
        value,
        duration_ms,
        editor,
        artifacts,
        chars,
        tags,
        text_hash,
        text_chars,
        text_load_id,
        has_id,
        load_id,
        source_file,
        source_line,
        record_count
    from merged
)

select * from every_event
where
    not {{ is_excluded('events') }}
    -- An event need not name its user, so it also goes where all the calls of its interaction have gone.
    and not exists (
        select 1 from (
            select excluded.interaction_id
            from {{ ref('int_excluded_calls') }} as excluded
            where not excluded.is_shadow
            except
            select kept.interaction_id
            from {{ ref('int_calls') }} as kept
            where not kept.is_shadow and {{ 'true' if exclusions('calls') else 'false' }}
        ) as gone
        where gone.interaction_id = every_event.interaction_id and every_event.event <> 'exposure'
    )
