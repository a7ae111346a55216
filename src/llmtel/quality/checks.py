"""A check's outcome, and the table `quality_checks`."""

from dataclasses import asdict, dataclass
from typing import Literal

import duckdb
import pyarrow as pa

from llmtel.warehouse.query import read_rows
from llmtel.warehouse.tables import write_rows

_COLUMNS = {
    "suite": (pa.string(), "The Great Expectations suite."),
    "check_name": (pa.string(), "The check's name in its suite."),
    "description": (pa.string(), "What is expected."),
    "severity": (
        pa.string(),
        "block: an invariant of llmtel's, which stops publishing. warn: on the team's data.",
    ),
    "is_passed": (pa.bool_(), "Whether it held. NULL where there was nothing to check."),
    "checked_rows": (
        pa.int64(),
        "How many rows were judged: tables, totals, metrics, files or sampled calls.",
    ),
    "failed_rows": (pa.int64(), "How many of them failed. Some checks allow a few."),
    "observed": (pa.string(), "What was found, if it failed."),
    "advice": (pa.string(), "What to do if it fails."),
}


@dataclass(frozen=True)
class Check:
    suite: str
    check_name: str
    description: str
    severity: Literal["block", "warn"]
    is_passed: bool | None
    """None where there was nothing to check."""
    checked_rows: int
    failed_rows: int
    observed: str | None
    advice: str | None


def read_checks(connection: duckdb.DuckDBPyConnection) -> list[Check]:
    return [Check(**row) for row in read_rows(connection, "from main.quality_checks")]


def write_checks(connection: duckdb.DuckDBPyConnection, checks: list[Check]) -> None:
    description = "One row per check that Great Expectations ran on this build before it was published."
    write_rows(connection, "main.quality_checks", description, _COLUMNS, [asdict(check) for check in checks])
