{{ config(
    key='interaction_id',
    follows={
        'int_calls': 'coalesce(interaction_id, call_id)', 'int_events': 'interaction_id', 'tool_calls': 'interaction_id',
    },
    journal=['day', 'interaction_id', 'thread', 'first_call_at'],
    sorted_by='started_at',
) }}

{#- An agent may stream some words before a tool step, so its first token on screen does not show that it answered. #}
{% set has_seen -%}
    (events.shown_at is not null or (events.first_rendered_at is not null and calls.is_broken_off is not true))
{%- endset %}
{% set has_response = '(calls.ends_in_answer or ' ~ has_seen ~ ' or events.has_accept or events.has_kept)' %}

select
    coalesce(calls.id, events.id) as interaction_id,
    least(calls.first_call_at, events.first_event_at) as started_at,
    {{ local_day('least(calls.first_call_at, events.first_event_at)') }} as day,
    coalesce(calls.feature, events.feature) as feature,
    coalesce(calls.tenant_id, events.tenant_id) as tenant_id,
    coalesce(calls.user_id, events.user_id) as user_id,
    coalesce(calls.session_id, events.session_id) as session_id,
    calls.conversation_id,
    -- A thread is a logged conversation, or else all of a user's other calls, which are split by their pauses.
    coalesce('c:' || calls.conversation_id, 'u:' || calls.user_id) as thread,
    calls.model,
    calls.deployment,
    calls.region,
    calls.provider,
    calls.experiments,
    coalesce(calls.tags, events.tags) as tags,
    calls.first_call_at,
    calls.last_call_at,
    calls.last_ended_at,
    coalesce(calls.attempts, 0) as attempts,
    coalesce(calls.retries, 0) as retries,
    calls.is_failed,
    calls.ends_in_answer,
    calls.is_status_logged,
    calls.file_without_status,
    calls.last_call_day,
    calls.duration_ms,
    case when calls.are_tools_known then coalesce(tools.tool_calls, 0) end as tool_calls,
    case when calls.are_tools_known or tools.is_loop then tools.id is not null and tools.is_loop end as is_loop,
    calls.are_tools_known and tools.are_arguments_logged is not false as are_arguments_logged,
    coalesce(calls.responses_429, 0) as responses_429,
    calls.is_429_recovered,
    calls.prompt_tokens,
    calls.completion_tokens,
    calls.total_tokens,
    calls.cost_usd,
    calls.prompt_hash,
    calls.prompt_chars,
    calls.prompt_load_id,
    {%- for part in ('call_id', 'hash', 'chars', 'load_id', 'ended_at', 'tokens') %}
        case when {{ has_response }} then calls.response_{{ part }} end as response_{{ part }},
    {%- endfor %}
    events.submitted_at,
    events.first_rendered_at,
    events.shown_at,
    events.writing_ms,
    coalesce(events.has_opportunity, false) as has_opportunity,
    {{ has_seen }} as has_seen,
    coalesce(events.has_accept, false) as has_accept,
    coalesce(events.has_kept, false) as has_kept,
    coalesce(events.has_reject, false) as has_reject,
    coalesce(events.has_disclosure, false) as has_disclosure,
    events.vote,
    -- Only the last check counts. If it has no text, what was kept is unknown.
    case when events.has_last_check_text then events.kept_hash end as kept_hash,
    case when events.has_last_check_text then events.kept_chars end as kept_chars,
    case when events.has_last_check_text then events.kept_load_id end as kept_load_id
from {{ ref('int_interaction_calls') }} as calls
left join {{ ref('int_interaction_tools') }} as tools on calls.id = tools.id
full join {{ ref('int_interaction_events') }} as events on calls.id = events.id
