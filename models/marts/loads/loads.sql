with files as (
    select
        load_id,
        source_file,
        min(loaded_at) as loaded_at,
        min(format) as format,
        cast(sum(records) as bigint) as records,
        cast(sum(call_records) as bigint) as call_records,
        cast(sum(event_records) as bigint) as event_records,
        cast(sum(ignored_records) as bigint) as ignored_records,
        cast(sum(rejected_records) as bigint) as rejected_records,
        cast(sum(borrowed_times) as bigint) as borrowed_times
    from {{ source('store', 'files') }}
    group by load_id, source_file
),

calls as (
    select
        load_id,
        source_file,
        count(*) as first_seen
    from {{ ref('int_calls') }}
    group by load_id, source_file
),

events as (
    select
        load_id,
        source_file,
        count(*) as first_seen
    from {{ ref('int_events') }}
    group by load_id, source_file
)

select
    files.load_id,
    files.loaded_at,
    files.source_file,
    files.format,
    files.records,
    coalesce(calls.first_seen, 0) as calls,
    coalesce(events.first_seen, 0) as events,
    files.call_records + files.event_records - coalesce(calls.first_seen, 0) - coalesce(events.first_seen, 0)
        as duplicates,
    files.ignored_records as ignored,
    files.rejected_records as rejected,
    files.borrowed_times
from files
left join calls on files.load_id = calls.load_id and files.source_file = calls.source_file
left join events on files.load_id = events.load_id and files.source_file = events.source_file
