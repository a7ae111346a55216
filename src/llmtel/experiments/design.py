"""An experiment's design: which units are in which arm, and which rows of sums count for each arm."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from llmtel.experiments.plans import Plan
from llmtel.experiments.readout import Pairs
from llmtel.experiments.sums import NEVER, Labels, Mask, Records, Rows, day_numbers
from llmtel.settings.dimensions import UNNAMED
from llmtel.stats import Sample
from llmtel.stats.contrast import Floats, Ints

_EPOCH = date(1970, 1, 1)
_MAX_CACHED_ROWS = 10_000_000


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def day_of(number: int) -> date:
    return _EPOCH + timedelta(days=int(number))


@dataclass(frozen=True)
class Cut:
    """A part of an experiment's data."""

    through: int  # the last day that counts
    member: str = ""
    segment: tuple[int, str] | None = None  # the dimension's place in the settings, and its value
    ages: range | None = None  # only these days since exposure,
    observed_for: int = 0  # of the units that were exposed at least this many days before `through`
    skipped: frozenset[int] = frozenset()  # days that do not count
    without: frozenset[int] = frozenset()  # units that do not count, by their place in the design


class Arm:
    """Adds rows up per unit. `slot` gives each row's unit as an index below `size`, or -1 to leave it out.

    `units` has each of those units' place in the design.
    """

    def __init__(self, units: Ints, slot: Ints, is_before: Mask):
        self.units, self.size, self.slot = units, len(units), slot
        self._after = np.flatnonzero((slot >= 0) & ~is_before)
        self._before = np.flatnonzero((slot >= 0) & is_before)
        self._slots_after, self._slots_before = slot[self._after], slot[self._before]
        self.has_rows = len(self._after) > 0
        self.units_with_past = len(np.unique(self._slots_before))

    def sum(self, column: Floats) -> Floats:
        """Per unit, with 0 for one that did nothing."""
        return np.bincount(self._slots_after, column[self._after], self.size).astype(float, copy=False)

    def sum_before(self, column: Floats) -> Floats:
        return np.bincount(self._slots_before, column[self._before], self.size).astype(float, copy=False)


class Design(ABC):
    """An experiment as it stood at the end of `plan.as_of`."""

    control: str
    units: dict[str, int]  # per arm
    first_day: int | None
    strata: Ints | None = None  # each unit's, where there is a ramp

    def __init__(self, plan: Plan, records: Records, unit_ids: pa.Array):
        self.plan, self.sums, self.unit_ids = plan, records.sums, unit_ids
        self.through = day_number(plan.as_of)
        self._unit_of: dict[Rows, Ints] = {}
        self._arms: dict[tuple[Rows, str, Cut], tuple[Arm, Arm]] = {}
        self.last_samples: dict[tuple[str, tuple[Arm, Arm]], tuple[list[Sample], int]] = {}

    @property
    def variants(self) -> list[str]:
        return [arm for arm in self.units if arm != self.control]

    @property
    def elapsed_days(self) -> int:
        """The whole days since its first record, with traffic or without."""
        if self.first_day is None or self.plan.last_whole_day is None:
            return 0
        return max(day_number(self.plan.last_whole_day) - self.first_day + 1, 0)

    def unit_of(self, rows: Rows) -> Ints:
        if rows not in self._unit_of:
            self._unit_of[rows] = (
                pc.index_in(rows.unit_ids, value_set=self.unit_ids).to_numpy().astype(np.intp)
            )
        return self._unit_of[rows]

    def arms(self, rows: Rows, variant: str, cut: Cut) -> tuple[Arm, Arm]:
        """The control and the variant."""
        key = rows, variant, cut
        if key not in self._arms:
            if len(self._arms) * len(rows) > _MAX_CACHED_ROWS:
                self._arms.clear()
            counts = rows.member.equal(cut.member) & ((rows.day <= cut.through) | (rows.day == NEVER))
            if cut.skipped:
                counts &= ~np.isin(rows.day, list(cut.skipped))
            if cut.segment:
                counts &= rows.segments[cut.segment[0]].equal(cut.segment[1])
            self._arms[key] = self._split(rows, variant, cut, counts)
        return self._arms[key]

    @abstractmethod
    def _split(self, rows: Rows, variant: str, cut: Cut, counts: Mask) -> tuple[Arm, Arm]: ...

    def _arm(self, rows: Rows, members: Mask, counts: Mask, cut: Cut) -> Arm:
        members[list(cut.without)] = False
        place = np.where(members, np.cumsum(members) - 1, -1)
        return Arm(
            np.flatnonzero(members), np.where(counts, place[self.unit_of(rows)], -1), rows.day == NEVER
        )


