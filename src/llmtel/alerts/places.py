"""Turns the anomalies of one metric and day into an alert on the narrowest segment that explains them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from llmtel.alerts.alert import Alert
from llmtel.alerts.series import Series
from llmtel.figures import FRACTION, figure

# A segment explains an incident if it holds this much of the excess, and is a place if it is not nearly everything.
_EXPLAINS, _NEARLY_ALL = 0.7, 0.9
_NAMED = 3


@dataclass(frozen=True)
class Finding:
    series: Series
    alert: Alert

    @property
    def volume(self) -> float:
        return self.series.points[self.alert.day].volume

    @property
    def excess(self) -> float:
        """How much is beyond the usual, in units that add up across segments: dollars, say, or failed calls."""
        change = (self.alert.value or 0) - (self.alert.expected or 0)
        if self.series.is_additive:
            return change
        # A percentile does not add up, so it is weighed by the calls that it is taken over.
        return change * self.volume if self.series.unit == FRACTION else self.volume

    @property
    def name(self) -> str:
        return f"{self.series.dimension} '{self.series.segment}'"


def place(findings: Sequence[Finding], total_series: Series | None) -> list[Alert]:
    """Several alerts only where separate segments are at fault, and the total does not show it."""
    total = next((it for it in findings if it.series.dimension == "all"), None)
    day = findings[0].alert.day
    whole = total_series.points.get(day) if total_series else None
    by_dimension: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        is_narrower = not whole or finding.series.is_additive or finding.volume < _NEARLY_ALL * whole.volume
        if finding is not total and is_narrower and not _is_everything(finding, total):
            by_dimension[finding.series.dimension].append(finding)
    if not by_dimension:
        return [(total or findings[0]).alert]

    widest = max(by_dimension.values(), key=lambda parts: abs(sum(part.excess for part in parts)))
    is_divisible = total and (total.series.is_additive or total.series.unit == FRACTION)
    excess = total.excess if total and is_divisible else sum(part.excess for part in widest)
    causes = [
        part
        for parts in by_dimension.values()
        for part in parts
        if (part.excess / excess >= _EXPLAINS if excess and (is_divisible or not total) else len(parts) == 1)
    ]
    if causes:
        # Of two that are the same calls, a deployment says more than its region.
        first, *others = sorted(
            causes, key=lambda it: (it.volume, it.series.dimension != "deployment", it.name)
        )
        also = f" It also shows in {_listed(others)}." if others else ""
        overall = f" Over all traffic it was {figure(total.alert.value, total.series.unit)}." if total else ""
        return [replace(first.alert, message=first.alert.message + also + overall)]
    if total:
        return [replace(total.alert, message=f"{total.alert.message} It shows in {_listed(widest)}.")]
    return [part.alert for part in widest]


def _is_everything(finding: Finding, total: Finding | None) -> bool:
    """Whether a sum's segment is the total under another name, on this day and usually."""
    if not total or not finding.series.is_additive:
        return False
    sides = ((finding.alert.value, total.alert.value), (finding.alert.expected, total.alert.expected))
    return all((part or 0) >= _NEARLY_ALL * (whole or 0) for part, whole in sides)


def _listed(findings: Sequence[Finding]) -> str:
    names = [finding.name for finding in sorted(findings, key=lambda it: (-abs(it.excess), it.name))]
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
