"""Which days of an experiment had real traffic, and on which a metric's logs are whole."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from functools import cached_property

import numpy as np

from llmtel.catalog.completeness import is_within
from llmtel.experiments.activity import Activity
from llmtel.experiments.design import Cut, Design, SplitDesign, day_number, day_of
from llmtel.experiments.metrics import PRODUCT_TABLES, Catalog, Metric
from llmtel.experiments.sums import distinct
from llmtel.settings.dimensions import UNNAMED
from llmtel.stats.contrast import Floats, Ints

# A day with less than this share of the usual traffic adds nothing to the experiment's length.
QUIET_SHARE = 0.1
# An event has stopped coming once this many units should have had one, and none has.
_SURELY_STOPPED = 20
_MAX_SPANS = 4


class Timeline:
    def __init__(self, design: Design, catalog: Catalog, activity: Activity | None):
        self._design, self._catalog, self._activity = design, catalog, activity
        self._aims = {name: metric for name in design.plan.aims if (metric := catalog.find(name))}
        self._left_out: dict[tuple[Metric, str], frozenset[int]] = {}

    def cut(self, metric: Metric, member: str = "") -> Cut:
        """All of a metric's data that may be read. No unit enters after the last day whose logs are whole."""
        design, skipped = self._design, self.left_out(metric, member)
        through = min(design.through, day_number(design.plan.last_day or date.max))
        if through not in skipped:
            return Cut(design.through, member, skipped=skipped)
        while through in skipped:
            through -= 1
        return Cut(through, member, skipped=skipped)

    def left_out(self, metric: Metric, member: str = "") -> frozenset[int]:
        """The days on which a stream that the metric rests on is incomplete."""
        if (metric, member) not in self._left_out:
            suffix = f".{member}" if member and self._catalog.entries[metric.name].is_family else ""
            streams = [stream + suffix for stream in self._catalog.streams.get(metric.name, ())]
            gaps = self.gap_days(streams)
            self._left_out[metric, member] = gaps | self._after_last_event(metric, streams, gaps)
        return self._left_out[metric, member]

    def gap_days(self, streams: list[str]) -> frozenset[int]:
        return frozenset().union(*(days for stream, days in self._gaps.items() if is_within(stream, streams)))

    @cached_property
    def _gaps(self) -> dict[str, set[int]]:
        """The days of each stream's gaps in the experiment's features."""
        plan, pairs = self._design.plan, self._design.sums.get("pairs")
        with_calls = with_events = frozenset[str | None](pairs.member.names if pairs else ())
        if self._activity:
            with_calls, with_events = self._activity.features_with_calls, self._activity.features
        calls, events = (
            {plan.settings.feature, *(it or UNNAMED for it in own)} for own in (with_calls, with_events)
        )
        days = defaultdict(set)
        for gap in plan.gaps:
            if gap.day <= plan.as_of and gap.feature in (
                calls if is_within(gap.stream, ["calls"]) else events
            ):
                days[gap.stream].add(day_number(gap.day))
        return days

    def _after_last_event(self, metric: Metric, streams: list[str], gaps: frozenset[int]) -> frozenset[int]:
        """The last days, if the metric's events have ceased in every arm while interactions go on.

        The search for gaps needs some days of history, and it cannot know that an event is due only later.
        """
        design, rows = self._design, self._design.sums.get(metric.table)
        is_of_events = metric.table == "interactions" and not {*streams} <= {"calls", "unmatched"}
        if (
            rows is None
            or not is_of_events
            or metric.form == "quantile"
            or not isinstance(design, SplitDesign)
        ):
            return frozenset()
        column = metric.column("sum" if metric.form == "total" else "numerator")
        counts = rows.has(column) & (rows.day <= design.through) & ~np.isin(rows.day, list(gaps))
        if metric.form == "ratio":
            counts &= rows.numbers(metric.column("denominator")) > 0
        days, event_days = rows.day[counts], rows.day[counts & (rows.numbers(column) != 0)]
        later = days[days > event_days.max(initial=0)]
        if not len(event_days) or len(later) * len(event_days) / (len(days) - len(later)) < _SURELY_STOPPED:
            return frozenset()
        return frozenset(range(int(event_days.max()) + 1, int(later.max()) + 1))

    @cached_property
    def incomplete_days(self) -> frozenset[int]:
        """Those that any declared goal, guardrail or ceiling leaves out."""
        return frozenset().union(
            *(self.left_out(it, name.partition(".")[2]) for name, it in self._aims.items())
        )

    @cached_property
    def busy_days(self) -> Ints:
        """The days with real traffic. The log's last day is among them even if it is not over."""
        design = self._design
        unit_days = distinct(np.concatenate([np.zeros(0, np.intp), *map(self.unit_days, self._tables())]))
        return busy_days(*np.divmod(unit_days, max(len(design.unit_ids), 1)))

    @cached_property
    def days(self) -> int:
        """What counts towards `min_days`."""
        last = self._design.plan.last_whole_day
        return len(
            {day for day in self.busy_days.tolist() if last and day <= day_number(last)}
            - self.incomplete_days
        )

    @property
    def first_day(self) -> int | None:
        """The first day with real traffic, or else with any record."""
        return int(self.busy_days[0]) if len(self.busy_days) else self._design.first_day

    def unit_days(self, table: str) -> Ints:
        """Each row's day and unit as one number, for the rows that count."""
        design, rows = self._design, self._design.sums[table]
        unit = design.unit_of(rows)
        counts = rows.day <= design.through
        if isinstance(design, SplitDesign):
            counts &= design.members(design.through)[unit]
        return np.asarray((rows.day * len(design.unit_ids) + unit)[counts])

    def _tables(self) -> list[str]:
        """Where a goal or guardrail needs calls, measures cannot stand in for them. Exposures never can."""
        if "pairs" in self._design.sums:
            return ["pairs"]
        needs_calls = any(it.table not in PRODUCT_TABLES for it in self._aims.values())
        tables = ("calls",) if needs_calls and "calls" in self._design.sums else ("calls", *PRODUCT_TABLES)
        return [table for table in tables if table in self._design.sums]


