"""A metric's sums or values for each unit of two arms, and the weights that a ramp and a cap give the units."""

from dataclasses import replace

import numpy as np

from llmtel import stats
from llmtel.experiments.design import Arm, Design, PairedDesign
from llmtel.experiments.metrics import Metric
from llmtel.stats import Sample, Sums
from llmtel.stats.contrast import Floats


def unit_sums(
    design: Design, metric: Metric, arms: tuple[Arm, Arm], is_before: bool = False
) -> tuple[Sums, Sums]:
    """Each unit's sums for a total or a ratio, in the control and in the variant."""
    add = Arm.sum_before if is_before else Arm.sum
    parts = ["numerator", "denominator"]
    if metric.form == "total":
        parts = ["sum", "known"] if isinstance(design, PairedDesign) else ["sum"]
    y, *n = (design.sums[metric.table].numbers(metric.column(part)) for part in parts)
    control, variant = (Sums(add(arm, y), add(arm, n[0]) if n else None) for arm in arms)
    return control, variant


def is_rate(sums: Sums) -> bool:
    """Whether it is a share of yes-or-no outcomes."""
    return sums.n is not None and np.array_equal(sums.y, np.minimum(np.abs(np.rint(sums.y)), sums.n))


def weigh(design: Design, arms: tuple[Arm, Arm], sums: tuple[Sums, Sums]) -> tuple[Sums, Sums]:
    """A cap shrinks a unit's part of a ratio, or its total. A ramp then balances the arms' phases."""
    control, variant = sums
    if design.plan.settings.cap:
        caps = _caps(design, *(np.abs(arm.y) if arm.n is None else arm.n for arm in sums))
        control, variant = (
            Sums(arm.y * cap) if arm.n is None else arm.weighted(cap)
            for arm, cap in zip(sums, caps, strict=True)
        )
    if design.strata is not None:
        strata = design.strata[arms[0].units], design.strata[arms[1].units]
        weights = stats.balancing_weights(*strata)
        control, variant = control.weighted(weights[0], strata[0]), variant.weighted(weights[1], strata[1])
    return control, variant


def samples(design: Design, metric: Metric, arms: tuple[Arm, Arm]) -> tuple[list[Sample], int]:
    """A percentile's weighted values in the control and in the variant, and k if one unit in k was sampled."""
    # A column's percentiles are compared one after the other, and all have the same samples.
    key = metric.column("values"), arms
    if key not in design.last_samples:
        design.last_samples = {key: _samples(design, metric, arms)}
    return design.last_samples[key]


def _samples(design: Design, metric: Metric, arms: tuple[Arm, Arm]) -> tuple[list[Sample], int]:
    values, row_of, one_in = design.sums[metric.table].values(metric.column("values"))
    plain = []
    for arm in arms:
        slot = arm.slot[row_of]
        own = np.flatnonzero(slot >= 0)  # Twice as fast as a mask, when the arms are shuffled together.
        plain.append(Sample(values[own], slot[own]))
    if not design.plan.settings.cap and design.strata is None:
        return plain, one_in
    counts = [
        np.bincount(it.units, minlength=arm.size).astype(float) for it, arm in zip(plain, arms, strict=True)
    ]
    # Each unit is given a sum of 1, so that its weighted sum is its weight.
    weighed = weigh(
        design, arms, (Sums(np.ones(arms[0].size), counts[0]), Sums(np.ones(arms[1].size), counts[1]))
    )
    return [_weighted(sample, arm.y) for sample, arm in zip(plain, weighed, strict=True)], one_in


def _weighted(sample: Sample, weights: Floats) -> Sample:
    counts = weights[sample.units] > 0
    return replace(sample, values=sample.values[counts], units=sample.units[counts], weights=weights)


def _caps(design: Design, control: Floats, variant: Floats) -> tuple[Floats, Floats]:
    if isinstance(design, PairedDesign):  # A unit must weigh the same on both sides.
        control = variant = np.maximum(control, variant)
    return stats.capping_weights(control, variant, design.plan.settings.cap or 1)
