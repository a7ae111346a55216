"""How well scores agree with labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from llmtel.stats import wilson


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval. None where the labels cannot say."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Cut:
    """What calling every score at or above `threshold` toxic would do."""

    threshold: float
    flagged: int
    precision: Estimate
    recall: Estimate
    false_alarm_rate: Estimate


def auc(scores: Sequence[float], is_toxic: Sequence[bool]) -> Estimate:
    """The chance that a toxic text outscores a clean one, ties counting half, with DeLong's interval."""
    values, toxic = np.array(scores), np.array(is_toxic)
    if toxic.all() or not toxic.any():
        return Estimate()
    ranks = stats.rankdata(values)
    # For each text, the share of the other class that scores lower.
    toxic_shares = (ranks[toxic] - stats.rankdata(values[toxic])) / (~toxic).sum()
    clean_shares = (ranks[~toxic] - stats.rankdata(values[~toxic])) / toxic.sum()
    area = float(toxic_shares.mean())
    if min(len(toxic_shares), len(clean_shares)) < 2:
        return Estimate(area)
    variance = sum(shares.var(ddof=1) / len(shares) for shares in (toxic_shares, clean_shares))
    if variance == 0:
        return Estimate(area)
    margin = float(stats.norm.ppf(0.975) * np.sqrt(variance))
    return Estimate(area, max(area - margin, 0.0), min(area + margin, 1.0))


def cut_at(threshold: float, scores: Sequence[float], is_toxic: Sequence[bool]) -> Cut:
    flagged, toxic = np.array(scores) >= threshold, np.array(is_toxic)
    caught, false_alarms = int((flagged & toxic).sum()), int((flagged & ~toxic).sum())
    return Cut(
        threshold,
        flagged=caught + false_alarms,
        precision=_share(caught, caught + false_alarms),
        recall=_share(caught, int(toxic.sum())),
        false_alarm_rate=_share(false_alarms, int((~toxic).sum())),
    )


def _share(part: int, whole: int) -> Estimate:
    interval = wilson(part, whole)
    return Estimate() if interval is None else Estimate(part / whole, *interval)
