with sessions as (
    select * from {{ ref('int_session_days') }}
    where session_id is not null
),

arrivals as (
    select
        user_id,
        min(started_at) as started_at
    from sessions
    group by user_id
),

logging as (
    select bool_or(calls > 0) as do_calls_name_sessions from sessions
),

firsts as (
    select
        arrivals.user_id,
        min(sessions.session_id) as session_id
    from arrivals
    inner join sessions on arrivals.user_id = sessions.user_id and arrivals.started_at = sessions.started_at
    group by arrivals.user_id
)

select
    firsts.user_id,
    firsts.session_id,
    min(sessions.started_at) as started_at,
    min(sessions.day) as day,
    case when logging.do_calls_name_sessions then sum(sessions.calls) > 0 end as is_adopted
from firsts
inner join sessions on firsts.user_id = sessions.user_id and firsts.session_id = sessions.session_id
cross join logging
group by firsts.user_id, firsts.session_id, logging.do_calls_name_sessions