class SplitDesign(Design):
    """Each unit is in one arm: A/B, launch and dark tests."""

    def __init__(self, plan: Plan, records: Records):
        exposures = self._exposures = records.exposures
        super().__init__(plan, records, exposures["unit_id"].combine_chunks())
        self.variant, self._mixed_day = Labels.of(exposures["variant"]), day_numbers(exposures["mixed_day"])
        self.exposure_day = day_numbers(exposures["day"])
        self.control = plan.baseline or plan.settings.control or "control"
        ramp, weights = plan.settings.ramp, plan.settings.weights
        self.splits = ([weights] if weights else []) + [phase.weights for phase in ramp]
        # A split seldom changes at midnight, so the day on which it does is a stratum of its own.
        # Stratum 2k has the units of split k, and stratum 2k - 1 those of the day on which it began.
        changes = [day_number(phase.start) for phase in (ramp if weights else ramp[1:])]
        self.stratum_starts = [day for change in changes for day in (change, change + 1)]
        if changes:
            self.strata = np.searchsorted(self.stratum_starts, self.exposure_day, side="right")
        self.is_from_calls = len(exposures) > 0 and exposures["source"][0].as_py() == "call"
        self.mixed_units = int(
            ((self._mixed_day <= self.through) & (self.exposure_day <= self.through)).sum()
        )
        seen = self.variant.among(self.members(self.through))
        # An arm whose units were all seen in two arms is listed too, so that it gets the verdict `invalid`.
        entered = self.variant.among(self.exposure_day <= self.through)
        units = dict.fromkeys([*(arm for split in self.splits for arm in split), *entered], 0) | seen
        self.units = dict(sorted(units.items(), key=lambda arm: (arm[0] != self.control, arm[0])))
        days = self.exposure_day[self.exposure_day <= self.through]
        self.first_day = int(days.min()) if len(days) else None

    def by_stratum(self) -> Iterator[tuple[int, Mask]]:
        """Each stratum's number and its members. Without a ramp there is one."""
        members = self.members(self.through)
        if self.strata is None:
            yield 0, members
        else:
            yield from ((int(n), members & (self.strata == n)) for n in np.unique(self.strata[members]))

    def members(self, through: int) -> Mask:
        """The units exposed by that day, and by then seen in one arm only."""
        return (self.exposure_day <= through) & (self._mixed_day > through)

    @cached_property
    def control_has_calls(self) -> bool:
        calls = self.sums.get("calls")
        if calls is None:
            return False
        in_control = self.members(self.through) & self.variant.equal(self.control)
        return bool((in_control[self.unit_of(calls)] & (calls.day <= self.through)).any())

    @cached_property
    def _traits(self) -> dict[int, Labels]:
        """The segments that belong to the unit: tags of its exposure that no later record contradicts."""
        traits = {}
        for place, dimension in enumerate(self.plan.settings.segments):
            if dimension.startswith("tags."):
                tag = pc.map_lookup(self._exposures["tags"], dimension.removeprefix("tags."), "first")
                trait = Labels.of(tag, UNNAMED)
                if all(self._agrees(trait, rows, rows.segments[place]) for rows in self.sums.values()):
                    traits[place] = trait
        return traits

    def _agrees(self, trait: Labels, rows: Rows, segment: Labels) -> bool:
        code_of = {name: code for code, name in enumerate(trait.names)}
        as_trait = np.array([code_of.get(name, -1) for name in segment.names])[segment.codes]
        return bool(((as_trait == trait.codes[self.unit_of(rows)]) | (rows.day > self.through)).all())

    def _split(self, rows: Rows, variant: str, cut: Cut, counts: Mask) -> tuple[Arm, Arm]:
        members = self.members(cut.through)
        if cut.segment and cut.segment[0] in self._traits:
            members &= self._traits[cut.segment[0]].equal(cut.segment[1])
        if cut.ages is not None:
            members &= self.exposure_day + cut.observed_for <= cut.through
            age = rows.day - self.exposure_day[self.unit_of(rows)]
            counts = counts & (age >= cut.ages.start) & (age < cut.ages.stop)
        return (
            self._arm(rows, members & self.variant.equal(self.control), counts, cut),
            self._arm(rows, members & self.variant.equal(variant), counts, cut),
        )


