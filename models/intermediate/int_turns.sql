{{ config(
    key='thread',
    since='first_call_at',
    journal=['day', 'interaction_id', 'conversation_id'],
    diff=true,
    sorted_by='first_call_at',
) }}

{#- A thread is split again from the start of the first conversation that a change can touch. #}
{% call changed_keys() %}
    with changed as (
        select thread, min(first_call_at) as changed_at
        from {{ journal('int_interactions') }}
        where thread is not null
        group by thread
    ),

    touched as (
        select turns.thread, turns.conversation_started_at
        from {{ this }} as turns
        inner join changed on turns.thread = changed.thread
        where not turns.is_inferred or turns.last_call_at >= changed.changed_at - {{ conversation_gap() }}
        union all
        select thread, changed_at from changed
    )

    select thread as scope_key, min(conversation_started_at) as scope_since from touched group by thread
{% endcall %}

with interactions as (
    select
        *,
        max(last_call_at) over (
            partition by thread order by first_call_at, interaction_id rows between unbounded preceding and 1 preceding
        ) as previous_call_at
    from {{ ref('int_interactions') }}
    where thread is not null and {{ in_scope('thread', 'first_call_at') }}
),

split as (
    select
        *,
        count(case
            when conversation_id is null and first_call_at > previous_call_at + {{ conversation_gap() }} then 1
        end) over (partition by thread order by first_call_at, interaction_id rows unbounded preceding) as part
    from interactions
)

select
    interaction_id,
    thread,
    coalesce(conversation_id, concat('inferred:', first_value(interaction_id) over conversation)) as conversation_id,
    conversation_id is null as is_inferred,
    first_value(first_call_at) over conversation as conversation_started_at,
    cast(row_number() over conversation as bigint) as turn,
    day,
    feature,
    tenant_id,
    user_id,
    model,
    deployment,
    region,
    provider,
    tags,
    first_call_at,
    last_call_at,
    last_ended_at,
    prompt_hash,
    prompt_load_id,
    lag(prompt_hash) over conversation as previous_prompt_hash,
    lag(prompt_load_id) over conversation as previous_prompt_load_id,
    {{ ms_between('lag(first_call_at) over conversation', 'first_call_at') }} / 1000 as seconds_since_prompt,
    {{ ms_between('lag(response_ended_at) over responses', 'response_ended_at') }} / 1000 as seconds_since_response,
    lead(interaction_id) over conversation is not null as has_follow_up
from split
window
    conversation as (partition by thread, part order by first_call_at, interaction_id),
    responses as (partition by thread, part, response_call_id is null order by first_call_at, interaction_id)
