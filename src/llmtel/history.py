"""The record of earlier runs. It is kept outside the warehouse, because a failed run publishes nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeVar

import duckdb
import filelock
import msgspec
import pyarrow as pa

from llmtel.store.loads import write_json
from llmtel.warehouse.tables import write_rows
from llmtel.workspace import Workspace

_KEPT_RUNS = 1000
_T = TypeVar("_T")

_TIME = pa.timestamp("us")
_COLUMNS = {
    "build_id": (pa.int32(), "The run's number in this workspace."),
    "status": (pa.string(), "published; failed; killed, where it left no word; or cancelled, as by Ctrl-C."),
    "is_current": (pa.bool_(), "Whether this is the run that published this file."),
    "started_at": (_TIME, "When the run started, UTC."),
    "published_at": (_TIME, "When it published the warehouse, UTC. NULL if it did not."),
    "seconds": (pa.float64(), "How long it took; for the current run, until publishing."),
    "is_full_refresh": (pa.bool_(), "Whether --full-refresh was asked for."),
    "last_load_id": (pa.int32(), "The newest load that was in the store."),
    "llmtel_version": (pa.string(), "The version of llmtel that ran."),
    "step": (pa.string(), "The step in which it ended without publishing."),
    "error": (pa.string(), "Why it failed."),
    "warnings": (pa.list_(pa.string()), "What it warned of; for the current run, until publishing."),
    "step_seconds": (pa.map_(pa.string(), pa.float64()), "How long each step took."),
}


@dataclass(frozen=True)
class Run:
    build_id: int
    started_at: datetime
    llmtel_version: str
    status: Literal["running", "published", "failed", "killed", "cancelled"] = "running"
    is_full_refresh: bool = False
    step: str | None = None
    """The step that it is in, or that it ended in without publishing."""
    published_at: datetime | None = None
    seconds: float | None = None
    last_load_id: int | None = None
    error: str | None = None
    warnings: tuple[str, ...] = ()
    step_seconds: dict[str, float] = field(default_factory=dict)


def utc_now() -> datetime:
    """With no zone attached, like every time in the warehouse."""
    return datetime.now(UTC).replace(tzinfo=None)


def read_runs(workspace: Workspace, finished_only: bool = False) -> list[Run]:
    """Oldest first. A run that never recorded its end, and whose process is gone, shows as killed."""
    was_alive = _is_alive(workspace)
    runs = recall(workspace, "runs", list[Run]) or []
    # Checked before and after reading, or a run that starts or ends meanwhile would look killed.
    going_on = [runs.pop()] if runs and (was_alive or _is_alive(workspace)) else []
    finished = [replace(run, status="killed") if run.status == "running" else run for run in runs]
    return finished if finished_only else finished + going_on


def write_runs(workspace: Workspace, runs: list[Run]) -> None:
    remember(workspace, "runs", runs[-_KEPT_RUNS:])


@contextmanager
def alive(workspace: Workspace) -> Iterator[None]:
    """Hold a lock that shows a run is going on.

    It is not the workspace's lock, because probing that one could make a starting run fail to get it.
    """
    with filelock.FileLock(_folder(workspace) / "alive"):
        yield


def recall(workspace: Workspace, name: str, shape: type[_T]) -> _T | None:
    """None where there is no such record. A damaged one counts as none: history must not stop a night."""
    try:
        return msgspec.json.decode((_folder(workspace) / f"{name}.json").read_bytes(), type=shape)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def remember(workspace: Workspace, name: str, record: object) -> None:
    write_json(_folder(workspace) / f"{name}.json", record)


def _is_alive(workspace: Workspace) -> bool:
    if not _folder(workspace).is_dir():
        return False
    try:
        with filelock.FileLock(_folder(workspace) / "alive", blocking=False):
            return False
    except filelock.Timeout:
        return True


def _folder(workspace: Workspace) -> Path:
    return workspace.private_dir / "history"


def write_builds(connection: duckdb.DuckDBPyConnection, runs: Sequence[Run]) -> None:
    """Write the table `builds`. The last of the runs is the one that is about to publish it."""
    rows = [asdict(run) | {"is_current": run is runs[-1]} for run in runs]
    description = "One row per run, failed ones too, up to the one that published this file; at most 1,000."
    write_rows(connection, "main.builds", description, _COLUMNS, rows)
