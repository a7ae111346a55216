"""The area under the ROC curve: how often a value of one class exceeds a value of the other."""

import numpy as np
from scipy import special

from llmtel.stats.contrast import Floats, Interval


def shares_below(values: Floats, others: Floats) -> Floats:
    """For each value, the share of `others` that is lower, with ties counting half. Its mean is the area."""
    ordered = np.sort(others)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return ranks / (2 * len(ordered))


def delong(area: float, first: Floats, second: Floats) -> Interval | None:
    """DeLong's 95% interval around the area. None where the classes are too small or show no variance."""
    if min(len(first), len(second)) < 2:
        return None
    sides = ((first, second), (second, first))
    variance = sum(np.var(shares_below(side, other), ddof=1) / len(side) for side, other in sides)
    margin = float(special.ndtri(0.975) * np.sqrt(variance))
    return Interval(max(0.0, area - margin), min(1.0, area + margin)) if variance >= 1e-18 else None
