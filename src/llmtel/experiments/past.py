"""Reads what units did lately, for sizing an experiment that has not begun."""

from datetime import date, timedelta
from typing import Any

import duckdb
import numpy as np

from llmtel.catalog.completeness import Span, is_within
from llmtel.catalog.declarations import team_declarations
from llmtel.catalog.macros import load_macros
from llmtel.catalog.metric import Catalog, Metric
from llmtel.errors import UsageError, did_you_mean
from llmtel.experiments.plans import read_gap_days
from llmtel.experiments.sizing import MIN_DAYS, PAST_DAYS, History
from llmtel.settings import Settings
from llmtel.warehouse.published import is_from_spark

_LONGEST_HISTORY = 56 + PAST_DAYS


def read_history(
    connection: duckdb.DuckDBPyConnection,
    settings: Settings,
    catalog: Catalog,
    name: str,
    unit: str,
    feature: str | None,
) -> tuple[History, date, bool]:
    """The metric's history, its last day, and whether CUPED can use it."""
    metric, member = catalog.find(name), name.partition(".")[2]
    if is_from_spark(connection):
        raise UsageError(
            "Call-level tables stay in Spark, which built this warehouse, so it has no units to plan from."
        )
    features = [
        it for (it,) in connection.execute("select distinct feature from interactions").fetchall() if it
    ]
    if feature is not None and feature not in features:
        raise UsageError(f"The logs have no feature named '{feature}'.{did_you_mean(feature, features)}")
    macros = load_macros({"team_metrics": team_declarations(settings), "timezone": settings.timezone})
    batch, compiled = _per_unit_form(macros, metric)
    first, last = _whole_days(connection, metric, member, feature)

    query = _query(connection, catalog.tables[batch["table"]["name"]].relation, batch, compiled, unit)
    parameters = {"first": first, "last": last, "feature": feature, "member": member}
    rows = connection.sql(query, params=parameters).fetchnumpy()
    unit_number, day = (np.asarray(rows[column], dtype=np.intp) for column in ("unit", "day"))
    y, n = (np.ma.filled(rows[column].astype(float), np.nan) for column in ("y", "n"))
    if np.isnan(y).all():
        raise UsageError(
            f"No record from {first} to {last} has both {name} and a {unit}. It needs {metric.needs or 'its columns'}."
        )
    denominator = np.nan_to_num(n) if compiled["form"] == "ratio" else None
    history = History((last - first).days + 1, unit_number, day, y, denominator, metric.quantile)
    return history, last, macros["has_past"](batch["table"])


def _per_unit_form(macros: dict[str, Any], metric: Metric) -> tuple[dict[str, Any], dict[str, Any]]:
    for batch in macros["unit_batches"]():
        for compiled in batch["metrics"]:
            is_whole = bool(batch["member"]) == bool(metric.split_by)
            if compiled["declared_as"] == metric.declared_as and is_whole and not compiled["is_distinct"]:
                return batch, compiled
    raise UsageError(
        f"{metric.name} is not a sum, a ratio of sums or a percentile per unit, so it cannot be planned for."
    )


def _whole_days(
    connection: duckdb.DuckDBPyConnection, metric: Metric, member: str, feature: str | None
) -> tuple[date, date]:
    """The latest stretch that is long enough and has no gap in what the metric rests on."""
    span = Span.read(connection)
    streams = ["calls", *(f"{stream}.{member}" if member else stream for stream in metric.streams)]
    gaps = {
        it.day
        for it in read_gap_days(connection)
        if is_within(it.stream, streams) and feature in (None, it.feature)
    }
    last = span.last_complete_day
    while last and span.first_complete_day and last >= span.first_complete_day:
        first = max(span.first_complete_day, last - timedelta(_LONGEST_HISTORY - 1))
        first = max([first, *(day + timedelta(1) for day in gaps if day <= last)])
        if (last - first).days + 1 >= MIN_DAYS:
            return first, last
        last = first - timedelta(2)
    raise UsageError(
        f"A plan needs {MIN_DAYS} whole days of logs in a row, without a gap. Load more of them."
    )


def _query(
    connection: duckdb.DuckDBPyConnection,
    relation: str,
    batch: dict[str, Any],
    compiled: dict[str, Any],
    unit: str,
) -> str:
    """A row per unit and day, or per value of a percentile. Every unit with an interaction would be exposed."""
    table, columns = batch["table"]["name"], connection.sql(f"from {relation} limit 0").columns
    if unit not in columns and "interaction_id" not in columns:
        raise UsageError(
            f"The table {table} has no {unit}, so {compiled['declared_as']} cannot be summed by it."
        )
    own = {name: f"own.{name}" if name in columns else "null" for name in (unit, "interaction_id", "feature")}
    # As in a readout, a measure with no interaction counts whatever the feature, and so does a document's event.
    is_of_feature = {
        "events": "coalesce(asked.feature = $feature, true)",
        "document_events": "true",
    }.get(table, f"coalesce({own['feature']}, asked.feature) = $feature")
    is_summed = compiled["form"] != "quantile"
    return f"""
        with own as (
            select *, {compiled["numerator"]} as plan_y, {compiled["denominator"] or "null"} as plan_n
            from {relation} as {table}
            where ({batch["rows"]}) and {batch["member"] or "''"} = $member and day between $first and $last
        ),
        records as (
            select coalesce({own[unit]}, asked.{unit}) as unit_id, own.day, plan_y::double as y, plan_n::double as n
            from own
            left join interactions as asked on asked.interaction_id = {own["interaction_id"]}
            where $feature is null or {is_of_feature}
            union all
            select {unit}, day, null, null from interactions
            where day between $first and $last and ($feature is null or feature = $feature)
        )
        select
            dense_rank() over (order by unit_id) - 1 as unit,
            day - $first as day,
            {"sum(y) as y, sum(n) as n" if is_summed else "y, n"}
        from records
        where unit_id is not null
        {"group by unit_id, records.day" if is_summed else ""}
    """
