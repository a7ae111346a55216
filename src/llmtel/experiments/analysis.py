"""Works out a readout from an experiment's records: its results, and their trends over time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, get_args

import duckdb
import numpy as np

from llmtel.experiments import trends
from llmtel.experiments.activity import Activity, read_activity
from llmtel.experiments.ceilings import judge_ceiling
from llmtel.experiments.checks import gravest_first, run_checks
from llmtel.experiments.checks.allocation import sample_ratio
from llmtel.experiments.checks.evidence import Aim, Evidence
from llmtel.experiments.comparison import Comparison, compare
from llmtel.experiments.design import Cut, Design, PairedDesign, SplitDesign, day_number, day_of
from llmtel.experiments.health import check_health
from llmtel.experiments.inference import DecisionRule, adjust_for_many_tests
from llmtel.experiments.metrics import FAILED, GRADE, PRODUCT_TABLES, UNANSWERED, Catalog, Metric
from llmtel.experiments.plans import Plan
from llmtel.experiments.readout import Check, Point, Readout, Result, Role, WinRate
from llmtel.experiments.sums import Mask, read_records
from llmtel.experiments.timeline import Timeline, days_text
from llmtel.experiments.verdicts import Case, decide
from llmtel.settings.dimensions import UNNAMED

_UNANSWERED_MARGIN = 0.01
_FAILED_MARGIN = 0.001
_MAX_SEGMENTS = 20
# More arms than this mean that something else, such as a user id, was logged as the variant.
_MAX_VARIANTS = 50


def analyse(connection: duckdb.DuckDBPyConnection, plans: Sequence[Plan]) -> Iterator[Readout]:
    if not plans:
        return
    catalog = Catalog.read(connection)
    for plan, records in read_records(connection, plans):
        design = PairedDesign(plan, records) if plan.kind == "shadow" else SplitDesign(plan, records)
        yield read_out(design, read_activity(connection, design), catalog)


def read_out(design: Design, activity: Activity | None, catalog: Catalog, is_brief: bool = False) -> Readout:
    """A brief one has only what the verdicts rest on: no trends, and no other metrics."""
    # An overflow from absurd values is reported as the result's reason, so numpy need not warn too.
    with np.errstate(all="ignore"):
        return _Analysis(design, activity, catalog, is_brief).readout()


class _Analysis:
    def __init__(self, design: Design, activity: Activity | None, catalog: Catalog, is_brief: bool):
        self.is_brief = is_brief
        self.design, self.activity, self.catalog = design, activity, catalog
        self.plan, self.settings = design.plan, design.plan.settings
        self.health, self.timeline = check_health(design), Timeline(design, catalog, activity)
        self.rule = DecisionRule(self.settings, max(len(design.variants), 1), self.timeline.days)
        self.variants = sorted(sorted(design.variants, key=lambda arm: -design.units[arm])[:_MAX_VARIANTS])
        if len(design.variants) > _MAX_VARIANTS:
            self.health.notes.append(
                f"It has {len(design.units):,} arms. Only the {_MAX_VARIANTS} largest are compared."
            )
        self.margins = self.settings.guardrails | self.settings.absolute_guardrails
        if self.plan.kind == "shadow":
            self.margins.setdefault(UNANSWERED, _UNANSWERED_MARGIN)
        self.declared = [*self.settings.goals, *self.margins, *self.settings.ceilings]
        self.segments = dict(self._segments())
        self.results: list[Result] = []
        self.points: list[Point] = []
        self.aims: list[Aim] = []

    def readout(self) -> Readout:
        design, plan = self.design, self.plan
        self._add_all_results()
        results = adjust_for_many_tests(
            sorted(map(self._with_days_left_out, self.results), key=self._sort_key)
        )
        units = {result.metric: self.catalog.unit(result.metric) for result in results}
        cases = [self._case(variant, results, units) for variant in self.variants]
        checks = [self._checks(case) for case in cases]
        return Readout(
            experiment=plan.name,
            description=self.settings.description,
            owner=self.settings.owner,
            kind=plan.kind,
            is_declared=plan.is_declared,
            analysis=self.settings.analysis,
            unit=self.settings.unit,
            control=design.control,
            first_day=None if design.first_day is None else day_of(design.first_day),
            last_day=None
            if design.first_day is None
            else max(day_of(design.first_day), plan.last_day or date.min),
            days=self.timeline.days,
            has_ended=plan.has_ended,
            units=design.units,
            mixed_units=design.mixed_units if isinstance(design, SplitDesign) else 0,
            srm_p_value=sample_ratio(design).p_value if isinstance(design, SplitDesign) else None,
            pairs=tuple(design.pairs.values()) if isinstance(design, PairedDesign) else (),
            win_rates=tuple(self._win_rates(results)),
            notes=tuple(self.health.notes if self.variants else self.health.obstacles + self.health.notes),
            checks=gravest_first(check for own in checks for check in own),
            verdicts=tuple(map(decide, cases, checks)),
            results=tuple(results),
            trends=tuple(self.points),
            metric_units=units,
        )

    def _add_all_results(self) -> None:
        found = set()
        deciding = {FAILED, *(name.partition(".")[0] for name in self.declared)}
        for metric in (it for it in self.catalog.metrics if it.name in deciding or not self.is_brief):
            for member in self._members(metric):
                name = f"{metric.name}.{member}" if member else metric.name
                found.add(name)
                for variant in self.variants:
                    self._add_results(metric, name, variant, self.timeline.cut(metric, member))
        directed = {*self.settings.better, *self.settings.ceilings, GRADE}
        for name in dict.fromkeys(self.declared):
            if name not in found:
                reason = self.catalog.why_missing(name, self.plan, found)
                self.results += [
                    replace(b, reason=reason) for v in self.variants for b in self._blanks(name, v)
                ]
            elif name not in directed and self.catalog.is_direction_assumed(name):
                self.health.notes.append(
                    f"For {name}, {self.catalog.better(name)} is taken as better. "
                    f'To say so, or otherwise, set better = {{ "{name}" = "{self.catalog.better(name)}" }}.'
                )

    def _with_days_left_out(self, result: Result) -> Result:
        metric = self.catalog.find(result.metric)
        if not (days := metric and self.timeline.left_out(metric, result.metric.partition(".")[2])):
            return result
        note = f"It leaves out {days_text(days)}, when its logs are incomplete."
        return replace(result, reason=f"{result.reason} {note}" if result.reason else note)

    def _win_rates(self, results: list[Result]) -> Iterator[WinRate]:
        """The live side of a graded pair has the rest of the grade, so the difference is twice the lead over 50%."""
        if not isinstance(self.design, PairedDesign) or self.design.control != self.design.live:
            return
        graded = {
            it.variant: it
            for it in results
            if it.metric == GRADE and it.dimension == "all" and it.role != "ceiling"
        }
        for variant, it in graded.items():
            if it.n and it.value is not None:
                low, high = (
                    None if end is None else min(max(0.5 + end / 2, 0), 1) for end in (it.ci_low, it.ci_high)
                )
                yield WinRate(variant=variant, pairs=it.n, value=it.value, low=low, high=high)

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
            if set(sizes) == {UNNAMED}:
                self.health.notes.append(f"No record has the segment {dimension}.")
                continue
            if any(
                dimension.startswith(f"{name}.") and not is_dated for name, _, is_dated in self.plan.tables
            ):
                self.health.notes.append(
                    f"The segment {dimension} has today's values, which the treatment may have changed. "
                    "Give its table a `valid_from` column, and each unit keeps the value that it entered with."
                )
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
        if name in self.settings.ceilings:
            is_assumed = name not in self.settings.better and self.catalog.is_direction_assumed(name)
            ceiling = replace(
                other, role="ceiling", margin=self.settings.ceilings[name], is_margin_absolute=True
            )
            blanks.append(replace(ceiling, better="lower" if is_assumed else better))
        return blanks or [other]

    def _add_results(self, metric: Metric, name: str, variant: str, cut: Cut) -> None:
        design, blanks = self.design, self._blanks(name, variant)
        comparison = self._compare(metric, variant, cut)
        extras: dict[str, Any] = {}
        if isinstance(design, PairedDesign) and comparison.n is not None:
            extras["pairs_left_out"] = max(design.pairs[variant].total - comparison.n, 0)
        if comparison.method == "alone" and metric.form == "total" and comparison.value is not None:
            extras["projected_per_day"] = (
                comparison.value * sum(design.units.values()) / max(self._days_spanned(cut), 1)
            )
        has_trend = blanks[0].role in ("goal", "guardrail") and comparison.control_value is not None
        if has_trend and not self.is_brief:
            self.points += trends.trend_by_day(
                design, self.rule, metric, blanks[0], cut, self.timeline.first_day
            )
            if isinstance(design, SplitDesign) and blanks[0].role == "goal":
                self.points += trends.trend_by_age(design, self.rule, metric, blanks[0], cut)
                extras["is_fading"] = trends.is_fading(design, metric, variant, cut)
        # A distinct value is counted only in the first segment that has it, so segments would be too low.
        if not metric.is_distinct:
            compared = blanks[0]
            if compared.role == "ceiling":
                compared = replace(compared, role="other", margin=None, is_margin_absolute=False)
            self.results += self._by_segment(metric, compared, cut)

        is_comparable = comparison.control_value is not None and comparison.value is not None
        if name == FAILED and name not in self.declared and self.plan.states_aims and is_comparable:
            limit: dict[str, Any] = {"margin": _FAILED_MARGIN, "is_margin_absolute": True}
            blanks = [replace(blanks[0], role="guardrail", needs_evidence_of_harm=True, **limit)]
        for blank in (replace(blank, **extras) for blank in blanks):
            is_usual = blank.role != "ceiling" and not blank.needs_evidence_of_harm
            self.results.append(
                self.rule.result(blank, comparison) if is_usual else self._judge(metric, blank, cut)
            )
            if blank.role != "other":
                self.aims.append(Aim(metric, blank, cut, self.results[-1]))

    def _judge(self, metric: Metric, blank: Result, cut: Cut) -> Result:
        if blank.role != "ceiling":
            return self.rule.result(
                blank, self._compare(metric, blank.variant, cut, blank.needs_evidence_of_harm)
            )
        if self.health.obstacles:
            return replace(blank, method="alone", reason=self.health.obstacles[0])
        return judge_ceiling(self.design, self.rule, metric, blank, cut)

    def _by_segment(self, metric: Metric, blank: Result, cut: Cut) -> Iterator[Result]:
        rows = self.design.sums[metric.table]
        for place, values in self.segments.items():
            occurring = rows.segments[place].among(self._rows_with(metric) & rows.member.equal(cut.member))
            for value in (value for value in values if value in occurring and set(occurring) != {UNNAMED}):
                comparison = self._compare(metric, blank.variant, replace(cut, segment=(place, value)))
                yield self.rule.result(
                    replace(blank, dimension=self.settings.segments[place], segment=value), comparison
                )

    def _compare(self, metric: Metric, variant: str, cut: Cut, is_cautious: bool = False) -> Comparison:
        design = self.design
        comparison = compare(design, metric, variant, cut, is_cautious)
        method, reason = comparison.method, self.health.obstacles[0] if self.health.obstacles else None
        is_new = self.plan.kind in ("launch", "dark") and metric.table not in PRODUCT_TABLES
        if is_new and isinstance(design, SplitDesign) and not design.control_has_calls and not reason:
            method, reason = "alone", "The control makes no LLM calls, so the variant's value stands alone."
        if reason is None:
            return comparison
        return Comparison(method=method, n=comparison.n, value=comparison.value, reason=reason)

    def _days_spanned(self, cut: Cut) -> int:
        first, last = self.timeline.first_day, self.plan.last_day
        if first is None or last is None:
            return 0
        return len(set(range(first, min(day_number(last), cut.through) + 1)) - cut.skipped)

    def _sort_key(self, result: Result) -> tuple[str, bool, int, int, str, str, str]:
        in_role = {"goal": self.settings.goals, "guardrail": self.margins, "ceiling": self.settings.ceilings}
        declared = [*in_role.get(result.role, ())]
        rank = declared.index(result.metric) if result.metric in declared else len(declared)
        is_segment, role = result.dimension != "all", get_args(Role).index(result.role)
        return result.variant, is_segment, role, rank, result.metric, result.dimension, result.segment

    def _case(self, variant: str, results: list[Result], units: dict[str, str]) -> Case:
        own = [r for r in results if r.variant == variant and r.dimension == "all" and r.role != "other"]
        return Case(
            plan=self.plan,
            health=self.health,
            variant=variant,
            days=self.timeline.days,
            aims=own,
            units=units,
        )

    def _checks(self, case: Case) -> list[Check]:
        aims = [aim for aim in self.aims if aim.blank.variant == case.variant]
        return run_checks(
            Evidence(self.design, self.catalog, self.timeline, self.activity, case, aims, self._judge)
        )
