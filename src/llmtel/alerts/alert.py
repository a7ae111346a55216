"""An alert, and the table `alerts`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Literal

import duckdb
import pyarrow as pa

from llmtel.warehouse.tables import write_rows

OPEN_DAYS = 7
"""How long an alert stays open. Older ones are recorded and not sent, so a backfill sends no flood."""


@dataclass(frozen=True)
class Alert:
    alert_id: str
    """The same in every run that finds the same problem, which keeps it from being sent twice."""
    kind: Literal["threshold", "anomaly", "stale_source", "verdict", "failed_night"]
    day: date
    message: str
    metric: str | None = None
    dimension: str | None = None
    segment: str | None = None
    value: float | None = None
    expected: float | None = None
    raised_at: datetime | None = None
    is_open: bool = True
    is_repeat: bool = False


_COLUMNS = {
    "alert_id": (pa.string(), "The same for the same finding in every build."),
    "kind": (pa.string(), "threshold, anomaly, stale_source, verdict or failed_night."),
    "day": (pa.date32(), "The day that it is about."),
    "metric": (pa.string(), "The metric of a threshold or an anomaly."),
    "dimension": (pa.string(), "As in metrics_daily; else source or experiment."),
    "segment": (pa.string(), "As in metrics_daily; else the source's path or the experiment's name."),
    "value": (pa.float64(), "The metric's value; for a stale source, its hours of silence."),
    "expected": (pa.float64(), "The limit, or for an anomaly the usual value on that weekday."),
    "message": (pa.string(), "The alert as it is sent."),
    "raised_at": (pa.timestamp("us"), "When a run first raised it, UTC."),
    "is_open": (pa.bool_(), f"Whether it is still so, or concerns the log's last {OPEN_DAYS} whole days."),
    "is_repeat": (
        pa.bool_(),
        "Whether it is an anomaly that goes on from the day before. Those are not sent.",
    ),
}


def write_alerts(connection: duckdb.DuckDBPyConnection, alerts: Sequence[Alert]) -> None:
    description = "One row per alert, open or past. Those on metrics are found afresh in each build."
    write_rows(connection, "main.alerts", description, _COLUMNS, [asdict(alert) for alert in alerts])
