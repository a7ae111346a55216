"""Works out a readout from an experiment's records: its results, and their trends over time."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import duckdb
import numpy as np

from llmtel import stats
from llmtel.experiments.comparison import MIN_UNITS, Comparison, compare, unit_sums
from llmtel.experiments.design import Cut, Design, PairedDesign, SplitDesign, day_number, day_of
from llmtel.experiments.health import Health, check_health
from llmtel.experiments.inference import DecisionRule, adjust_for_many_tests
from llmtel.experiments.metrics import PRODUCT_TABLES, UNANSWERED, Catalog, Metric
from llmtel.experiments.plans import Plan
from llmtel.experiments.readout import Point, Readout, Result, Role
from llmtel.experiments.sums import NO_SEGMENT, Mask, read_records
from llmtel.experiments.verdicts import Case, decide

_UNANSWERED_MARGIN = 0.01
_MAX_SEGMENTS = 20
# More arms than this mean that something else, such as a user id, was logged as the variant.
_MAX_VARIANTS = 50
_ROLES: tuple[Role, ...] = ("goal", "guardrail", "other")

_MAX_POINTS = 42
_MAX_AGE = 28
_WEEK = 7


def analyse(connection: duckdb.DuckDBPyConnection, plans: Sequence[Plan]) -> Iterator[Readout]:
    if not plans:
        return
    catalog = Catalog.read(connection)
    for plan, records in read_records(connection, plans):
        design = PairedDesign(plan, records) if plan.kind == "shadow" else SplitDesign(plan, records)
        # An overflow from absurd values is reported as the result's reason, so numpy need not warn too.
        with np.errstate(all="ignore"):
            readout = _Analysis(design, check_health(design), catalog).readout()
        yield readout


class _Analysis:
    def __init__(self, design: Design, health: Health, catalog: Catalog):
        self.design, self.health, self.catalog = design, health, catalog
        self.plan, self.settings = design.plan, design.plan.settings
        self.rule = DecisionRule(self.settings, max(len(design.variants), 1), design.days)
        self.variants = sorted(sorted(design.variants, key=lambda arm: -design.units[arm])[:_MAX_VARIANTS])
        if len(design.variants) > _MAX_VARIANTS:
            health.notes.append(
                f"It has {len(design.units):,} arms. Only the {_MAX_VARIANTS} largest are compared."
            )
        self.margins = self.settings.guardrails | self.settings.absolute_guardrails
        if self.plan.kind == "shadow":
            self.margins.setdefault(UNANSWERED, _UNANSWERED_MARGIN)
        self.segments = dict(self._segments())
        self.results: list[Result] = []
        self.points: list[Point] = []

    def readout(self) -> Readout:
        design, plan = self.design, self.plan
        found = set()
        for metric in self.catalog.metrics:
            for member in self._members(metric):
                name = f"{metric.name}.{member}" if member else metric.name
                found.add(name)
                for variant in self.variants:
                    self._add_results(metric, name, variant, Cut(design.through, member))
        for name in dict.fromkeys([*self.settings.goals, *self.margins]):
            if name not in found:
                reason = self.catalog.why_missing(name, plan, found)
                self.results += [
                    replace(b, reason=reason) for v in self.variants for b in self._blanks(name, v)
                ]
            elif name not in self.settings.better and self.catalog.is_direction_assumed(name):
                self.health.notes.append(
                    f"For {name}, {self.catalog.better(name)} is taken as better. "
                    f'To say so, or otherwise, set better = {{ "{name}" = "{self.catalog.better(name)}" }}.'
                )
        results = adjust_for_many_tests(sorted(self.results, key=self._sort_key))
        units = {result.metric: self.catalog.unit(result.metric) for result in results}
        return Readout(
            experiment=plan.name,
            kind=plan.kind,
            is_declared=plan.is_declared,
            analysis=self.settings.analysis,
            unit=self.settings.unit,
            control=design.control,
            first_day=None if design.first_day is None else day_of(design.first_day),
            last_day=None
            if design.first_day is None
            else max(day_of(design.first_day), plan.last_day or date.min),
            days=design.days,
            has_ended=plan.has_ended,
            units=design.units,
            mixed_units=design.mixed_units if isinstance(design, SplitDesign) else 0,
            srm_p_value=self.health.srm_p_value,
            pairs=tuple(design.pairs.values()) if isinstance(design, PairedDesign) else (),
            notes=tuple(self.health.notes if self.variants else self.health.obstacles + self.health.notes),
            verdicts=tuple(decide(self._case(variant, results, units)) for variant in self.variants),
            results=tuple(results),
            trends=tuple(self.points),
            metric_units=units,
        )

    def _members(self, metric: Metric) -> list[str]:
        """The members of a metric family that have a value in the experiment; [""] for a single metric."""
        rows = self.design.sums.get(metric.table)
        if rows is None or not self.variants:
            return []
        logged = metric.column("logged")
        if rows.has_column(logged) and not (rows.has(logged) & (rows.day <= self.design.through)).any():
            return []
        return list(rows.member.among(self._rows_with(metric)))

    def _rows_with(self, metric: Metric) -> Mask:
        rows, part = (
            self.design.sums[metric.table],
            {"total": "sum", "ratio": "numerator", "quantile": "values"}[metric.form],
        )
        if isinstance(self.design, PairedDesign) and metric.form != "quantile":
            part = "known"
        return rows.has(metric.column(part)) & (rows.day <= self.design.through)

    def _segments(self) -> Iterator[tuple[int, list[str]]]:
        for place, dimension in enumerate(self.settings.segments):
            sizes: Counter[str] = Counter()
            for rows in self.design.sums.values():
                sizes.update(rows.segments[place].among(rows.day <= self.design.through))
            if set(sizes) == {NO_SEGMENT}:
                self.health.notes.append(f"No record has the segment {dimension}.")
                continue
            if len(sizes) > _MAX_SEGMENTS:
                self.health.notes.append(
                    f"{dimension} has {len(sizes):,} values. The {_MAX_SEGMENTS} busiest are shown."
                )
            yield place, sorted(sizes, key=lambda value: (-sizes[value], value))[:_MAX_SEGMENTS]

    def _blanks(self, name: str, variant: str) -> list[Result]:
        """A result with no figures yet, for each role that the metric has."""
        better = self.settings.better.get(name) or self.catalog.better(name)
        other = Result(experiment=self.plan.name, variant=variant, metric=name, role="other", better=better)
        blanks = [replace(other, role="goal")] if name in self.settings.goals else []
        if name in self.margins:
            is_absolute = name == UNANSWERED or name in self.settings.absolute_guardrails
            blanks.append(
                replace(other, role="guardrail", margin=self.margins[name], is_margin_absolute=is_absolute)
            )
        return blanks or [other]

    def _add_results(self, metric: Metric, name: str, variant: str, cut: Cut) -> None:
        design, blanks = self.design, self._blanks(name, variant)
        comparison = self._compare(metric, variant, cut)
        extras: dict[str, Any] = {}
        if isinstance(design, PairedDesign) and comparison.n is not None:
            extras["pairs_left_out"] = max(design.pairs[variant].total - comparison.n, 0)
        if comparison.method == "alone" and metric.form == "total" and comparison.value is not None:
            extras["projected_per_day"] = (
                comparison.value * sum(design.units.values()) / max(self._days_spanned(), 1)
            )
        if blanks[0].role != "other" and comparison.control_value is not None:
            self.points += _trend_by_day(design, self.rule, metric, blanks[0], cut)
            if isinstance(design, SplitDesign) and blanks[0].role == "goal":
                self.points += _trend_by_age(design, self.rule, metric, blanks[0], cut)
                extras["is_fading"] = _is_fading(design, metric, variant, cut)
        self.results += [self.rule.result(replace(blank, **extras), comparison) for blank in blanks]
        # A distinct value is counted only in the first segment that has it, so segments would be too low.
        if not metric.is_distinct:
            self.results += self._by_segment(metric, blanks[0], cut)

    def _by_segment(self, metric: Metric, blank: Result, cut: Cut) -> Iterator[Result]:
        rows = self.design.sums[metric.table]
        for place, values in self.segments.items():
            occurring = rows.segments[place].among(self._rows_with(metric) & rows.member.equal(cut.member))
            for value in (value for value in values if value in occurring and set(occurring) != {NO_SEGMENT}):
                comparison = self._compare(metric, blank.variant, replace(cut, segment=(place, value)))
                yield self.rule.result(
                    replace(blank, dimension=self.settings.segments[place], segment=value), comparison
                )

    def _compare(self, metric: Metric, variant: str, cut: Cut) -> Comparison:
        design = self.design
        comparison = compare(design, metric, variant, cut)
        method, reason = comparison.method, self.health.obstacles[0] if self.health.obstacles else None
        is_new = self.plan.kind in ("launch", "dark") and metric.table not in PRODUCT_TABLES
        if is_new and isinstance(design, SplitDesign) and not design.control_has_calls and not reason:
            method, reason = "alone", "The control makes no LLM calls, so the variant's value stands alone."
        if reason is None:
            return comparison
        return Comparison(method=method, n=comparison.n, value=comparison.value, reason=reason)

    def _days_spanned(self) -> int:
        if self.design.first_day is None or self.plan.last_day is None:
            return 0
        return (self.plan.last_day - day_of(self.design.first_day)).days + 1

    def _sort_key(self, result: Result) -> tuple[str, bool, int, int, str, str, str]:
        declared = [*self.settings.goals] if result.role == "goal" else [*self.margins]
        rank = declared.index(result.metric) if result.role != "other" else 0
        is_segment, role = result.dimension != "all", _ROLES.index(result.role)
        return result.variant, is_segment, role, rank, result.metric, result.dimension, result.segment

    def _case(self, variant: str, results: list[Result], units: dict[str, str]) -> Case:
        own = [result for result in results if result.variant == variant and result.dimension == "all"]
        return Case(
            plan=self.plan,
            health=self.health,
            variant=variant,
            days=self.design.days,
            goals=[result for result in own if result.role == "goal"],
            guardrails=[result for result in own if result.role == "guardrail"],
            units=units,
        )


def _trend_by_day(
    design: Design, rule: DecisionRule, metric: Metric, blank: Result, cut: Cut
) -> Iterator[Point]:
    """The effect as each night's readout had it, or every few nights' in a long experiment."""
    if design.first_day is None or design.plan.last_day is None:
        return
    last = max(day_number(design.plan.last_day), design.first_day)
    step = math.ceil((last - design.first_day + 1) / _MAX_POINTS)
    for day in reversed(range(last, design.first_day - 1, -step)):
        comparison = compare(design, metric, blank.variant, cut if day == last else replace(cut, through=day))
        result = rule.measured(blank, comparison)
        if result.diff is not None:
            yield Point(
                variant=blank.variant,
                metric=blank.metric,
                day=day_of(day),
                n=result.n or 0,
                diff=result.diff,
                low=result.deciding_low,
                high=result.deciding_high,
                lift=result.lift,
                lift_low=result.deciding_lift_low,
                lift_high=result.deciding_lift_high,
            )


def _trend_by_age(
    design: SplitDesign, rule: DecisionRule, metric: Metric, blank: Result, cut: Cut
) -> Iterator[Point]:
    """The effect on each day since exposure, over the units that were exposed at least that long ago."""
    for age in range(min(design.days, _MAX_AGE)):
        day = replace(cut, through=_last_whole_day(design), ages=range(age, age + 1), observed_for=age)
        result = rule.measured(blank, compare(design, metric, blank.variant, day))
        if result.diff is not None:
            yield Point(
                variant=blank.variant,
                metric=blank.metric,
                days_since_exposure=age,
                n=result.n or 0,
                diff=result.diff,
                low=result.ci_low,
                high=result.ci_high,
                lift=result.lift,
                lift_low=result.lift_low,
                lift_high=result.lift_high,
            )


def _is_fading(design: SplitDesign, metric: Metric, variant: str, cut: Cut) -> bool | None:
    """Compares the same units' first days with their later ones. None until there are enough of both."""
    if metric.form == "quantile" or not design.days:
        return None
    through = _last_whole_day(design)
    observed = through - design.exposure_day[design.members(through)] + 1
    span = int(np.median(observed)) if len(observed) else 0
    if span < 4:
        return None
    rows, turn = design.sums[metric.table], min(span // 2, _WEEK)
    early, late = (
        unit_sums(
            rows,
            metric,
            design.arms(rows, variant, replace(cut, through=through, ages=ages, observed_for=span - 1)),
        )
        for ages in (range(turn), range(turn, span))
    )
    return stats.fades(early, late) if min(arm.contributors for arm in (*early, *late)) >= MIN_UNITS else None


def _last_whole_day(design: Design) -> int:
    return (design.first_day or 0) + design.days - 1
