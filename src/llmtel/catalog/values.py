"""Metric values at any grain and by any column, computed from the facts and never from daily values."""

from calendar import monthrange
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import groupby, product
from typing import Any, Literal, get_args

import duckdb

from llmtel.catalog.completeness import (
    INCOMPLETE_DAYS,
    Coverage,
    Group,
    Span,
    read_incomplete_days,
    with_lineage,
)
from llmtel.catalog.macros import load_macros
from llmtel.catalog.metric import Catalog, Metric
from llmtel.catalog.splits import Filters, split_rows, team_tables
from llmtel.errors import UsageError
from llmtel.warehouse.published import is_from_spark, quote

Grain = Literal["hour", "day", "week", "month"]


@dataclass(frozen=True)
class Question:
    names: Sequence[str]
    by: Sequence[str] = ()
    grain: Grain = "day"
    start: date | None = None
    end: date | None = None
    """Included."""
    where: Filters = field(default_factory=dict)

    def group(self, key: Sequence[Any]) -> Group:
        """The values that all the rows behind a result share."""
        chosen = {name: values[0] for name, values in self.where.items() if len(values) == 1}
        return chosen | dict(zip(self.by, key, strict=True))


@dataclass(frozen=True)
class Values:
    columns: list[str]
    rows: list[tuple[Any, ...]]


def metric_values(connection: duckdb.DuckDBPyConnection, catalog: Catalog, question: Question) -> Values:
    """A row per period and group: the period's start, the `by` columns, the metrics, and `is_complete`."""
    if question.grain not in get_args(Grain):
        raise UsageError(f"'{question.grain}' is not a grain. Use hour, day, week or month.")
    if question.start and question.end and question.start > question.end:
        raise UsageError(f"The range starts on {question.start}, after it ends on {question.end}.")
    for name in (name for name, values in question.where.items() if not values):
        raise UsageError(f"The filter on '{name}' names no value.")
    metrics = {name: with_lineage(connection, catalog.find(name)) for name in question.names}
    for metric in metrics.values():
        catalog.tables[metric.table].check_built(connection)
    # A metric that has no total, such as a component's time, is always shown by its dimension.
    needed = [name for it in metrics.values() if "all" not in it.dimensions for name in it.dimensions]
    question = replace(question, by=list(dict.fromkeys([*needed, *question.by])))
    span, incomplete_days = Span.read(connection), read_incomplete_days(connection)
    coverages = [Coverage(span, incomplete_days, metric, name) for name, metric in metrics.items()]
    has_gaps = any(any(coverage.gap_days({})) for coverage in coverages)

    def batch(name: str) -> tuple[str, str, list[str]]:
        metric = metrics[name]
        return (
            metric.batch,
            name.partition(".")[2],
            metric.streams if has_gaps and metric.joins_streams else [],
        )

    found: dict[tuple[Any, ...], dict[str, Any]] = {}
    for (_, suffix, streams), group in groupby(sorted(metrics, key=batch), batch):
        names = list(group)
        if is_from_spark(connection) and catalog.tables[metrics[names[0]].table].schema != "custom":
            _check_built(connection, [metrics[name] for name in names])
            sql = _select_daily(names, metrics[names[0]], question)
        else:
            batched = [metrics[name] for name in names]
            sql = _select(connection, catalog, batched, suffix, streams, question, span)
        for row in connection.execute(sql).fetchall():
            key, values = row[: -len(names)], row[-len(names) :]
            if any(value is not None for value in values):
                found.setdefault(key, {}).update(zip(names, values, strict=True))

    for key in _keys_in_gaps(list(found), question, coverages):
        found.setdefault(key, {})

    rows = []
    for key in sorted(found, key=lambda key: [(part is None, part) for part in key]):
        start, by = key[0], question.group(key[1:])
        numbers = [_number(metrics[name], found[key].get(name)) for name in metrics]
        is_complete = all(_is_complete(start, by, question, coverage) for coverage in coverages)
        rows.append(
            (span.local(start) if question.grain == "hour" else start, *key[1:], *numbers, is_complete)
        )
    return Values([question.grain, *question.by, *metrics, "is_complete"], rows)


def _keys_in_gaps(
    keys: list[tuple[Any, ...]], question: Question, coverages: list[Coverage]
) -> Iterator[tuple[Any, ...]]:
    """A period in a gap has a row even if none of its records came, as in `metrics_daily`."""
    if question.grain == "hour" or not set(question.by) <= {"feature", "model"}:
        return
    firsts = {key[1:]: key[0] for key in sorted(keys, key=lambda key: key[0], reverse=True)}
    for (group, first), coverage in product(firsts.items(), coverages):
        for day in coverage.gap_days(question.group(group)):
            if (question.start or first) <= day <= (question.end or day):
                into = {"day": 0, "week": day.weekday(), "month": day.day - 1}[question.grain]
                yield day - timedelta(into), *group


