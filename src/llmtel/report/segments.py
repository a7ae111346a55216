"""The segments that the report names, and the keys under which it stores their series.

A key is "FEATURE/MODEL", where each part is a position in the list of features or models, or empty for all of
them. Any other dimension is stored by itself, with its prefix before the position: "d0.3/".
"""

from dataclasses import dataclass

import duckdb
import pyarrow as pa

from llmtel.report.days import Calendar
from llmtel.settings.dimensions import UNNAMED
from llmtel.warehouse.query import rows_if_built

MOST = {"feature": 60, "model": 24, "component": 6, "tool": 30}
MOST_SEGMENTS = 20
"""For each further dimension."""

_PREFIXES = {"feature": "", "model": "/", "component": "c", "tool": "t"}
# The report is made to be passed on, so it names no person.
_PERSONAL = ("user_id", "session_id", "conversation_id")
_PLACES = ("deployment", "region", "provider")
_COLUMNS = {
    "dimension": pa.string(),
    "segment": pa.string(),
    "position": pa.int32(),
    "key": pa.string(),
    "is_folded": pa.bool_(),
}


@dataclass(frozen=True)
class Segments:
    names: dict[str, list[str]]
    """By dimension, the busiest first."""

    @property
    def further(self) -> list[str]:
        """The dimensions that filter the page, besides feature and model."""
        return [name for name in self.names if name not in MOST]


def number_segments(connection: duckdb.DuckDBPyConnection, calendar: Calendar) -> Segments:
    """Also registers `report_segments`. Those beyond the limit share the last position, so totals still add up."""
    alerted = rows_if_built(connection, "select * from alerts where is_open")
    rows = connection.execute(
        """
        select dimension, segment from metrics_daily
        where dimension <> 'all' and day between ? and ? group by dimension, segment
        order by
            segment = '(other)', dimension not in ('feature', 'model') and [dimension, segment] in ?::varchar[][] desc,
            sum(value) filter (metric = if(dimension = 'tool', 'tool_calls', 'calls')) desc nulls last,
            count(*) desc, segment
        """,
        [calendar.first_day, calendar.last_day, [[it["dimension"], it.get("segment")] for it in alerted]],
    ).fetchall()
    found: dict[str, list[str]] = {name: [] for name in (*MOST, *_PLACES)}
    for dimension, segment in rows:
        found.setdefault(dimension, []).append(segment)
    # A dimension with one value would filter nothing.
    further = [name for name, some in found.items() if name not in (*MOST, *_PERSONAL) and len(some) > 1]
    further.sort(key=lambda name: (_PLACES.index(name) if name in _PLACES else len(_PLACES), name))
    prefixes = _PREFIXES | {name: f"d{number}." for number, name in enumerate(further)}

    names, positions = {}, []
    for dimension, prefix in prefixes.items():
        limit = MOST.get(dimension, MOST_SEGMENTS)
        segments = found[dimension][: limit if dimension in ("component", "tool") else None]
        is_folded = len(segments) > limit + 1
        rest = f"({len(segments) - limit} others)" if dimension in MOST else "(all others)"
        names[dimension] = [*segments[:limit], rest] if is_folded else segments
        for at, segment in enumerate(segments):
            key = f"{prefix}{min(at, limit)}{'' if dimension == 'model' else '/'}"
            row = (dimension, segment, min(at, limit), key, is_folded and at >= limit)
            positions.append(dict(zip(_COLUMNS, row, strict=True)))
    connection.register("report_segments", pa.Table.from_pylist(positions, pa.schema(_COLUMNS)))
    return Segments(names)


def unnamed_days(connection: duckdb.DuckDBPyConnection, calendar: Calendar) -> dict[str, list[int]]:
    """By key, the days of the months in which `metrics_daily` counts a segment among the others."""
    query = f"""
        select key, list(day - date '{calendar.first_day}' order by day) as days
        from internal.int_splits inner join report_segments using (dimension)
        where not is_folded and not list_contains(named_segments, segment) and day >= '{calendar.first_day}'
        group by key order by key
    """
    return {row["key"]: row["days"] for row in rows_if_built(connection, query)}


def by_position(table: str) -> str:
    """A table that has a feature and a model, with their positions `f` and `m`."""
    return f"""(
        select wide.*, features.position as f, models.position as m,
            features.is_folded or models.is_folded as is_folded
        from {table} as wide
        join report_segments as features
            on features.dimension = 'feature' and features.segment = coalesce(wide.feature, '{UNNAMED}')
        join report_segments as models
            on models.dimension = 'model' and models.segment = coalesce(wide.model, '{UNNAMED}')
    )"""
