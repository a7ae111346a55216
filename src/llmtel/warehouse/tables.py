"""Tables that Python writes into the draft."""

from collections.abc import Mapping, Sequence

import duckdb
import pyarrow as pa

from llmtel.warehouse.published import quote

Columns = Mapping[str, tuple[pa.DataType, str]]
"""Each column's type and description, by its name."""


def write_table(connection: duckdb.DuckDBPyConnection, name: str, rows: pa.Table) -> None:
    """Replace `schema.table`."""
    connection.register("written_rows", rows)
    try:
        connection.execute(f"create schema if not exists {name.partition('.')[0]}")
        connection.execute(f"create or replace table {name} as select * from written_rows")
    finally:
        connection.unregister("written_rows")


def write_rows(
    connection: duckdb.DuckDBPyConnection,
    name: str,
    description: str,
    columns: Columns,
    rows: Sequence[Mapping[str, object]],
) -> None:
    """Replace a public table. Its description and those of its columns become comments."""
    schema = pa.schema((column, kind) for column, (kind, _) in columns.items())
    write_table(connection, name, pa.Table.from_pylist(rows, schema))
    connection.execute(f"comment on table {name} is {quote(description)}")
    for column, (_, text) in columns.items():
        connection.execute(f'comment on column {name}."{column}" is {quote(text)}')
