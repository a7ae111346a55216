"""Shows Spark's models in the draft, so that the later steps need not know which engine built them.

Small tables are copied. A call-level one is a view of its files for as long as the night lasts.
"""

import glob
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import pyarrow as pa

from llmtel.engines.engine import Model
from llmtel.engines.spark.tables import CALL_LEVEL, folder_of, read_mark
from llmtel.store.schema import Dataset
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.published import quote
from llmtel.warehouse.store_views import select_rows

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def show_model(
    connection: duckdb.DuckDBPyConnection,
    spark: "SparkSession",
    draft: Draft,
    model: Model,
    metric_descriptions: Mapping[str, str],
) -> None:
    """The models that it reads must be shown already."""
    table, kind = model.table, "view"
    connection.execute(f"create schema if not exists {model.schema}; create schema if not exists spark")
    if model.view_sql:
        query = model.view_sql
    elif model.name in CALL_LEVEL:
        # The public view reads a second one, which `hide_files` can replace without losing the comments.
        connection.execute(
            f"create or replace view spark.{model.name} as {_read(connection, spark, draft, table)}"
        )
        query = f"from spark.{model.name}"
    else:
        kind, query = "table", _read(connection, spark, draft, table)
    connection.execute(f"create or replace {kind} {table} as {query}")

    if model.journal:
        journal = f"changes.{model.name}"
        is_first_build = not folder_of(draft, journal).exists()
        query = f"from {table}" if is_first_build else _read(connection, spark, draft, journal)
        connection.execute(
            f"create or replace view {journal} as select {', '.join(model.journal)} from ({query})"
        )

    if model.description is not None:
        comments = {**metric_descriptions, **model.comments}
        connection.execute(f"comment on {kind} {table} is {quote(model.description)}")
        for column in set(connection.sql(f"from {table}").columns) & comments.keys():
            connection.execute(f'comment on column {table}."{column}" is {quote(comments[column])}')


def hide_files(connection: duckdb.DuckDBPyConnection) -> None:
    """The next night changes Spark's files in place, so the warehouse must not read them.

    Each view keeps its columns, and tells whoever reads it, by whatever program, why it has no rows.
    """
    refusal = "error({})".format(
        quote(
            "Call-level tables stay in Spark, which built this warehouse. "
            "Use a daily table such as metrics_daily. If the last run was published, "
            "their Parquet files in .llmtel/spark are whole too."
        )
    )
    for name in _call_level_views(connection):
        rows = connection.sql(f"from spark.{name}")
        # Not NULLs: DuckDB would answer a filter on those with no rows, and never reach the error.
        columns = (
            f'{refusal}::{type_} as "{it}"' for it, type_ in zip(rows.columns, rows.types, strict=True)
        )
        connection.execute(
            f"create or replace view spark.{name} as select {', '.join(columns)} where {refusal}"
        )


def show_files(connection: duckdb.DuckDBPyConnection, draft: Draft) -> None:
    """Undo `hide_files` in a copy of the warehouse, unless a later night has since changed Spark's files."""
    if connection.execute("from inputs.build where mark = ?", [read_mark(draft)]).fetchall():
        for name in _call_level_views(connection):
            public = folder_of(draft, f"main.{name}")
            folder = public if public.exists() else folder_of(draft, f"internal.{name}")
            columns = connection.sql(f"from spark.{name} limit 0").to_arrow_table().schema
            connection.execute(
                f"create or replace view spark.{name} as {_files(connection, folder, columns)}"
            )


def _call_level_views(connection: duckdb.DuckDBPyConnection) -> list[str]:
    views = connection.execute("select view_name from duckdb_views() where schema_name = 'spark'")
    return [name for (name,) in views.fetchall()]


def _read(connection: duckdb.DuckDBPyConnection, spark: "SparkSession", draft: Draft, table: str) -> str:
    from pyspark.sql.pandas.types import to_arrow_schema

    return _files(connection, folder_of(draft, table), to_arrow_schema(spark.table(table).schema))


def _files(connection: duckdb.DuckDBPyConnection, folder: Path, columns: pa.Schema) -> str:
    """A query for the rows in a table's folder, whether or not it has a partition per day."""
    if any(folder.glob("day=*/part-*.parquet")):
        files = quote(f"{glob.escape(str(folder))}/day=*/part-*.parquet")
        names = ", ".join(f'"{column}"' for column in columns.names)
        return f"select {names} from read_parquet({files}, hive_types = {{'day': 'date'}})"
    return select_rows(connection, Dataset(columns, tuple(sorted(folder.glob("part-*.parquet")))))
