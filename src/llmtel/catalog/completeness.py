"""Whether the log covers a period's value, at any grain. It agrees with `is_complete` in `metrics_daily`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import duckdb

from llmtel.catalog.metric import Metric
from llmtel.settings.dimensions import UNNAMED
from llmtel.warehouse.query import Row, rows_if_built

INCOMPLETE_DAYS = "internal.int_incomplete_days"

Group = Mapping[str, Any]
"""The values of the columns that a row is split by."""


@dataclass(frozen=True)
class Span:
    timezone: str
    first_day: date | None
    last_day: date | None
    first_complete_day: date | None
    last_complete_day: date | None
    last_at: datetime | None

    @classmethod
    def read(cls, connection: duckdb.DuckDBPyConnection) -> "Span":
        query = f"select {', '.join(it.name for it in fields(cls))} from inputs.build, internal.int_log_span"
        return cls(*connection.execute(query).fetchall()[0])

    def local(self, moment: datetime) -> datetime:
        return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(self.timezone))


def is_within(stream: str, streams: Iterable[str]) -> bool:
    """Streams nest by their dotted names, so a gap in `calls.users` is one in `calls`. In SQL: `is_within_stream`."""
    return f"{stream}.".startswith(tuple(f"{outer}." for outer in streams))


def read_incomplete_days(connection: duckdb.DuckDBPyConnection) -> list[Row]:
    return rows_if_built(connection, f"from {INCOMPLETE_DAYS}")


def with_lineage(connection: duckdb.DuckDBPyConnection, metric: Metric) -> Metric:
    """A metric on a team's model rests on the calls, and on all events if the model reads any."""
    query = "select 'custom.' || name as name from inputs.team_models where reads_events"
    if metric.is_built_in or {"name": metric.table} not in rows_if_built(connection, query):
        return metric
    return replace(metric, streams=[*metric.streams, "events"], joins_streams=metric.kind == "ratio")


class Coverage:
    """The span of the log, and the gaps in the streams that one metric rests on."""

    def __init__(self, span: Span, incomplete_days: list[Row], metric: Metric, name: str) -> None:
        self._span, self._metric = span, metric
        member = name.removeprefix(metric.name)
        streams = [stream + member for stream in metric.streams]
        # By day, and then by feature and model, where None stands for any: the hours that lack records.
        self._hours: defaultdict[date, dict[tuple[str | None, str | None], set[int]]] = defaultdict(dict)
        # The hours of the first day that the log starts too late for.
        self._early_hours = range(0)
        for row in incomplete_days:
            hours = range(row["first_hour"], row["last_hour"] + 1)
            if row["gap_stream"] is None:
                if row["gap_day"] == span.first_day and not hours.start:
                    self._early_hours = hours
            elif is_within(row["gap_stream"], streams):
                for key in ((f, m) for f in (row["gap_feature"], None) for m in (row["gap_model"], None)):
                    self._hours[row["gap_day"]].setdefault(key, set()).update(hours)

    def gap_days(self, group: Group) -> Iterator[date]:
        return (day for day, keys in self._hours.items() if _key(group) in keys)

    def covers_days(self, start: date, end: date, group: Group) -> bool:
        """The metric's window and its cohort's horizon count too."""
        span = self._span
        since = min(start, end - timedelta(self._metric.window_days - 1))
        if not span.first_complete_day or not span.last_complete_day:
            return False
        days = (since + timedelta(n) for n in range((end - since).days + 1 + self._metric.horizon_days))
        has_gap = any(_key(group) in self._hours.get(day, ()) for day in days)
        return span.first_complete_day <= since and end <= span.last_complete_day and not has_gap

    def covers_hour(self, start: datetime, group: Group) -> bool:
        span, local = self._span, self._span.local(start)
        day = local.date()
        if not (span.first_day and span.last_complete_day and span.last_at) or day < span.first_day:
            return False
        is_over = day <= span.last_complete_day or start + timedelta(hours=1) <= span.last_at
        has_gap = local.hour in self._hours.get(day, {}).get(_key(group), ())
        return is_over and not has_gap and not (day == span.first_day and local.hour in self._early_hours)


def _key(group: Group) -> tuple[str | None, str | None]:
    """A gap names features and models. Any other segment may hold its records."""
    feature, model = (group[name] or UNNAMED if name in group else None for name in ("feature", "model"))
    return feature, model
