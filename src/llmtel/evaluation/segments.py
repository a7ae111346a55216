"""Which part of the log is evaluated, and its split by feature, model, variant and the values of tags."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from llmtel.evaluation.measures.disparity import disparity
from llmtel.evaluation.measures.estimate import Estimate
from llmtel.evaluation.results import Measure, Result
from llmtel.settings.evaluation import Evaluation
from llmtel.warehouse.published import quote

MOST_SEGMENTS = 50

Measurer = Callable[[pd.DataFrame], Iterable[tuple[Measure, Estimate]]]

VARIANTS = "list_transform(map_entries(experiments), lambda arm: concat_ws('/', arm.key, arm.value))"
"""A row's arms. Each is named with its experiment, since most experiments have a `control`."""


@dataclass(frozen=True)
class Scope:
    feature: str | None = None
    first_day: date | None = None
    last_day: date | None = None

    @property
    def where(self) -> str:
        """A condition on any table with the columns `feature` and `day`."""
        conditions = ["true"]
        if self.feature is not None:
            conditions.append(f"feature = {quote(self.feature)}")
        if self.first_day:
            conditions.append(f"day >= date '{self.first_day}'")
        if self.last_day:
            conditions.append(f"day <= date '{self.last_day}'")
        return " and ".join(conditions)


def segment_columns(tags: Sequence[str] = ()) -> str:
    """The SQL for the columns by which a frame is split."""
    values = [f"tags[{quote(tag)}] as tag_{number}" for number, tag in enumerate(tags)]
    return ", ".join(["feature", "model", "is_shadow", f"{VARIANTS} as variant", *values])


def segments(frame: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each dimension and segment, with its rows. Shadow responses count only by model and variant."""
    live = frame[~frame["is_shadow"]]
    if len(live):
        yield "all", "all", live
    arms = frame.explode("variant")
    # A shadow call also carries its user's arms in other experiments. Those count live responses only.
    arms = arms[~(arms["is_shadow"] & arms["variant"].isin(arms.loc[~arms["is_shadow"], "variant"]))]
    for dimension, rows in (("feature", live), ("model", frame), ("variant", arms)):
        for segment, part in _largest_parts(rows, dimension):
            yield dimension, segment, part


def by_segment(frame: pd.DataFrame, settings: Evaluation, measurer: Measurer, has_gaps: bool) -> list[Result]:
    results = []
    for dimension, segment, part in segments(frame):
        results += [Result(measure, dimension, segment, estimate) for measure, estimate in measurer(part)]
        if dimension != "all" and not has_gaps:
            continue
        for number, tag in enumerate(settings.tags):
            groups: dict[Measure, dict[str, Estimate]] = defaultdict(dict)
            for value, rows in _largest_parts(part, f"tag_{number}"):
                for measure, estimate in measurer(rows):
                    groups[measure][value] = unless_too_small(estimate, settings)
            for measure, estimates in groups.items():
                if dimension == "all":
                    results += [Result(measure, f"tags.{tag}", *item) for item in estimates.items()]
                if has_gaps:
                    results += gaps(measure, tag, estimates, dimension, segment)
    return results


def unless_too_small(estimate: Estimate, settings: Evaluation) -> Estimate:
    """Withholds the value of a tiny group, because tags often name groups of people."""
    if estimate.value is None or estimate.n >= settings.min_group_size:
        return estimate
    reason = f"A group of {estimate.n} is too small: min_group_size is {settings.min_group_size}."
    return Estimate(None, estimate.n, n_excluded=estimate.n_excluded, reason=reason)


def gaps(
    measure: Measure,
    tag: str,
    estimates: Mapping[str, Estimate],
    dimension: str = "all",
    segment: str = "all",
) -> list[Result]:
    gap, variance = disparity(estimates)
    if len(estimates) == MOST_SEGMENTS:
        gap = gap.noting(f"No more than the {MOST_SEGMENTS} largest groups are compared.")
    name, subject = f"{tag}.{measure.name}", f"{measure.name} across the values of tags.{tag}."
    gap_measure = Measure(f"gap.{name}", "disparity", f"Largest gap in {subject}", measure.unit)
    variance_measure = Measure(f"variance.{name}", "disparity", f"Variance of {subject}", "")
    return [
        Result(gap_measure, dimension, segment, gap),
        Result(variance_measure, dimension, segment, variance),
    ]


def _largest_parts(frame: pd.DataFrame, column: str) -> Iterator[tuple[str, pd.DataFrame]]:
    rows = frame.groupby(column).indices
    for value in sorted(sorted(rows, key=lambda value: (-len(rows[value]), value))[:MOST_SEGMENTS], key=str):
        yield str(value), frame.iloc[rows[value]]
