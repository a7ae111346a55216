"""How many records each day of a stream should have had, and which days fall far short of that."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from llmtel.gaps.streams import HISTORY_DAYS, Counts, Mask, surprise

FEWEST_A_DAY = 10
# A real fall in the share of answers that users accept can be steep, so events must fall further than calls.
_FAR_BELOW = {"calls": 0.25, "events": 0.15}
# A day is short only if chance would give so few records less than once in e^11, or 60,000, days.
_SURPRISE = 11
# A day this busy is missing if it has next to nothing, however bursty the stream and whatever the others did.
_BUSY, _NEXT_TO_NOTHING = 50, 0.02
_LIKE_DAYS = 4
# A stream that has been low but alive on 10 of 14 days has found a new level.
_SETTLED_DAYS, _SETTLING_DAYS = 10, 14


@dataclass(frozen=True)
class Daily:
    """A stream's days. `others` is the traffic that it is judged beside."""

    counts: Counts
    is_whole: Mask
    weekdays: NDArray[np.int64]
    others: Counts
    follows_others: bool
    """True for events, where `others` are the answers that cause them. Otherwise they are the rest of the log."""
    burst: float

    def part(self, start: int, end: int) -> "Daily":
        arrays = ("counts", "is_whole", "weekdays", "others")
        return replace(self, **{name: getattr(self, name)[start:end] for name in arrays})


@dataclass(frozen=True)
class Judged:
    expected: Counts
    least: Counts
    """What it would have been on a holiday that the other streams do not show."""
    is_short: Mask


def judge_days(daily: Daily, fresh_starts: list[int]) -> Judged:
    """From each of the days `fresh_starts`, the stream's past says nothing about its level."""
    bounds = sorted({0, len(daily.counts), *(day for day in fresh_starts if 0 < day < len(daily.counts))})
    parts = [_judge_period(daily.part(start, end)) for start, end in pairwise(bounds)]
    for start, part in zip(bounds, parts, strict=False):
        is_low = part.is_short & (daily.counts[start : start + len(part.is_short)] > 0)
        low_days = np.flatnonzero(is_low)
        spans = low_days[_SETTLED_DAYS - 1 :] - low_days[: max(len(low_days) - _SETTLED_DAYS + 1, 0)]
        for first in low_days[np.flatnonzero(spans < _SETTLING_DAYS)[:1]]:
            return judge_days(daily, [*fresh_starts, start + int(first)])
    return Judged(*(np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])))


def _judge_period(daily: Daily) -> Judged:
    """Short days are no guide to later ones, so this repeats until it finds no more of them."""
    counts = daily.counts
    is_short = np.zeros(len(counts), bool)
    far_below = _FAR_BELOW["events" if daily.follows_others else "calls"]
    while True:
        is_good = daily.is_whole & ~is_short
        expected, least, busy = _expect(daily, is_good)
        is_low = (counts < far_below * least) & (surprise(counts, least, daily.burst) >= _SURPRISE)
        most = busy if daily.follows_others else np.maximum(busy, _recent_most(daily, is_good))
        is_empty = (most >= _BUSY) & (counts <= _NEXT_TO_NOTHING * busy)
        found = is_good & (is_low | is_empty)
        if not found.any():
            return Judged(np.where(is_empty, busy, expected), least, is_short)
        is_short |= found


