{{ config(journal=['day', 'feature'], diff=true) }}

with logged as (
    select
        day,
        feature,
        bool_or(has_opportunity) as has_opportunity,
        bool_or(has_seen) as has_seen,
        bool_or(has_accept) as has_accept,
        bool_or(has_kept) as has_kept,
        bool_or(has_reject) as has_reject,
        bool_or(vote is not null) as has_vote,
        bool_or(has_disclosure) as has_disclosure
    from {{ ref('int_interactions') }}
    group by day, feature
),

followed_up as (
    select
        feature,
        min(day) as first_day
    from {{ ref('int_turns') }}
    where has_follow_up and {{ var('follow_up_accepts') }}
    group by feature
)

select
    logged.day,
    logged.feature,
    bool_or(logged.has_opportunity) over so_far as logs_opportunity,
    bool_or(logged.has_seen) over so_far as logs_seen,
    bool_or(logged.has_accept or coalesce(logged.day >= followed_up.first_day, false)) over so_far as logs_accept,
    bool_or(logged.has_kept) over so_far as logs_kept,
    bool_or(logged.has_reject) over so_far as logs_reject,
    bool_or(logged.has_vote) over so_far as logs_vote,
    bool_or(logged.has_disclosure) over so_far as logs_disclosure
from logged
left join followed_up on logged.feature is not distinct from followed_up.feature
window so_far as (partition by logged.feature order by logged.day)
