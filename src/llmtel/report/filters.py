"""The templates' Jinja filters, which write numbers, dates and verdicts."""

import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from markupsafe import Markup, escape

from llmtel import figures

_VERDICTS = {
    "ship": ("Ship", "good"),
    "ready_for_ab": ("Ready for an A/B test", "good"),
    "do_not_ship": ("Do not ship", "bad"),
    "invalid": ("Invalid", "warn"),
    "inconclusive": ("Inconclusive", "plain"),
    "keep_running": ("Keep running", "info"),
}
_STATUS_TONES = {"better": "good", "pass": "good", "worse": "bad", "fail": "bad"}


def status_tone(status: str) -> str:
    return _STATUS_TONES.get(status, "plain")


def day(value: date | str | None, with_year: bool = False) -> str:
    if value is None:
        return figures.UNKNOWN
    if isinstance(value, str):
        value = date.fromisoformat(value)
    return f"{value:%a} {value.day} {value:%b}" + (f" {value.year}" if with_year else "")


def moment(value: datetime | None) -> str:
    return figures.UNKNOWN if value is None else f"{day(value, with_year=True)}, {value:%H:%M} UTC"


def with_code(text: str | None) -> Markup:
    """Escape a sentence, and set the parts between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text or ""))))


def _typeset(write: Callable[..., str]) -> Callable[..., str]:
    """The same function, but with a true minus sign, which is as wide as the plus in a column."""
    return lambda *arguments: write(*arguments).replace("-", "−")


FILTERS: dict[str, Callable[..., Any]] = {
    "figure": _typeset(figures.figure),
    "difference": _typeset(figures.difference),
    "percent": _typeset(figures.percent),
    "lift": _typeset(figures.lift),
    "p_value": figures.p_value,
    "day": day,
    "moment": moment,
    "with_code": with_code,
    "plural": figures.counted,
    "verdict": lambda verdict: _VERDICTS.get(verdict, ("No verdict", "plain"))[0],
    "verdict_tone": lambda verdict: _VERDICTS.get(verdict, ("No verdict", "plain"))[1],
    "status_tone": status_tone,
}
