{{ config(key='logged_id', journal=['logged_id', 'call_id', 'request_id'], diff=true) }}

{% set logged_id = 'coalesce(response_id, request_id)' %}
{% set facts = {
    'prompt_tokens': 'prompt_tokens',
    'completion_tokens': 'case when is_unfinished is not true and not has_error then completion_tokens end',
    'response_hash': 'case when is_unfinished is not true and not has_error then response_hash end',
    'prompt_hash': 'prompt_hash',
    'user_id': 'user_id',
    'interaction_id': 'case when not is_interaction_from_trace then interaction_id end',
    'has_failed': 'cast(status_code >= 400 as integer)',
} %}

{% call changed_keys() %}
    select distinct {{ logged_id }} as scope_key from {{ ref('stg_call_records') }} where {{ is_new_record() }} and has_id
    union
    {{ expired_keys('call', 'id') }}
{% endcall %}

with repeated as (
    select
        {{ logged_id }} as logged_id,
        min(load_id) as first_load_id
    from {{ ref('stg_call_records') }}
    where has_id and {{ in_scope(logged_id) }}
    group by 1
    having count(*) > 1
),

records as (
    select
        {{ logged_id }} as logged_id,
        content_hash,
        min(request_id) as request_id,
        min(started_at) as started_at,
        {% for name, value in facts.items() %}
            min({{ value }}) as {{ name }},
        {% endfor %}
        max(latency_ms) as latency_ms
    from {{ ref('stg_call_records') }}
    where
        load_id >= (select min(repeated.first_load_id) from repeated)
        and {{ logged_id }} in (select repeated.logged_id from repeated)
    group by 1, 2
),

disputed as (
    select logged_id
    from records
    group by logged_id
    having
        {% for name in facts %}
            {{ 'or' if not loop.first }} min({{ name }}) <> max({{ name }})
        {% endfor %}
),

numbered as (
    select
        *,
        row_number() over (partition by logged_id order by started_at, content_hash) as position
    from records
    where logged_id in (select disputed.logged_id from disputed)
),

-- Each fact is compared with its latest known value among the earlier records.
compared as (
    select
        logged_id,
        content_hash,
        request_id,
        position,
        {% for name in facts %}
            {{ name }} <> max_by({{ name }}, case when {{ name }} is not null then position end) over earlier
                as is_new_{{ name }},
        {% endfor %}
        {{ ms_between('max(started_at) over earlier', 'started_at') }} as ms_later,
        coalesce(max(latency_ms) over earlier, 0) + coalesce(latency_ms, 0) as both_latencies_ms,
        regexp_extract(logged_id, '^((chatcmpl|cmpl|chat|resp|req|msg|gen)[-_])?[0-9]+$', 0) <> '' as is_counter
    from numbered
    window earlier as (partition by logged_id order by position rows between unbounded preceding and 1 preceding)
),

-- Two logs of one call can disagree on a fact or on the time, so it takes two signs to start another call.
judged as (
    select
        *,
        ({{ 'is_new_' ~ facts | join(' or is_new_') }})
        and (ms_later > 0 or is_new_user_id)
        and (
            cast(is_counter as integer)
            + cast(ms_later > 60000 + both_latencies_ms as integer)
            + cast(coalesce(is_new_prompt_tokens, false) as integer)
            + cast(coalesce(is_new_response_hash, false) as integer) >= 2
            or ((is_new_user_id or is_new_interaction_id) and ms_later > 60000 + both_latencies_ms)
            or (is_new_has_failed and ms_later > 1000 + both_latencies_ms)
        ) as is_first,
        is_counter or is_new_prompt_tokens or is_new_completion_tokens or coalesce(is_new_response_hash, false)
            as is_own_answer
    from compared
),

assigned as (
    select
        logged_id,
        content_hash,
        request_id,
        max_by(content_hash, case when is_first then position end) over so_far as first_hash,
        max_by(is_own_answer is false, case when is_first then position end) over so_far as is_replay
    from judged
    window so_far as (partition by logged_id order by position rows between unbounded preceding and current row)
)

select
    logged_id,
    content_hash,
    concat(logged_id, '#', left(first_hash, 12)) as call_id,
    request_id,
    is_replay
from assigned
where first_hash is not null
