"""Reads values as exports write them: objects as JSON text, numbers as text, nulls as "None".

A value of the wrong type is treated as absent.
"""

import math
from functools import lru_cache
from typing import Any

import msgspec

from llmtel.ingest.records.schema import Record, UnreadableRecord
from llmtel.ingest.records.times import parse_time

_NULLS = ("", "None", "null")
_FLAGS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


def first(record: Record, *keys: str) -> Any:
    """Return the value of the first of these keys that has one."""
    for key in keys:
        value = record.get(key)
        if value is not None and value not in _NULLS:
            return value
    return None


def text(record: Record, *keys: str) -> str:
    value = first(record, *keys)
    return value if isinstance(value, str) else ""


def parsed(value: Any) -> Any:
    """Parse a value that is JSON text, and return any other value unchanged."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "[", '"'):
        try:
            return msgspec.json.decode(value)
        except (ValueError, RecursionError):
            pass
    return value


def mapping(value: Any) -> Record:
    value = parsed(value)
    if isinstance(value, list) and all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in value):
        return {str(key): item for key, item in value}  # Parquet gives a map column as a list of pairs.
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Record]:
    value = parsed(value)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def number(value: Any) -> float | None:
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return result if math.isfinite(result) and not isinstance(value, bool) else None


def flag(value: Any) -> bool | None:
    return _FLAGS.get(str(value).lower()) if isinstance(value, str | int) else None


def unless_zero(value: Any) -> Any:
    """Treat 0 as absent, for the fields in which a product writes 0 for unknown."""
    return None if number(value) == 0 else value


def elapsed_ms(start: Any, end: Any) -> float | None:
    if start is None or end is None:
        return None
    try:
        elapsed = (parse_time(end) - parse_time(start)) / 1000
    except UnreadableRecord:
        return None
    return elapsed if elapsed > 0 else None


def fold_keys(record: Record) -> Record:
    """Lower the keys' case and drop their underscores, so that startTime and start_time are the same."""
    return dict(zip(_folded_keys(tuple(record)), record.values(), strict=True))


@lru_cache(maxsize=256)
def _folded_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(str(key).strip().lower().replace("_", "") for key in keys)