class PairedDesign(Design):
    """Each unit is in both arms: shadow tests."""

    def __init__(self, plan: Plan, records: Records):
        pairs = records.sums.get("pairs")
        unit_ids = pairs.unit_ids.unique().sort() if pairs else pa.array([], pa.string())
        super().__init__(plan, records, unit_ids)
        self.units, self.first_day, self.pairs = {}, None, {}
        in_test = pairs.day <= self.through if pairs else np.zeros(0, dtype=bool)
        variants = list(pairs.variant.among(in_test)) if pairs else []
        live = plan.live_variant or plan.settings.control or "control"
        self.live = "live" if live in variants else live
        self.control = plan.baseline if plan.baseline in variants else self.live
        if not pairs or not variants:
            return
        self.first_day = int(pairs.day[in_test].min())
        is_paired = in_test & (pairs.numbers("pairs__twin_missing") < pairs.numbers("pairs__interactions"))
        if self.control == self.live:
            self.units[self.live] = len(np.unique(self.unit_of(pairs)[is_paired]))
        for variant in variants:
            own = pairs.variant.equal(variant)
            self.units[variant] = len(np.unique(self.unit_of(pairs)[is_paired & own]))
            fields = [field for field in Pairs.__annotations__ if field != "variant"]
            counts = {field: int(pairs.numbers(f"pairs__{field}")[in_test & own].sum()) for field in fields}
            self.pairs[variant] = Pairs(variant=variant, **counts)

    def counts(self, variant: str, part: str, skipped: Collection[int] = ()) -> Floats:
        """Per unit, one of the counts of how the variant's pairs turned out."""
        pairs = self.sums["pairs"]
        rows = pairs.variant.equal(variant) & (pairs.day <= self.through) & ~np.isin(pairs.day, list(skipped))
        numbers = pairs.numbers(f"pairs__{part}")[rows]
        return np.bincount(self.unit_of(pairs)[rows], numbers, len(self.unit_ids)).astype(float)

    def _split(self, rows: Rows, variant: str, cut: Cut, counts: Mask) -> tuple[Arm, Arm]:
        own, everyone = rows.variant.equal(variant), np.ones(len(self.unit_ids), dtype=bool)
        if self.control == self.live:
            control = own & rows.is_live
        else:
            control = rows.variant.equal(self.control) & ~rows.is_live
            counts = counts & np.isin(self._unit_days(rows), self._shared_unit_days(variant))
        return (
            self._arm(rows, everyone, counts & control, cut),
            self._arm(rows, everyone, counts & own & ~rows.is_live, cut),
        )

    def _unit_days(self, rows: Rows) -> Ints:
        return rows.day * len(self.unit_ids) + self.unit_of(rows)

    def _shared_unit_days(self, variant: str) -> Ints:
        """Where two shadow variants have equally many pairs, which are then taken for the same prompts."""
        pairs = self.sums["pairs"]
        unit_days, place = np.unique(self._unit_days(pairs), return_inverse=True)
        sign = pairs.variant.equal(variant).astype(float) - pairs.variant.equal(self.control)
        return np.asarray(unit_days[np.bincount(place, sign * pairs.numbers("pairs__interactions")) == 0])
