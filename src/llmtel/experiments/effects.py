"""A result's effect, margin and detectable effect as text, each on the scale on which it is judged."""

from llmtel.experiments.readout import Result
from llmtel.figures import UNKNOWN, lift, percent, precise_difference, precise_interval


def effect(result: Result, unit: str = "") -> tuple[str, str]:
    """The change and its deciding interval: as a lift where that has an interval, else absolute."""
    if result.deciding_lift_low is not None and not result.is_margin_absolute:
        return lift(result.lift), f"{lift(result.deciding_lift_low)} to {lift(result.deciding_lift_high)}"
    low, high = result.deciding_low, result.deciding_high
    interval = UNKNOWN if low is None or high is None else precise_interval(low, high, unit)
    return precise_difference(result.diff, unit), interval


def detectable(result: Result, unit: str = "") -> str:
    if result.mde is None:
        return UNKNOWN
    if result.deciding_lift_low is None or not result.control_value:
        return f"±{precise_difference(result.mde, unit).removeprefix('+')}"
    return f"±{percent(result.mde / abs(result.control_value))}"


def margin(result: Result, unit: str = "") -> str:
    if result.margin is None:
        return UNKNOWN
    sign = {"lower": "+", "higher": "-", "neither": "±"}[result.better]
    if result.is_margin_absolute:
        return sign + precise_difference(result.margin, unit).removeprefix("+")
    return f"{sign}{result.margin * 100:g}%"