def busy_days(day: Ints, unit: Ints) -> Ints:
    """Of the days on which these units were active, each pair given once, those with real traffic."""
    if not len(day):
        return day
    days, place, active = np.unique(day, return_inverse=True, return_counts=True)
    # Each unit spreads one vote over its days, so a few testers weigh little however long they go on.
    votes = np.bincount(place, 1 / np.bincount(unit)[unit]).astype(float)
    start = int(np.argmax(votes >= QUIET_SHARE * _level(votes, 0.5)))
    # From then on the lower quartile is the measure, or one rush at the start would dwarf all later days.
    days, active = days[start:], active[start:]
    return np.asarray(days[active >= QUIET_SHARE * _level(active.astype(float), 0.25)])


def _level(traffic: Floats, share: float) -> float:
    """This share of all traffic falls on days that have no more than the result."""
    ordered = np.sort(traffic)
    return float(ordered[np.searchsorted(np.cumsum(ordered), share * ordered.sum())])


def days_text(days: Collection[int]) -> str:
    """Runs of days as ranges, and only the first few of many."""
    starts, ends = (sorted(day for day in days if day + step not in days) for step in (-1, 1))
    spans = [
        f"{day_of(a)} to {day_of(b)}" if a < b else f"{day_of(a)}" for a, b in zip(starts, ends, strict=True)
    ]
    rest = (
        [f"{len(spans) - _MAX_SPANS} more stretches up to {day_of(ends[-1])}"]
        if len(spans) > _MAX_SPANS + 1
        else []
    )
    return ", ".join(spans[:_MAX_SPANS] + rest if rest else spans)
