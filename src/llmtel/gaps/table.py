"""The table `data_gaps`."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa

from llmtel.figures import figure
from llmtel.gaps.reach import missing_parts
from llmtel.gaps.search import Parts
from llmtel.gaps.streams import Gap, Log, Stream
from llmtel.settings.dimensions import UNNAMED
from llmtel.settings.source_paths import without_credentials
from llmtel.warehouse.tables import write_rows

_COLUMNS = {
    "kind": (pa.string(), "source, calls or events."),
    "source": (pa.string(), "The source's path, for the kind source."),
    "feature": (pa.string(), "The feature, or (none) for records that name none. NULL for all features."),
    "event": (pa.string(), "The event type, or measure.NAME. NULL for calls, and for all events."),
    "first_day": (pa.date32(), "The first day that lacks records."),
    "last_day": (pa.date32(), "The last such day so far."),
    "start_at": (pa.timestamp("us"), "The start of its first hour, UTC."),
    "end_at": (pa.timestamp("us"), "The end of its last hour so far, UTC."),
    "expected": (pa.int64(), "How many records the stream's history and the other streams imply."),
    "seen": (pa.int64(), "How many there are."),
    "is_ongoing": (pa.bool_(), "Whether it lasts to the end of the log."),
    "is_explained": (pa.bool_(), "Whether a wider gap in this table accounts for it. Only the others alert."),
    "message": (pa.string(), "What is missing and since when, in a sentence."),
}


def gap_rows(gaps: Sequence[Gap], log: Log, parts: Parts, timezone: str) -> list[dict[str, Any]]:
    def moment(hour: int) -> datetime:
        return datetime.combine(log.first_day, time(), ZoneInfo(timezone)) + timedelta(hours=hour)

    rows = []
    for gap, is_explained in _explained(gaps, parts):
        stream, start, end = gap.stream, moment(gap.start), moment(gap.end)
        rows.append(
            {
                "kind": "source" if stream.source else "events" if stream.is_events else "calls",
                "source": stream.source and without_credentials(stream.source),
                "feature": stream.feature,
                "event": stream.event,
                "first_day": log.day(gap.days[0]),
                "last_day": log.day(gap.days[-1]),
                "start_at": start.astimezone(UTC).replace(tzinfo=None),
                "end_at": end.astimezone(UTC).replace(tzinfo=None),
                "expected": round(gap.expected),
                "seen": round(gap.seen),
                "is_ongoing": gap.is_ongoing,
                "is_explained": is_explained,
                "message": _sentence(gap, start, end),
            }
        )
    return sorted(rows, key=lambda row: (row["start_at"], row["message"]))


def write_gaps(connection: duckdb.DuckDBPyConnection, rows: Sequence[dict[str, Any]]) -> None:
    description = "One row per stretch in which a source, calls or an event type is missing from the logs."
    write_rows(connection, "main.data_gaps", description, _COLUMNS, rows)


def _explained(gaps: Sequence[Gap], parts: Parts) -> list[tuple[Gap, bool]]:
    """A gap is explained by those at the same time that reach further: sources first, then wider streams."""
    reaches = {
        gap: {(tally.stream.feature, tally.stream.event) for tally in missing_parts(gap, parts)}
        for gap in gaps
    }

    def rank(gap: Gap) -> tuple[bool, bool, int, int]:
        return not gap.stream.source, gap.stream.is_events, -len(reaches[gap]), len(parts[gap.stream])

    causes: list[Gap] = []
    found = []
    for gap in sorted(gaps, key=rank):
        wider = [
            cause
            for cause in causes
            if cause.days.start <= gap.days.start and gap.days.stop <= cause.days.stop
            if not gap.stream.source or gap.stream.source == cause.stream.source
        ]
        reached = {part for cause in wider for part in reaches[cause]}
        is_explained = bool(wider) and (
            bool(gap.stream.source)
            or all({(feature, event), (None, event)} & reached for feature, event in reaches[gap])
        )
        causes += [] if is_explained else [gap]
        found.append((gap, is_explained))
    return found


def _sentence(gap: Gap, start: datetime, end: datetime) -> str:
    since = f"{start:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    until = f"{end:%Y-%m-%d %H:%M}" if end.hour else f"{end - timedelta(1):%Y-%m-%d}"
    when = (
        f"since {since}"
        if gap.is_ongoing
        else f"on {since}"
        if since == until
        else f"from {since} to {until}"
    )
    zone = f" ({start.tzinfo})" if ":" in when else ""
    counts = f"{figure(round(gap.seen))} of about {figure(float(f'{gap.expected:.2g}'))} expected"
    return (
        f"{_subject(gap.stream)} {'have been' if gap.is_ongoing else 'are'} missing {when}{zone}: {counts}."
    )


def _subject(stream: Stream) -> str:
    what = (
        f"The '{stream.event}' events" if stream.event else "The events" if stream.is_events else "The calls"
    )
    if stream.source:
        return f"{what} of the source '{without_credentials(stream.source)}'"
    if stream.feature == UNNAMED:
        return f"{what} that name no feature"
    return f"{what} of '{stream.feature}'" if stream.feature else f"{what} of all features"
