"""The nightly step: writes report.html from the published warehouse.

`report/figures.py` reads the metrics. This module reads what the page's filters do not apply to: alerts,
checks, readouts and evaluations.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import duckdb

from llmtel.durable import replacing
from llmtel.errors import LlmtelError
from llmtel.report import page
from llmtel.report.days import read_calendar
from llmtel.report.figures import read_figures
from llmtel.report.links import view_of
from llmtel.report.readout_page import effects
from llmtel.report.spend import read_limits
from llmtel.warehouse import published
from llmtel.warehouse.query import Row, read_rows, rows_if_built
from llmtel.workspace import Workspace

MOST_ALERTS = 50
MOST_READOUTS = 12
_MOST_SEGMENTS = 4
_MOST_GAPS = 10
_LEADING = ("accuracy", "ece", "claim_recall", "counterfactual_fairness", "denoised_ms_per_output_token")

MOST_BYTES = 9_500_000
_DAY_LIMITS = (371, 273, 182, 91, 35)
_SCRIPTS = (
    "figures",
    "drivers",
    "charts",
    "effects",
    "tiles",
    "panels",
    "section_panels",
    "tools",
    "address",
    "overview",
    "report",
)


@dataclass(frozen=True)
class Health:
    alerts: list[Row]
    alert_count: int
    gaps: list[Row]
    failed_checks: list[Row]
    passed_checks: int
    build: Row | None
    bad_builds: list[Row]
    records: Row
    rejects: list[Row]


@dataclass(frozen=True)
class Comparison:
    """Evaluation metrics in rows, and the segments of one dimension in columns."""

    dimension: str
    segments: list[str]
    cells: dict[str, dict[str, Row]]
    left_out: int
    leading: list[str]
    """The metrics that stay in view when the table is long: one of each family."""


def write_report(workspace: Workspace) -> Path:
    """It covers the last year, or fewer days where a year would be too large to mail."""
    with published.connect(workspace) as connection:
        for most_days in _DAY_LIMITS:
            try:
                html = _render(connection, workspace, most_days).encode()
            except (duckdb.CatalogException, duckdb.BinderException) as error:
                raise LlmtelError(
                    f"{workspace.warehouse_file} lacks something that the report needs: another version "
                    "of llmtel may have built it. `llmtel run` builds it afresh."
                ) from error
            if len(html) <= MOST_BYTES:
                break
    with replacing(workspace.report_file) as scratch:
        scratch.write_bytes(html)
    return workspace.report_file


def _render(connection: duckdb.DuckDBPyConnection, workspace: Workspace, most_days: int) -> str:
    calendar = read_calendar(connection, most_days)
    figures = read_figures(connection, calendar) if calendar else None
    readouts = _read_readouts(connection)
    drawn = [[row for row in effects(readout) if row["is_valid"]] for readout in readouts[:MOST_READOUTS]]
    calibration = rows_if_built(connection, "from calibration_bins where dimension = 'all' order by bin")
    return page.render(
        "report.html",
        scripts=page.chart_scripts(_SCRIPTS, workspace.private_dir / "cache"),
        title=f"llmtel report, {calendar.last_day}" if calendar else "llmtel report",
        is_synthetic=workspace.demo_marker.exists(),
        calendar=calendar,
        figures=figures,
        health=_read_health(connection),
        view_of=lambda alert: view_of(alert, figures),
        limits=read_limits(connection),
        readouts=readouts,
        effects=drawn,
        toxicity=_read_toxicity(connection),
        evaluations=_read_evaluations(connection),
        has_calibration=bool(calibration),
        data=page.pack((figures.data if figures else {}) | {"effects": drawn, "calibration": calibration}),
    )


def _read_health(connection: duckdb.DuckDBPyConnection) -> Health:
    alerts = rows_if_built(
        connection,
        f"""
        select *, count(*) over () as open_count from alerts where is_open and not is_repeat
        order by kind = 'verdict', kind not in ('failed_night', 'stale_source'), day desc,
            kind = 'anomaly', coalesce(dimension, 'all') <> 'all', message
        limit {MOST_ALERTS}
        """,
    )
    checks = rows_if_built(connection, "from quality_checks order by suite, check_name")
    builds = rows_if_built(connection, "from builds order by started_at desc limit 14")
    [records] = read_rows(
        connection,
        "select count(distinct source_file) as files, "
        "coalesce(sum(columns('^(records|calls|events|duplicates|ignored|rejected|borrowed_times)$')), 0) "
        "from loads",
    )
    return Health(
        alerts=alerts,
        alert_count=alerts[0]["open_count"] if alerts else 0,
        gaps=rows_if_built(
            connection,
            "select message, is_ongoing, count(*) over () as total from data_gaps where not is_explained "
            f"order by is_ongoing desc, first_day desc, message limit {_MOST_GAPS}",
        ),
        failed_checks=[check for check in checks if check["is_passed"] is False],
        passed_checks=sum(check["is_passed"] is True for check in checks),
        build=next((build for build in builds if build["is_current"]), None),
        bad_builds=[build for build in builds if build["status"] != "published"],
        records=records,
        rejects=read_rows(
            connection,
            """
            select reason, count(*) as records,
                arg_max(
                    concat(parse_filename(source_file), ':', source_line), (load_id, source_file, source_line)
                ) as latest
            from rejected_records group by reason order by records desc, reason limit 6
            """,
        ),
    )


def _read_readouts(connection: duckdb.DuckDBPyConnection) -> list[Row]:
    """Running experiments come first, and among them those whose verdict calls for a decision."""
    stored = rows_if_built(connection, "select readout from internal.experiment_readouts")
    readouts = [json.loads(row["readout"]) for row in stored]
    urgency = ("do_not_ship", "ship", "ready_for_ab", "invalid", "inconclusive", "keep_running", None)

    def order(readout: Row) -> tuple[bool, int, str]:
        ranks = [urgency.index(verdict["verdict"]) for verdict in readout["verdicts"]]
        return readout["has_ended"], min(ranks, default=len(urgency)), readout["experiment"]

    return sorted(readouts, key=order)


def _read_toxicity(connection: duckdb.DuckDBPyConnection) -> Row | None:
    """The last day with toxicity scores. The report quotes its scorer, threshold and coverage."""
    query = "from toxicity_daily where dimension = 'all' and scored_responses > 0 order by day desc limit 1"
    return next(iter(rows_if_built(connection, query)), None)


def _read_evaluations(connection: duckdb.DuckDBPyConnection) -> list[Comparison]:
    """The main metrics overall and by model, and accuracy and rubrics by each tag."""
    found = rows_if_built(
        connection,
        """
        from evaluations
        where not contains(metric, '.') and (
            dimension in ('all', 'model')
            or (starts_with(dimension, 'tags.') and family in ('accuracy', 'rubric'))
        )
        qualify bool_or(value is not null) over (partition by metric)
        order by family <> 'accuracy', family, metric, dimension <> 'all', n desc, segment
        """,
    )
    tags = sorted({row["dimension"] for row in found} - {"all", "model"})
    groups = {"model": ("all", "model")} | {tag: (tag,) for tag in tags[:4]}
    compared = (
        _compare(name, [row for row in found if row["dimension"] in kinds]) for name, kinds in groups.items()
    )
    return [comparison for comparison in compared if comparison.cells]


def _compare(dimension: str, found: list[Row]) -> Comparison:
    cells: dict[str, dict[str, Row]] = {}
    for row in found:
        cells.setdefault(row["metric"], {})["" if row["dimension"] == "all" else row["segment"]] = row
    segments = list(dict.fromkeys(segment for row in cells.values() for segment in row))
    segments.sort(key=lambda segment: segment != "")
    leading: dict[str, str] = {}
    for row in found:
        if row["family"] not in leading or row["metric"] in _LEADING:
            leading[row["family"]] = row["metric"]
    left_out = len(segments[_MOST_SEGMENTS:])
    return Comparison(dimension, segments[:_MOST_SEGMENTS], cells, left_out, list(leading.values()))
