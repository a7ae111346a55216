"""Compares what Spark built with what DuckDB built from the same loads."""

import json
import math

from llmtel.engines.spark.tables import CALL_LEVEL
from tests.building import query

# These tell when, and in which folder, a run took place.
_HISTORY_TABLES = ("builds", "alerts")
_HISTORY_COLUMNS = ("loaded_at", "source_file")

_COLUMNS = """
    select schema_name || '.' || table_name as name, column_name, data_type, comment from duckdb_columns()
    where database_name = 'warehouse' and schema_name = 'main'
"""
_TABLES = """
    select schema_name, table_name, comment from duckdb_tables()
    where database_name = 'warehouse' and schema_name in ('main', 'internal')
"""


def differences(spark, duckdb):
    """Sentences, of which there should be none. Spark's call-level tables are read from their files."""
    found = []
    mine, theirs = ({tuple(row.values()) for row in query(it, _COLUMNS)} for it in (spark, duckdb))
    if mine != theirs:
        found.append(f"Columns, their types or their comments differ: {sorted(mine ^ theirs, key=str)[:6]}")
    copied = query(spark, _TABLES)
    for table in query(duckdb, _TABLES):
        schema, name = table["schema_name"], table["table_name"]
        if name in _HISTORY_TABLES:
            continue
        if name not in CALL_LEVEL and table not in copied:
            found.append(f"{name} is missing, or has another comment.")
            continue
        rows = call_level_rows(spark, f"{schema}.{name}") if name in CALL_LEVEL else None
        mine = _sorted(query(spark, f"from {schema}.{name}") if rows is None else rows)
        theirs = _sorted(query(duckdb, f"from {schema}.{name}"))
        if len(mine) != len(theirs):
            found.append(f"{name} has {len(mine)} rows, not {len(theirs)}.")
        elif wrong := [it for pair in zip(mine, theirs, strict=True) if (it := _difference(*pair))]:
            found.append(f"{name} differs in {len(wrong)} of {len(mine)} rows, such as {wrong[0][:400]}")
    return found


def call_level_rows(workspace, table):
    schema, name = table.split(".")
    files = (workspace.private_dir / "spark" / f"{schema}.db" / name).rglob("part-*.parquet")
    paths = list(map(str, files))
    return query(workspace, "from read_parquet(?)", paths) if paths else []


def _sorted(rows):
    def tidy(column, value):
        if column.startswith("values_") and value:  # A bag of values, in no order.
            return sorted(value)
        return json.loads(value) if column == "readout" else value

    def key(row):
        values = [value for _, value in sorted(row.items())]
        exact = [value for value in values if not isinstance(value, float | None)]
        return repr(exact), [f"{value:.6g}" if isinstance(value, float) else repr(value) for value in values]

    tidied = [{name: tidy(name, row[name]) for name in row if name not in _HISTORY_COLUMNS} for row in rows]
    return sorted(tidied, key=key)


def _difference(mine, theirs, name=""):
    """Sums of the same numbers in another order differ in their last digits.

    An interval of no width is the square root of such a difference, so its ends keep only half the digits.
    """
    if isinstance(mine, dict) and isinstance(theirs, dict) and mine.keys() == theirs.keys():
        parts = [(name, mine[name], theirs[name]) for name in mine]
    elif isinstance(mine, list) and isinstance(theirs, list) and len(mine) == len(theirs):
        parts = list(zip(range(len(mine)), mine, theirs, strict=True))
    elif isinstance(mine, float) and isinstance(theirs, float):
        tolerance = 1e-6 if str(name).endswith(("lift_low", "lift_high")) else 1e-9
        return None if math.isclose(mine, theirs, rel_tol=tolerance, abs_tol=1e-12) else f"{mine} <> {theirs}"
    else:
        return None if mine == theirs else f"{mine!r} <> {theirs!r}"
    return next((f"{name}: {it}" for name, *sides in parts if (it := _difference(*sides, name))), None)
