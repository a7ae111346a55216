"""Warns when two sources seem to log the same calls with no id in common, so that each call counts twice.

For a sample of calls, it looks in the other files for a twin: a call with the same time, tokens and status.
Busy logs hold many twins by chance. The search is therefore repeated at a shifted time, where every twin is
chance, and only the excess over that count is evidence.
"""

from llmtel.engines import engine_of
from llmtel.progress import Progress, unwatched
from llmtel.warehouse.draft import Draft

_DAYS = 7
_SAMPLE = 300
_FEWEST_TWINS = 3
_SHARE = 0.3

_CALLS = """
select *, format || ' ' || known_by as kind from (
    select
        calls.call_id, calls.source_file, calls.api, calls.status_code, calls.latency_ms, files.format,
        calls.prompt_tokens, calls.completion_tokens, epoch_ms(calls.started_at) as at_ms,
        case
            when not calls.has_id then 'no id'
            when calls.call_id = calls.request_id then 'request id'
            else 'response id'
        end as known_by
    from internal.int_calls as calls
    join (
        select source_file, replace(min(format), ', events', '') as format from store.files group by source_file
    ) as files using (source_file)
    where calls.day in ({days}) and not calls.is_time_borrowed and not calls.is_shadow
) as comparable
"""

_PAIR = """
    select
        searches.kind, searches.other_kind, searches.call_id, searches.is_chance,
        least(searches.source_file, others.source_file) || chr(10)
        || greatest(searches.source_file, others.source_file) as files
    from searches
    cross join (values (-1), (0), (1)) as steps (step)
    join ({calls}) as others on floor(others.at_ms / {ms}) = floor(searches.{at} / {ms}) + steps.step
    where others.kind = searches.other_kind and abs(others.at_ms - searches.{at}) <= {ms}
        and others.source_file <> searches.source_file
        and coalesce(others.api = searches.api, true)
        and coalesce(others.status_code = searches.status_code, true)
"""

_TWINS = f"""
with kinds as (
    select kind, known_by, min(at_ms) as first_ms, max(at_ms) as last_ms from ({{calls}}) as calls group by all
),
candidates as (
    -- The shifted search moves towards the middle of the other log, so that it stays within its times.
    select calls.*, kinds.kind as other_kind, if(2 * at_ms < first_ms + last_ms, 1, -1) as direction,
        row_number() over (partition by calls.kind, kinds.kind order by md5(calls.call_id)) as place
    from ({{calls}}) as calls
    join kinds on calls.at_ms between kinds.first_ms - 2000 and kinds.last_ms + 2000
    -- Calls with different ids of the same kind are different calls, so such pairs are not compared.
    where not (calls.known_by = 'response id' and kinds.known_by = 'response id')
        and (calls.kind <> kinds.kind or calls.known_by = 'no id')
),
probes as (select * from candidates where place <= {_SAMPLE}),
searches as (
    select *, shift = 1 as is_chance,
        at_ms + shift * direction * 10000 as near_ms, at_ms + shift * direction * 90000 as wide_ms
    from probes cross join (values (0), (1)) as tries (shift)
),
pairs as (
    -- Equal token counts allow a wide window, since one log may time a call's start and the other its end.
    {{wide_pairs}}
        and others.prompt_tokens = searches.prompt_tokens
        and coalesce(others.completion_tokens, 0) = coalesce(searches.completion_tokens, 0)
    union all
    {{near_pairs}}
        and coalesce(others.prompt_tokens = searches.prompt_tokens, true)
        and coalesce(others.completion_tokens = searches.completion_tokens, true)
        and coalesce(abs(others.latency_ms - searches.latency_ms) <= 150 + 0.05 * others.latency_ms, true)
),
twins as (
    select
        kind,
        other_kind,
        count(distinct call_id) filter (where not is_chance) as found,
        count(distinct call_id) filter (where is_chance) as by_chance,
        min(files) filter (where not is_chance) as files
    from pairs
    group by kind, other_kind
)
select least(kind, other_kind), greatest(kind, other_kind), files, found, tried
from twins
join (select kind, other_kind, count(*) as tried from probes group by all) as sizes using (kind, other_kind)
where found - by_chance >= greatest({_FEWEST_TWINS}, {_SHARE} * (tried - by_chance), 3 * sqrt(by_chance))
order by found / tried, found, files
"""


def warn_of_overlaps(draft: Draft, progress: Progress = unwatched) -> list[str]:
    """Check the latest days that this run changed. It needs the tables of `build_facts`."""
    engine = engine_of(draft)
    days = list(engine.rows(f"select distinct day from changes.int_calls order by day desc limit {_DAYS}"))
    if not days:
        return []
    calls = _CALLS.format(days=", ".join(f"date '{day}'" for (day,) in days))
    wide_pairs = _PAIR.format(calls=calls, at="wide_ms", ms=30_000)
    near_pairs = _PAIR.format(calls=calls, at="near_ms", ms=2_000)
    rows = engine.rows(_TWINS.format(calls=calls, wide_pairs=wide_pairs, near_pairs=near_pairs))
    # Each pair is tried in both directions. The stronger result sorts last, so the dict keeps it.
    by_kinds = {(one, other): finding for one, other, *finding in rows}
    by_files = {files.partition("\n")[::2]: counts for files, *counts in by_kinds.values()}
    return [
        f"The sources of {one} and {other} seem to log the same calls: {found} of {tried} calls tried have a "
        "twin in the other. They share no id, so such calls count twice. Log the response id and the "
        "apim-request-id header in both, or load only one (`llmtel run --skip-load` sets a load aside)."
        for (one, other), (found, tried) in by_files.items()
    ]
