"""The summary of a published night, for the terminal and as Prefect artifacts."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from duckdb import DuckDBPyConnection

from llmtel.figures import FRACTION, UNKNOWN, counted, duration, figure
from llmtel.night.night import Night
from llmtel.night.sections import Section, as_markdown
from llmtel.night.status import alert_lines
from llmtel.quality.checks import read_checks
from llmtel.store.loads import Store
from llmtel.warehouse import published
from llmtel.warehouse.query import rows_if_built
from llmtel.warehouse.verdicts import read_verdicts

_SHOWN_FILES = 12
_SHOWN_ALERTS = 8
_SHOWN_VERDICTS = 50
_COUNTS = ("records", "calls", "events", "excluded", "duplicates", "ignored", "rejected")
_HEADLINES = (
    "calls",
    "total_tokens",
    "cost_usd",
    "rate_429",
    "error_rate",
    "latency_ms_p95",
    "dau",
    "accept_rate",
)
_VERDICTS = "Experiments"

_SHOWN_MODELS = 3
_INPUTS = {
    "latency_ms_p50": ("latency", "`latency_ms`"),
    "dau": ("users and retention", "`user_id`"),
    "accept_rate": ("the funnel", "`accepted` events"),
}


def sections(night: Night) -> list[Section]:
    with published.connect(night.workspace) as connection:
        parts = [
            *(Section(f"Little of {name} was understood", lines) for name, lines in night.advice.items()),
            _files(night, connection),
            _tables(connection),
            *_headlines(connection),
            Section("Unknown, and left out rather than counted as 0", missing_data(connection)),
            _verdicts(connection),
            Section("Open alerts", alert_lines(night.ledger.open_alerts, _SHOWN_ALERTS)),
            _closing(night, connection),
        ]
    return [part for part in parts if part.lines or part.rows]


def artifacts(night: Night) -> dict[str, str]:
    """Markdown by artifact key."""
    parts = [*sections(night), *([Section("Warnings", night.run.warnings)] if night.run.warnings else [])]
    verdicts = [part for part in parts if part.title == _VERDICTS]
    return {"llmtel-summary": as_markdown(parts)} | (
        {"llmtel-verdicts": as_markdown(verdicts)} if verdicts else {}
    )


def _files(night: Night, connection: DuckDBPyConnection) -> Section:
    """All that is new since the last build: `llmtel ingest` or a failed run may have loaded some."""
    before = [run.published_at for run in night.earlier_runs if run.published_at]
    files = connection.execute(
        f"select source_file, min(load_id), max(load_id), {', '.join(f'sum({name})' for name in _COUNTS)} "
        "from loads where loaded_at > ? group by source_file order by sum(rejected) desc, source_file",
        [before[-1] if before else datetime.min],
    ).fetchall()
    skipped = ", ".join(map(str, Store(night.workspace).skipped))
    notes = [f"Loads set aside: {skipped}. `--restore-load ID` brings one back."] if skipped else []
    notes += _exclusions(night, connection)
    if not files:
        return Section("Records", ["Nothing new since the last run.", *notes])

    def row(label: str, some: list[tuple[int, ...]]) -> list[str]:
        return [label, *(f"{sum(column):,}" for column in list(zip(*some, strict=True))[3:])]

    shown = files if len(files) <= _SHOWN_FILES else files[: _SHOWN_FILES // 2]
    rows = [row(file[0], [file]) for file in shown]
    if rest := files[len(shown) :]:
        rows.append(row(f"{len(rest):,} more files (see table loads)", rest))
    if len(files) > 1:
        rows.append(row("Total", files))
    first, last = min(file[1] for file in files), max(file[2] for file in files)
    title = f"Records of load {last}" if first == last else f"Records of loads {first} to {last}"
    table = [["file", *_COUNTS], *rows]
    if not night.settings.exclude:
        column = table[0].index("excluded")
        table = [cells[:column] + cells[column + 1 :] for cells in table]
    return Section(title, notes, table[0], table[1:], is_numeric=True)


def _exclusions(night: Night, connection: DuckDBPyConnection) -> list[str]:
    if not night.settings.exclude:
        return []
    [(excluded,)] = connection.execute("select coalesce(sum(excluded), 0) from loads").fetchall()
    if not excluded:
        return ["`[[exclude]]` matches no call or event. Check its spelling."]
    return [
        f"`[[exclude]]` leaves {excluded:,} of the calls and events out of every table. The store keeps all."
    ]


def _tables(connection: DuckDBPyConnection) -> Section:
    lines = []
    for it in rows_if_built(connection, "from inputs.team_tables order by name"):
        line = f"{it['name']}: {counted(it['row_count'], 'row')}"
        if calls := it["calls"]:
            matched, keyless = it["matched_calls"], calls - it["calls_with_key"]
            line += (
                f", which match {figure(matched / calls, FRACTION)} of live calls ({matched:,} of {calls:,})"
            )
            line += f". {counted(keyless, 'call')} named no {it['key']}" if keyless else ""
        lines.append(f"{line}.")
    return Section("Your tables", lines)


def _headlines(connection: DuckDBPyConnection) -> Iterator[Section]:
    [(first, last, whole)] = connection.execute(
        "select min(day), max(day), max(day) filter (is_complete) from metrics_daily, internal.int_log_span "
        "where dimension = 'all' and metric = 'calls' and day between first_day and last_day"
    ).fetchall()
    if last is None:
        return
    day = whole or last
    values = connection.execute(
        """
        select
            metric,
            unit,
            max(value) filter (day = $week_before),
            max(value) filter (day = $day),
            case "rollup"
                when 'sum' then sum(value)
                when 'ratio' then sum(numerator) / nullif(sum(denominator), 0)
            end
        from metrics_daily inner join (select name as metric, unit, "rollup" from inputs.metrics) using (metric)
        where dimension = 'all' and list_contains($metrics, metric)
        group by metric, unit, "rollup"
        order by list_position($metrics, metric)
        """,
        {"day": day, "week_before": day - timedelta(days=7), "metrics": list(_HEADLINES)},
    ).fetchall()
    header = ["", f"{day - timedelta(days=7):%a %Y-%m-%d}", f"{day:%a %Y-%m-%d}", "all days"]
    in_gaps = connection.execute(
        "select metric, list(day) from internal.int_metric_gaps where dimension = 'all' group by metric"
    ).fetchall()
    gap_days = defaultdict(list, in_gaps)

    def cells(metric: str, unit: str, *numbers: float | None) -> list[str]:
        marks = (day - timedelta(7) in gap_days[metric], day in gap_days[metric], gap_days[metric])
        marked = zip(numbers, marks, strict=True)
        return [figure(value, unit) + ("*" if mark and value is not None else "") for value, mark in marked]

    table = [header] + [[row[0], *cells(*row)] for row in values]
    if (day - first).days < 7:
        table = [[name, *rest] for name, _, *rest in table]
    span = f"{first} to {last}" if first != last else str(last)
    note = [] if whole else [f"{day} is a partial day."]
    if any(gap_days[row[0]] for row in values):
        note.append("* Incomplete: logs are missing. The table data_gaps says which.")
    yield Section(f"Live calls, {span}", note, table[0], table[1:], is_numeric=True)


def _verdicts(connection: DuckDBPyConnection) -> Section:
    rows = [[v.experiment, v.variant, v.verdict or UNKNOWN, v.reason] for v in read_verdicts(connection)]
    header = ["experiment", "variant", "verdict", "why"]
    if len(rows) <= _SHOWN_VERDICTS:
        return Section(_VERDICTS, header=header, rows=rows)
    note = f"{_SHOWN_VERDICTS} of {len(rows):,} variants. The table experiment_verdicts has them all."
    # Those without a verdict are the first to be left out.
    return Section(
        _VERDICTS, [note], header, sorted(rows, key=lambda row: row[2] == UNKNOWN)[:_SHOWN_VERDICTS]
    )


def _closing(night: Night, connection: DuckDBPyConnection) -> Section:
    outcomes = [check.is_passed for check in read_checks(connection)]
    failed = f", {outcomes.count(False)} warned" if False in outcomes else ""
    slowest = sorted(night.run.step_seconds.items(), key=lambda step: -step[1])[:5]
    rest = night.seconds - sum(seconds for _, seconds in slowest)
    times = ", ".join(f"{name} {seconds:.1f}" for name, seconds in [*slowest, ("the rest", max(rest, 0))])
    lines = [f"Checks:    {outcomes.count(True)} passed{failed}", f"Seconds:   {times}"]
    lines.append(f"Warehouse: {night.workspace.warehouse_file}")
    if night.has_report:
        lines.append(f"Report:    {night.workspace.report_file}")
    warnings = f", with {counted(len(night.run.warnings), 'warning')}" if night.run.warnings else ""
    return Section(f"Published in {duration(night.seconds)}{warnings}", lines)


def missing_data(connection: DuckDBPyConnection) -> list[str]:
    """Sentences on what the logs do not show, and on what to log or set to fill each gap."""
    models = connection.execute("""
        select
            nullif(segment, '(none)'),
            coalesce(sum(value) filter (metric = 'answered_calls'), 0)::bigint,
            coalesce(sum(numerator) filter (metric = 'usage_coverage'), 0)::bigint as with_usage,
            -- A call that is billed by the hour, or whose log gives its cost, needs no price.
            least(
                with_usage - coalesce(sum(numerator) filter (metric = 'price_coverage'), 0),
                coalesce(any_value(without_rate), 0)
            )::bigint as unpriced
        from metrics_daily
        left join (
            select coalesce(model, '(none)') as segment, sum(calls_with_usage - calls_with_cost) as without_rate
            from internal.int_spend where kind = 'tokens' group by all
        ) using (segment)
        where dimension = 'model' and metric in ('answered_calls', 'usage_coverage', 'price_coverage')
        group by segment order by unpriced desc, segment
    """).fetchall()
    if not models:
        return ["There are no live calls, so nothing is known of usage, cost, 429s or latency."]
    answered, with_usage = (sum(row[column] for row in models) for column in (1, 2))
    lines = []

    def share(calls: int) -> str:
        return f"{counted(calls, 'answered call')} ({figure(calls / answered, FRACTION)})"

    if with_usage < answered:
        lines.append(
            f"Tokens and cost of {share(answered - with_usage)}: no usage was logged. "
            'For streams, send stream_options={"include_usage": true}.'
        )
    if unpriced := {model or "(no model)": calls for model, _, _, calls in models if calls > 0}:
        more = f" and {len(unpriced) - _SHOWN_MODELS} more" if len(unpriced) > _SHOWN_MODELS else ""
        lines.append(
            f"Cost of {share(sum(unpriced.values()))}: no token price for "
            f"{', '.join(list(unpriced)[:_SHOWN_MODELS])}{more}. "
            'Add [[prices]] to llmtel.toml, or billing = "provisioned" if it is billed by the hour.'
        )
    without_hours = (
        "select deployment from provisioned_daily group by 1 having count(spend_usd) = 0 order by 1"
    )
    lines += [
        f"Spend on the provisioned deployment {name}: give its `units` and `hourly_rate` in llmtel.toml."
        for (name,) in connection.execute(without_hours).fetchall()
    ]
    available = {
        name for (name,) in connection.execute("select metric from metrics where is_available").fetchall()
    }
    if missing := [
        f"{what} (log {cure})" for metric, (what, cure) in _INPUTS.items() if metric not in available
    ]:
        lines.append(
            f"Not in these logs: {', '.join(missing)}. `llmtel metrics` says what each metric needs."
        )
    return lines
