"""From a gap to what it leaves incomplete: the days of each stream, feature and model. See `inputs.gap_days`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from llmtel.gaps.search import Parts
from llmtel.gaps.silences import days_of, names, takes_most
from llmtel.gaps.streams import HISTORY_DAYS, Gap, Log, Mask, Stream, Tally
from llmtel.settings import Settings
from llmtel.settings.dimensions import UNNAMED


@dataclass(frozen=True)
class GapDay:
    day: date
    stream: str
    feature: str
    model: str
    first_hour: int
    last_hour: int


@dataclass(frozen=True)
class QuietDay:
    day: date
    stream: str
    feature: str


def missing_parts(gap: Gap, parts: Parts) -> list[Tally]:
    """The tallies that fell with the stream. A feature's events may have been lost along with its calls."""
    own = parts[gap.stream]
    usual = sum(tally.before(gap.days.start + 1) for tally in own)
    kept = max(0.3, 2 * gap.seen / max(gap.expected, 1))

    def has_fallen(tally: Tally) -> bool:
        due = gap.expected * tally.before(gap.days.start + 1) / max(usual, 1)
        return due > 0 and tally.between(gap.start, gap.end) <= kept * due

    fallen = own if len(own) == 1 else list(filter(has_fallen, own))
    if gap.stream.is_events:
        return fallen
    streams = [Stream(True, feature=name) for name in {tally.stream.feature for tally in fallen} if name]
    return [*fallen, *(tally for one in streams for tally in parts.get(one, ()) if has_fallen(tally))]


def gap_days(gap: Gap, log: Log, parts: Parts, settings: Settings) -> Iterator[GapDay]:
    fallen = missing_parts(gap, parts)
    for tally in fallen:
        for merged in _merged(tally, gap, parts):
            feature = merged.stream.feature or UNNAMED
            cells = {
                (stream, feature, model)
                for stream in _stream_names(merged, settings)
                for model in _models(tally, feature, gap, parts)
            }
            # Here an event has its interaction's feature, but in the table `events` it may have none.
            if merged.stream.is_events:
                cells.add((f"events.{merged.stream.event}", UNNAMED, UNNAMED))
            # Events that lose their calls may also lose their feature.
            if not merged.stream.is_events and Stream(True, feature=feature) in parts:
                cells.add(("unmatched", UNNAMED, UNNAMED))
            for day in range(gap.days.start - merged.days_late, gap.days.stop):
                # The hours on either side may lack a few minutes. An event's stage is known or not by the day.
                first, last = (
                    (0, 23) if merged.stream.is_events else (gap.start - 1 - day * 24, gap.end - day * 24)
                )
                last = 23 if gap.is_ongoing else last
                yield from (GapDay(log.day(day), *cell, max(first, 0), min(last, 23)) for cell in cells)


def _merged(tally: Tally, gap: Gap, parts: Parts) -> list[Tally]:
    """The tallies of `calls` or `events` that it feeds. A record with no feature may get one from another."""
    own = tally.stream
    if not own.source:
        return [tally]
    alike = [it for it in parts[gap.stream] if it.stream.event == own.event]
    start = gap.days.start + 1
    is_unnamed = own.feature is None and 2 * tally.before(start) > sum(it.before(start) for it in alike)
    feature = None if is_unnamed else own.feature or UNNAMED
    return [it for it in parts.get(Stream(own.is_events, None, feature, own.event), ()) if it.before(start)]


def _models(tally: Tally, feature: str, gap: Gap, parts: Parts) -> set[str]:
    """Those of the feature's models that the tally names, or all of them if it names none."""

    def recent(tallies: Sequence[Tally]) -> set[str]:
        return {
            model
            for it in tallies
            for model, (first, last) in it.models.items()
            if model and first < gap.days.stop and last >= gap.days.start - HISTORY_DAYS
        }

    used = recent(parts.get(Stream(False, feature=feature), ()))
    named = recent([tally]) & used
    return (named | (used & {UNNAMED}) if named else used) or {UNNAMED}


def _stream_names(tally: Tally, settings: Settings) -> list[str]:
    """The names by which metrics know it. docs/dbt.md lists them."""
    event = tally.stream.event
    if event is None:
        return ["calls.users" if tally.has_users else "calls"]
    groups = {
        "seen": event in ("first_token_rendered", "response_shown"),
        "accepts": event in ("accepted", *settings.accept_events),
        "votes": event in ("thumbs_up", "thumbs_down"),
        "visits": tally.has_users,
    }
    return [f"events.{event}", *(name for name, is_in in groups.items() if is_in)]


def quiet_days(log: Log, settings: Settings) -> Iterator[QuietDay]:
    """The days on which a feature is declared to send none of a stream's events. Their absence says nothing."""
    quiet: dict[tuple[str, str], Mask] = {}
    silences = settings.silences()
    for tally in (it for it in log.tallies if it.stream.is_events and not it.stream.source and silences):
        days = np.zeros(len(log.is_covered), bool)
        for silence in silences:
            if silence.event and names(silence, tally.stream):
                days |= days_of(silence, log)
            elif silence.source and takes_most(silence, tally.stream, [tally], log):
                days |= days_of(silence, log) & ~log.add_up([tally]).any(axis=1)
        for stream in _stream_names(tally, settings):
            key = stream, tally.stream.feature or UNNAMED
            quiet[key] = quiet.get(key, days) & days
    for key, days in quiet.items():
        yield from (QuietDay(log.day(int(day)), *key) for day in np.flatnonzero(days))
