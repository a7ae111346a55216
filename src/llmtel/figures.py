"""Numbers as text, for sentences, the terminal and the report's templates.

An unknown value is a dash, never 0. A value is not rounded to 0, nor a share to 100%, unless it is exactly
that. The report's scripts write numbers with `report/assets/format.js`, which a test holds equal to this.
"""

import math
from typing import TypeGuard

FRACTION = "fraction"
UNKNOWN = "–"

_WRITTEN_UNITS = ("ms", "seconds", "Wh")


def figure(value: float | None, unit: str | None = "") -> str:
    """A value in a unit of the catalogue: whole from a hundred up, else to three significant digits."""
    if not _is_known(value):
        return UNKNOWN
    if value < 0:
        return f"-{figure(-value, unit)}"
    if scale(unit) == FRACTION:
        return _share(value)
    if scale(unit) == "usd":
        return f"${value:,.2f}" if 0.1 <= value < 1e15 else f"${_number(value)}"
    return f"{_number(value)} {unit}" if unit in _WRITTEN_UNITS else _number(value)


def difference(value: float | None, unit: str | None = "") -> str:
    """A figure with its sign. Two shares differ by percentage points."""
    if not _is_known(value):
        return UNKNOWN
    return _sign(value) + (f"{_points(value)} pt" if scale(unit) == FRACTION else figure(abs(value), unit))


def percent(value: float | None, decimals: int = 1) -> str:
    """A share to so many decimals, or to more where those would make it read as 0% or 100%."""
    if not _is_known(value):
        return UNKNOWN
    if value < 0:
        return f"-{percent(-value, decimals)}"
    if 0 < value < 1 and round(value * 100, decimals) in (0, 100):
        return _share(value)
    return f"{abs(value):,.{decimals}%}"


def lift(value: float | None) -> str:
    """A relative change, as a percentage with its sign."""
    return _sign(value) + percent(abs(value)) if _is_known(value) else UNKNOWN


def precise(value: float | None, unit: str = "") -> str:
    """To four significant digits and without its unit, for an experiment's arms, which often differ little."""
    if not _is_known(value):
        return UNKNOWN
    if unit == FRACTION:
        return percent(value, 2)
    return f"{value:,.{_decimals(value, 4)}f}" if _is_moderate(value) else f"{value:.4g}"


def precise_difference(value: float | None, unit: str = "") -> str:
    if not _is_known(value):
        return UNKNOWN
    return _sign(value) + (f"{_points(value)} points" if unit == FRACTION else precise(abs(value)))


def precise_interval(low: float, high: float, unit: str = "") -> str:
    """The interval of a difference. In points, both ends get the decimals that the larger one needs."""
    if unit != FRACTION:
        return f"{precise_difference(low)} to {precise_difference(high)}"
    largest = max(abs(low), abs(high)) * 100
    decimals = _decimals(largest, 2) if 0 < largest < 0.005 else 2
    return f"{low * 100:+,.{decimals}f} to {high * 100:+,.{decimals}f} points"


def p_value(value: float | None) -> str:
    return UNKNOWN if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    for length, name in ((86400, "days"), (3600, "hours"), (60, "min")):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {name}"
    return f"{seconds:.0f} s"


def scale(unit: str | None) -> str:
    """Which of the few ways of writing a value a unit calls for. The page's scripts get units in this form."""
    word = (unit or "").lower().split(" ")[0]
    return word if word in ("usd", FRACTION, "ms", "seconds") else "number"


def _is_known(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)


def _is_moderate(value: float) -> bool:
    """Whether it is short enough to write without an exponent."""
    return 1e-9 <= abs(value) < 1e15


def _decimals(value: float, significant_digits: int) -> int:
    return max(significant_digits - 1 - math.floor(math.log10(abs(value))), 0)


def _sign(value: float) -> str:
    return "-" if value < 0 else "+"


def _trimmed(value: float, decimals: int) -> str:
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def _number(size: float) -> str:
    return _trimmed(size, _decimals(size, 3)) if _is_moderate(size) else f"{abs(size):.3g}"


def _share(share: float) -> str:
    if 0.999999 < share < 1:
        return ">99.9999%"
    if 0.99 < share < 1:  # Close to 100%, the digits that matter are those of the shortfall.
        return f"{_trimmed(share * 100, _decimals(100 - share * 100, 2))}%"
    return f"{_number(share * 100)}%"


def _points(change: float) -> str:
    size = abs(change) * 100
    return _number(size) if 0 < size < 0.005 else f"{size:,.2f}"