def _select(
    connection: duckdb.DuckDBPyConnection,
    catalog: Catalog,
    metrics: list[Metric],
    suffix: str,
    joined_streams: list[str],
    question: Question,
    span: Span,
) -> str:
    macros = load_macros({"timezone": span.timezone, "team_tables": team_tables(connection)})
    first, table = metrics[0], catalog.tables[metrics[0].table]
    # A rate per second is over the days that were asked for and that the log reaches.
    start = max(question.start or date.min, span.first_day or date.min)
    end = min(question.end or date.max, span.last_day or date.max)
    conditions = [f"{first.split_by} = {quote(suffix)}" if suffix else "true"]
    conditions += [f"day >= '{question.start}'"] if question.start else []
    conditions += [f"day <= '{question.end}'"] if question.end else []
    if joined_streams:  # A ratio leaves out the days on which one of its sides is missing.
        macros["ref"] = lambda model: INCOMPLETE_DAYS
        named = (name if name in (*question.by, *question.where) else None for name in ("feature", "model"))
        conditions.append(f"not {macros['has_gap'](joined_streams, *named)}")

    if question.grain == "hour":
        if table.is_daily or table.time_column is None:
            raise UsageError(f"{first.name} is defined on whole days. Use --grain day, week or month.")
        # The hour stays in UTC until it is shown. In local time, a change of clocks would merge two hours.
        local = macros["local_time"](table.time_column)
        period, seconds = f"{table.time_column} - ({local} - date_trunc('hour', {local}))", "3600"
    else:
        period = f"cast(date_trunc('{question.grain}', day) as date)"
        last = f"least(cast({period} + interval 1 {question.grain} as date) - 1, date '{end}')"
        seconds = f"86400 * greatest({last} - greatest({period}, date '{start}') + 1, 1)"
        if table.is_snapshot:
            conditions.append(f"day = least({last}, date '{span.last_day or end}')")

    rows = split_rows(connection, macros, first, table, question.by, question.where)
    groups = {"by_period": period} | {f"group_{n}": group for n, group in enumerate(rows.groups)}
    wide = macros["aggregate_metrics"](rows.relation, metrics, groups, " and ".join(conditions), seconds)
    return f"select {', '.join([*groups, *map(macros['metric_value'], metrics)])} from ({wide})"


def _check_built(connection: duckdb.DuckDBPyConnection, metrics: list[Metric]) -> None:
    built = connection.execute("select name, source_table, definition from inputs.metrics").fetchall()
    for metric in metrics:
        if (metric.name, metric.table, metric.definition) not in built:
            raise UsageError(
                f"{metric.name} is new or has changed since Spark built this warehouse. Run `llmtel run` first."
            )


def _select_daily(names: list[str], like: Metric, question: Question) -> str:
    """Without the facts, only what `metrics_daily` has can be given exactly."""
    dimension = " and ".join(dict.fromkeys([*question.by, *question.where])) or "all"
    is_mixed = not question.by and any(len(values) > 1 for values in question.where.values())
    if question.grain != "day" or dimension not in like.dimensions or is_mixed:
        ways = ", ".join(name for name in like.dimensions if name != "all")
        raise UsageError(
            "Call-level tables stay in Spark, which built this warehouse. "
            f"Without them {names[0]} is known only by day{ways and f', and with --by or --where on one of {ways}'}."
        )
    values = [f"max(value) filter (metric = {quote(name)})" for name in names]
    groups = ["day", "nullif(segment, '(none)')"] if question.by else ["day"]
    kept = "".join(f" and segment in ({', '.join(map(quote, it))})" for it in question.where.values())
    return (
        f"select {', '.join([*groups, *values])} from main.metrics_daily where dimension = {quote(dimension)} "
        f"and day between '{question.start or date.min}' and '{question.end or date.max}'{kept} group by all"
    )


def _number(metric: Metric, value: float | None) -> float | None:
    return int(value) if value is not None and metric.is_count else value


def _is_complete(start: Any, group: Group, question: Question, coverage: Coverage) -> bool:
    """The log, and the range asked for, cover the whole period."""
    if question.grain == "hour":
        return coverage.covers_hour(start, group)
    days = {"day": 1, "week": 7, "month": monthrange(start.year, start.month)[1]}[question.grain]
    end = start + timedelta(days=days - 1)
    is_asked_whole = (question.start or start) <= start and end <= (question.end or end)
    return bool(is_asked_whole and coverage.covers_days(start, end, group))
