"""Small results from the warehouse, as rows or as columns."""

from typing import Any

import duckdb


def rows(connection: duckdb.DuckDBPyConnection, query: str, *parameters: object) -> list[dict[str, Any]]:
    result = connection.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def rows_if_built(connection: duckdb.DuckDBPyConnection, query: str) -> list[dict[str, Any]]:
    """No rows where the table is missing, as it may be from a warehouse that an earlier version built."""
    try:
        return rows(connection, query)
    except duckdb.CatalogException:
        return []


def columns(connection: duckdb.DuckDBPyConnection, query: str, *parameters: object) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = connection.sql(query, params=parameters).to_arrow_table().to_pydict()
    return found
