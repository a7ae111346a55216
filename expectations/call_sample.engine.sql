-- Up to 10,000 calls of the loads that are new in this build, or else of the last load that brought any.
-- They are picked by hash, so that the same calls give the same sample.
with sampled as (
    select
        model,
        status_code,
        prompt_tokens - cached_tokens as uncached_tokens,
        completion_tokens - reasoning_tokens as visible_tokens,
        latency_ms - ttft_ms as streaming_ms,
        case when completion_tokens > 0 and price_source is distinct from 'cache' then latency_ms end as latency_ms
    from internal.int_calls
    where
        is_answered
        and load_id >= least($checked_load_id + 1, (select max(loads.load_id) from main.loads where loads.calls > 0))
    order by md5(call_id)
    limit 10000
)

-- The window comes after the limit, because Spark moves all of a window's rows to one partition.
select
    model,
    case when bool_or(status_code is not null) over () then cast(status_code is null as integer) end as lacks_status,
    uncached_tokens,
    visible_tokens,
    streaming_ms,
    latency_ms
from sampled
