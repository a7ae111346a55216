"""The log as streams of hourly counts, and a gap in one of them.

Days are numbered from the log's first day and hours from its midnight, both in the workspace's time zone.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.float64]
Mask = NDArray[np.bool_]


NO_SOURCE = "\0"
"""The source of the files that belong to none, such as those named on the command line."""

HISTORY_DAYS = 28
"""How far back a stream's usual traffic is taken from."""


@dataclass(frozen=True)
class Stream:
    """Calls or events. A field that is None does not narrow them."""

    is_events: bool
    source: str | None = None
    feature: str | None = None
    event: str | None = None
    """A measure is an event type of its own, named `measure.NAME`."""

    def contains(self, other: "Stream") -> bool:
        return (
            self.is_events == other.is_events
            and self.source in (None, other.source)
            and self.feature in (None, other.feature)
            and self.event in (None, other.event)
        )


@dataclass(frozen=True, eq=False)
class Tally:
    """The counts of one feature's calls or of one of its event types, overall or in one source."""

    stream: Stream
    hours: NDArray[np.int64]
    """The hours that have records, in order."""
    records: Counts
    answered: Counts
    models: Mapping[str | None, tuple[int, int]] = field(default_factory=dict)
    """The first and last day of each model's calls."""
    has_users: bool = False
    days_late: int = 0
    """How many days after the start of their interaction these events can come."""

    def between(self, start: int, end: int) -> float:
        return float(self.records[slice(*np.searchsorted(self.hours, [start, end]))].sum())

    def before(self, day: int) -> float:
        return self.between((day - HISTORY_DAYS) * 24, day * 24)


@dataclass(frozen=True)
class Log:
    first_day: date
    is_covered: Mask
    """By day and hour: false before the log begins and after it ends."""
    tallies: Sequence[Tally]

    def day(self, number: int) -> date:
        return self.first_day + timedelta(number)

    def number(self, day: date) -> int:
        return (day - self.first_day).days

    @property
    def weekdays(self) -> NDArray[np.int64]:
        return (self.first_day.weekday() + np.arange(len(self.is_covered))) % 7

    def add_up(self, tallies: Iterable[Tally], *, only_answered: bool = False) -> Counts:
        """By day and hour."""
        total = np.zeros(self.is_covered.size)
        for tally in tallies:
            total[tally.hours] += tally.answered if only_answered else tally.records
        return total.reshape(-1, 24)


@dataclass(frozen=True)
class Gap:
    stream: Stream
    start: int
    end: int
    """The first hour after it."""
    expected: float
    seen: float
    is_ongoing: bool

    @property
    def days(self) -> range:
        return range(self.start // 24, (self.end - 1) // 24 + 1)


def surprise(seen: Counts, expected: Counts, burst: float) -> Counts:
    """Minus the log of the chance of so few records, if they come at random, `burst` at a time."""
    with np.errstate(divide="ignore", invalid="ignore"):
        deviance = expected - seen + np.where(seen > 0, seen * np.log(seen / expected), 0)
    return np.where(seen < expected, deviance / burst, 0)
