"""Reads the log's hourly counts from the draft."""

from datetime import date
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from llmtel.gaps.streams import NO_SOURCE, Log, Stream, Tally
from llmtel.settings import Settings
from llmtel.settings.source_paths import files_of

# The log reaches past its last call if events go on at half their usual number: then the calls are missing.
_ENDS = """
    with events as (
        select day, sum(records) as records, max(hour) as hour
        from internal.int_stream_hours where event is not null group by day
    )
    select
        first_day,
        hour(timezone(timezone, timezone('UTC', first_at))),
        greatest(
            (last_complete_day + 1, 0),
            (last_day, hour(timezone(timezone, timezone('UTC', last_at)))),
            (
                select max((day, hour)) from events
                where day > last_day and day <= last_event_day and 2 * records >= (
                    select median(records) from events where day between last_day - 14 and last_day
                )
            )
        )
    from internal.int_log_span, inputs.build
"""

# A late event also changes the day of its interaction. `days_late` leaves out the latest 1 in 200 events.
_TALLIES = """
    with counts as (
        select null as source, * from internal.int_stream_hours
        union all by name
        select * from internal.int_source_hours inner join file_sources using (source_file)
    ),
    within as (
        select *, (day - $first) * 24 + hour as at, day - $first as number from counts
        where day between $first and $last
    ),
    hours as (
        select source, feature, event, "at", sum(records) as records, coalesce(sum(answered), 0) as answered,
            bool_or(has_user) as has_user
        from within group by all
    ),
    models as (
        select source, feature, event, list((model, first, last)) as models
        from (select source, feature, event, model, min(number) as first, max(number) as last from within group by all)
        group by all
    ),
    lateness as (
        select source, feature, event, max(days_late) filter (later >= total / 200) as days_late
        from (
            select source, feature, event, days_late,
                sum(sum(records)) over (partition by source, feature, event order by days_late desc) as later,
                sum(sum(records)) over (partition by source, feature, event) as total
            from within group by source, feature, event, days_late
        )
        group by all
    )
    select
        hours.source, hours.feature, hours.event, list("at" order by "at") as hours,
        list(records::double order by "at") as records, list(answered::double order by "at") as answered,
        any_value(models) as models, coalesce(bool_or(has_user), false) as has_users,
        coalesce(any_value(days_late), 0) as days_late
    from hours
    inner join models on (hours.source, hours.feature, hours.event)
        is not distinct from (models.source, models.feature, models.event)
    inner join lateness on (hours.source, hours.feature, hours.event)
        is not distinct from (lateness.source, lateness.feature, lateness.event)
    group by all order by 1, 2, 3 nulls first
"""


def read_log(connection: duckdb.DuckDBPyConnection, settings: Settings, root: Path) -> Log | None:
    """None if the log is empty."""
    [(first_day, first_hour, end)] = connection.execute(_ENDS).fetchall()
    if first_day is None:
        return None
    hours = (end[0] - first_day).days * 24 + end[1]
    is_covered = np.zeros(max(-(-hours // 24), 1) * 24, bool)
    is_covered[first_hour:hours] = True
    last_day = date.fromordinal(first_day.toordinal() + len(is_covered) // 24 - 1)
    connection.register("file_sources", _file_sources(connection, settings, root))
    rows = connection.sql(_TALLIES, params={"first": first_day, "last": last_day}).to_arrow_table()
    connection.unregister("file_sources")
    tallies = [_tally({name: rows[name][at] for name in rows.column_names}) for at in range(len(rows))]
    return Log(first_day, is_covered.reshape(-1, 24), tallies)


def _tally(row: dict[str, Any]) -> Tally:
    source, feature, event = (row[name].as_py() for name in ("source", "feature", "event"))
    hours, records, answered = (row[name].values.to_numpy() for name in ("hours", "records", "answered"))
    models = {model[0].as_py(): (model[1].as_py(), model[2].as_py()) for model in row["models"]}
    stream = Stream(event is not None, source, feature, event)
    return Tally(stream, hours, records, answered, models, row["has_users"].as_py(), row["days_late"].as_py())


def _file_sources(connection: duckdb.DuckDBPyConnection, settings: Settings, root: Path) -> pa.Table:
    """A file belongs to the first source that covers it, as when it was read."""
    query = "select distinct source_file from internal.int_source_hours"
    names = [name for (name,) in connection.execute(query).fetchall()]
    sources = dict.fromkeys(names if settings.sources else (), NO_SOURCE)
    sources |= {name: it.path for it in reversed(settings.sources) for name in files_of(it.path, root, names)}
    return pa.table(
        {"source_file": pa.array(sources, pa.string()), "source": pa.array(sources.values(), pa.string())}
    )
