"""Adds to `metrics_daily` the metrics that are declared on a team's models, which are built after it."""

from collections.abc import Iterator
from typing import Any

import duckdb
import pyarrow as pa

from llmtel.catalog import Metric, load_catalog
from llmtel.catalog.completeness import Coverage, Span, read_incomplete_days, with_lineage
from llmtel.catalog.declarations import dimension_variables
from llmtel.catalog.macros import load_macros
from llmtel.errors import UsageError
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.query import Row, read_rows


def add_team_metrics(draft: Draft) -> list[str]:
    """A metric that cannot be computed gets a warning and no rows, so that the rest is still published."""
    settings, warnings = draft.settings, []
    catalog = load_catalog(settings)
    metrics = [it for it in catalog.metrics.values() if catalog.tables[it.table].schema == "custom"]
    if not metrics:
        return []
    macros = load_macros({"timezone": settings.timezone, **dimension_variables(settings)})
    with draft.connect() as connection:
        for metric in metrics:
            try:
                catalog.tables[metric.table].check_built(connection)
                rows = list(_daily_rows(connection, macros, with_lineage(connection, metric)))
            except (duckdb.Error, UsageError) as error:
                cause = " ".join(str(error).split("\n\n")[0].split())
                warnings.append(f"The metric '{metric.name}' has no values. {cause}")
                continue
            connection.execute("delete from main.metrics_daily where metric = ?", [metric.name])
            if rows:
                connection.from_arrow(pa.Table.from_pylist(rows)).insert_into("main.metrics_daily")
            is_available = any(row["value"] is not None for row in rows)
            connection.execute(
                "update main.metrics set is_available = ? where metric = ?", [is_available, metric.name]
            )
    return warnings


def _daily_rows(
    connection: duckdb.DuckDBPyConnection, macros: dict[str, Any], metric: Metric
) -> Iterator[Row]:
    # The model may have days on which the logs have no record.
    splits = f"""
        select day, dimension, named_segments
        from (select distinct day from {metric.table}) cross join (select distinct dimension from internal.int_splits)
        left join internal.int_splits using (day, dimension)
    """
    dimensions = ["all", *macros["dimensions_of"](connection.table(metric.table).columns)]
    groups = {"day": "day", "dimension": "split_dimension", "segment": "split_segment"}
    wide = macros["aggregate_metrics"](
        macros["split_rows"](metric.table, dimensions, splits), [metric], groups
    )
    numerator = "null" if metric.kind == "quantile" else f"{metric.name}__numerator"
    query = f"""
        select day, dimension, segment, ? as metric, ({macros["metric_value"](metric)})::double as value,
            {numerator}::double as numerator, {metric.name}__denominator::double as denominator
        from ({wide}) where value is not null or numerator <> 0
    """
    coverage = Coverage(Span.read(connection), read_incomplete_days(connection), metric, metric.name)
    for row in read_rows(connection, query, metric.name):
        group = {row["dimension"]: row["segment"]}
        if metric.joins_streams and row["day"] in coverage.gap_days(group):
            row |= dict.fromkeys(("value", "numerator", "denominator"))
        yield row | {"is_complete": coverage.covers_days(row["day"], row["day"], group)}
