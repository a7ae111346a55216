{{ config(key='interaction_id', journal=['day'], sorted_by='started_at') }}

{#- When a feature turns out to log a kind of event, all its interactions of those days change. #}
{% call changed_keys() %}
    select interaction_id as scope_key from {{ journal('int_interactions') }}
    union
    select interaction_id from {{ journal('int_turns') }}
    union
    select interactions.interaction_id
    from {{ ref('int_interactions') }} as interactions
    inner join (select distinct day, feature from {{ journal('int_feature_days') }}) as changed
        on interactions.day = changed.day and interactions.feature is not distinct from changed.feature
    union
    select interactions.interaction_id
    from {{ ref('int_interactions') }} as interactions
    inner join {{ journal('int_silent_logs') }} as changed
        on interactions.last_call_day = changed.day and interactions.file_without_status = changed.source_file
{% endcall %}

{% set is_wanted = not_before_changes('day', ['int_interactions', 'int_turns', 'int_feature_days'])
    ~ ' and ' ~ in_scope('interaction_id') %}

with facts as (
    select * from {{ ref('int_interactions') }}
    where {{ is_wanted }}
),

turns as (
    select * from {{ ref('int_turns') }}
    where {{ is_wanted }}
),

-- On an incremental run these two are narrowed, so that the joins need not hold every distance ever measured.
prompt_distances as (
    select * from {{ source('store', 'edit_distances') }}
    {% if is_incremental_run() %}where other_hash in (select facts.prompt_hash from facts){% endif %}
),

kept_distances as (
    select * from {{ source('store', 'edit_distances') }}
    {% if is_incremental_run() %}where other_hash in (select facts.kept_hash from facts){% endif %}
),

-- A later stage implies the earlier ones, even where their own records never came.
accepted as (
    select
        facts.*,
        turns.conversation_id as thread_conversation_id,
        turns.turn,
        turns.previous_prompt_hash,
        turns.seconds_since_prompt,
        turns.seconds_since_response,
        facts.has_accept or facts.has_kept or ({{ var('follow_up_accepts') }} and turns.has_follow_up is true)
            as is_accepted,
        facts.response_call_id is not null or facts.has_seen or facts.has_accept or facts.has_kept as has_response
    from facts
    left join turns on facts.interaction_id = turns.interaction_id
)

select
    i.interaction_id,
    i.started_at,
    i.day,
    i.feature,
    i.tenant_id,
    i.user_id,
    i.session_id,
    i.thread_conversation_id as conversation_id,
    i.turn,
    i.model,
    i.region,
    i.experiments,
    i.tags,
    i.first_call_at,
    i.attempts,
    i.responses_429,
    i.is_429_recovered,
    i.response_call_id,
    i.prompt_tokens,
    i.completion_tokens,
    i.cost_usd,
    coalesce(logging.logs_opportunity, false) as are_opportunities_logged,
    i.attempts > 0 or i.has_response as has_prompt,
    i.has_response,
    case
        when logging.logs_seen then i.has_response and (i.has_seen or i.is_accepted)
        when not logging.logs_seen and logging.logs_accept is not false then i.has_response
    end as is_seen,
    -- A further prompt counts as an accept only after a response. After a failure it is a retry.
    case when logging.logs_accept then i.has_response and i.is_accepted end as is_accepted,
    case when logging.logs_kept then i.has_kept end as is_checked,
    case when logging.logs_kept then i.has_kept and coalesce(i.kept_chars > 0, true) end as is_kept,
    case when logging.logs_reject and logging.logs_accept is not null then i.has_reject and not i.is_accepted end
        as is_rejected,
    case when logging.logs_vote then coalesce(i.vote, 'none') end as vote,
    case when logging.logs_disclosure then i.has_disclosure end as is_disclosed,
    i.prompt_chars,
    nullif(i.response_chars, 0) as response_chars,
    i.kept_chars,
    case when i.previous_prompt_hash = i.prompt_hash then 0 else prompts.distance end as prompt_edit_distance,
    case when i.kept_chars > 0 then case when i.response_hash = i.kept_hash then 0 else kept.distance end end
        as kept_edit_distance,
    coalesce(not prompts.is_exact, false) or coalesce(not kept.is_exact, false) as is_distance_estimated,
    i.writing_ms / 1000 as writing_seconds,
    {{ ms_between('i.first_call_at', 'i.response_ended_at') }} / 1000 as generating_seconds,
    case when i.first_rendered_at >= i.submitted_at then {{ ms_between('i.submitted_at', 'i.first_rendered_at') }} end
        as first_render_ms,
    case
        when i.response_tokens > 1 and i.shown_at > i.first_rendered_at
            then (i.response_tokens - 1) * 1000 / {{ ms_between('i.first_rendered_at', 'i.shown_at') }}
    end as rendered_tokens_per_second,
    i.seconds_since_prompt,
    i.seconds_since_response,
    i.attempts - i.retries as steps,
    i.retries,
    i.tool_calls,
    i.is_loop,
    i.are_arguments_logged,
    i.duration_ms,
    case when silent.hides_status is not true then i.is_failed end as is_failed,
    i.is_status_logged,
    i.total_tokens,
    i.deployment,
    i.provider
from accepted as i
inner join {{ ref('int_feature_days') }} as logging
    on i.day = logging.day and i.feature is not distinct from logging.feature
left join {{ ref('int_silent_logs') }} as silent
    on i.last_call_day = silent.day and i.file_without_status = silent.source_file
left join prompt_distances as prompts
    on i.previous_prompt_hash = prompts.text_hash and i.prompt_hash = prompts.other_hash
left join kept_distances as kept
    on i.response_hash = kept.text_hash and i.kept_hash = kept.other_hash