def _expect(daily: Daily, is_good: Mask) -> tuple[Counts, Counts, Counts]:
    """Each day's likely count, its count on a holiday, and its count if it is an ordinary day."""
    counts, others, weekdays = daily.counts, daily.others, daily.weekdays
    is_alive = np.maximum.accumulate(counts[::-1])[::-1] > 0
    has_both = is_good & (counts > 0) & (others >= FEWEST_A_DAY)
    if daily.follows_others and has_both.any():
        # Where events came but their calls did not, the day says nothing about how many events a call brings.
        rates = counts / np.maximum(others, 1)
        is_good = is_good & (rates <= 3 * np.median(rates[has_both]))
    same = _like_days(weekdays, is_good, is_alive)
    known = (same >= 0).sum(axis=1, keepdims=True)
    # A young log may have no second Tuesday, or only one that was a holiday, but it has other working days.
    similar = _like_days(
        np.zeros_like(weekdays) if daily.follows_others else weekdays // 5, is_good, is_alive
    )
    # Nothing is expected of a stream that it has not yet reached, or the days before a launch would be a gap.
    reached = np.concatenate([[0], np.maximum.accumulate(counts)[:-1]])

    def by(like: NDArray[np.int64]) -> tuple[Counts, Counts]:
        """The stream's usual count, and the share of their usual count that the others have."""
        share = np.minimum(1, others / np.maximum(_low_median(others, like), 1))
        return np.minimum(_low_median(counts, like), reached), share

    usual, share = by(np.where(known > 0, same, similar))
    wider, wider_share = by(np.where((known <= 2) & (usual[:, None] > 0), similar, same))
    if daily.follows_others:
        return usual * share, usual * share, np.maximum(usual * share, wider * wider_share)
    do_others_tell = (others >= FEWEST_A_DAY * share) & (share > _NEXT_TO_NOTHING)
    # A stream that falls further on its quietest weekday than the others do may fall as far on a holiday.
    own, theirs = (_quietest(values[is_good], weekdays[is_good]) for values in (counts, others))
    expected = usual * np.where(do_others_tell, share, 1)
    return expected, expected * np.where(do_others_tell, min(1, own / theirs), own), np.maximum(usual, wider)


def _recent_most(daily: Daily, is_good: Mask) -> Counts:
    """The most on the last such weekdays, since holidays may pull their median down. 0 if any had too few."""
    like = _like_days(daily.weekdays, is_good, np.zeros_like(is_good))
    values = daily.counts[like]
    is_active = ((values >= FEWEST_A_DAY) | (like < 0)).all(axis=1)
    return np.where(is_active, np.where(like >= 0, values, 0).max(axis=1), 0)


def _like_days(kinds: NDArray[np.int64], is_good: Mask, is_alive: Mask) -> NDArray[np.int64]:
    """For each day, the last good days of its kind, or the next ones if there are none. -1 fills the row."""
    like = np.full((len(kinds), _LIKE_DAYS), -1)
    for kind in np.unique(kinds):
        days = np.flatnonzero(kinds == kind)
        good = days[is_good[days]]
        if len(good):
            earlier = np.searchsorted(good, days)[:, None]
            later = np.searchsorted(good, days, "right")[:, None]
            at = np.where(earlier > 0, earlier - _LIKE_DAYS, later) + np.arange(_LIKE_DAYS)
            chosen = good[at.clip(0, len(good) - 1)]
            like[days] = np.where(
                (at >= 0) & (at < len(good)) & ((earlier > 0) | is_alive[chosen]), chosen, -1
            )
    return like


def _low_median(values: Counts, like: NDArray[np.int64]) -> Counts:
    """0 for a day that is like no other."""
    ordered = np.sort(np.where(like >= 0, values[like], np.inf), axis=1)
    known = (like >= 0).sum(axis=1)
    return np.where(known > 0, ordered[np.arange(len(like)), (known - 1) // 2], 0)


def _quietest(counts: Counts, weekdays: NDArray[np.int64]) -> float:
    """The quietest weekday's traffic as a share of the busiest one's, but never next to nothing."""
    totals, days = np.bincount(weekdays, counts, 7), np.bincount(weekdays, minlength=7)
    means = totals[days > 0] / days[days > 0]
    return max(float(means.min() / means.max()), 0.08) if means.any() else 1


def is_habit(daily: Daily, days: range) -> bool:
    """Whether the stream often rests on other days too, as a job that is run by hand does."""
    near = np.arange(max(days.start - HISTORY_DAYS, 0), min(days.stop + HISTORY_DAYS, len(daily.counts)))
    near = near[daily.is_whole[near] & ((near < days.start) | (near >= days.stop))]
    values, kinds = daily.counts[near], daily.weekdays[near]
    if daily.follows_others:
        has_cause = daily.others[near] >= FEWEST_A_DAY
        near, kinds = near[has_cause], kinds[has_cause]
        values = daily.counts[near] / daily.others[near]
    busy = np.zeros(len(near))
    for kind in np.unique(kinds):
        if daily.counts[near][kinds == kind].max() >= FEWEST_A_DAY:
            busy[kinds == kind] = np.quantile(values[kinds == kind], 0.75, method="higher")
    rests = near[values < 0.25 * busy]
    spells = len(rests) - np.count_nonzero(np.diff(rests) == 1)
    return bool(spells >= 3 and len(rests) >= 0.18 * np.count_nonzero(busy))
