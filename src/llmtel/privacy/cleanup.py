"""Deletes the copies of personal data outside the store's loads: drafts, builds, logs and run history.

A run never prints a record, but a library's error message can quote any value in one.
"""

import re
import shutil
from collections.abc import Collection
from typing import Any

import duckdb
import filelock

from llmtel import history
from llmtel.errors import LlmtelError
from llmtel.store.loads import Store
from llmtel.store.queries import spill_folder
from llmtel.warehouse import published
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.last_good import abandon_last_good
from llmtel.workspace import Workspace

DELETED = "`llmtel forget` deleted this message."


def delete_unfinished(draft: Draft) -> None:
    """Delete what a killed command was writing. The caller holds the lock, so none of it is in use."""
    workspace = draft.workspace
    store = Store(workspace)
    for folder in (store.root / "incoming", spill_folder(store), draft.folder, draft.spark_scratch):
        if folder.exists():
            shutil.rmtree(folder)
    outputs = (workspace.warehouse_file, workspace.report_file)
    for path in [*store.root.rglob(".*.partial"), *(p.with_name(f".{p.name}.partial") for p in outputs)]:
        path.unlink(missing_ok=True)
    if draft.expiry_folder.exists():
        abandon_last_good(draft)
    # Stores of format 1 came with this second copy of the warehouse.
    (workspace.private_dir / "last-good.duckdb").unlink(missing_ok=True)


def has_held_team_tables(draft: Draft) -> bool:
    """Those can name people whom no record does. The schema `custom` stays when its last table is dropped."""
    try:
        with published.connect(draft.workspace) as connection:
            return bool(connection.execute("from duckdb_schemas() where schema_name = 'custom'").fetchall())
    except (duckdb.Error, LlmtelError):
        return bool(draft.settings.tables)


def clear_run_records(workspace: Workspace, users: Collection[str]) -> list[str]:
    """Delete the logs, every error message, and each other sentence that names a user. Returns warnings."""
    private = workspace.private_dir
    had_traces = _clear_history(workspace, users)
    for folder in (private / "dbt", private / "dbt-command", private / "prefect" / "run"):
        if folder.exists():
            shutil.rmtree(folder)
    for log in (private / "logs").glob("*"):
        log.write_bytes(b"")  # Emptied, not deleted: a scheduler may have it open.
    try:
        with filelock.FileLock(private / "schedule.lock", blocking=False):
            if (private / "prefect" / "schedule").exists():
                shutil.rmtree(private / "prefect" / "schedule")
    except filelock.Timeout:
        if had_traces:
            return [
                "`llmtel schedule` is running, so its Prefect database keeps the messages of earlier runs, "
                "which may quote an id. To delete it too, stop the scheduler and give this command again."
            ]
    return []


def _clear_history(workspace: Workspace, users: Collection[str]) -> bool:
    """Whether there was anything to delete."""
    checked: dict[str, bool] = {}
    errors: set[str] = set()

    def is_trace(sentence: str) -> bool:
        if sentence not in checked:
            checked[sentence] = any(error in sentence for error in errors) or any(
                user in sentence and re.search(rf"(?<!\w){re.escape(user)}(?!\w)", sentence) for user in users
            )
        return checked[sentence]

    # Read as plain JSON, because this step may not import the alerts' classes and needs only their messages.
    runs: list[dict[str, Any]] = history.recall(workspace, "runs", list) or []
    ledger: dict[str, Any] = history.recall(workspace, "alerts", dict) or {}
    errors.update(run["error"] for run in runs if run.get("error") not in (None, "", DELETED))
    for alert in ledger.get("alerts", ()):
        alert["message"] = DELETED if is_trace(alert["message"]) else alert["message"]
    for run in runs:
        run["error"] = run.get("error") and DELETED
        run["warnings"] = [DELETED if is_trace(warning) else warning for warning in run.get("warnings", ())]
    # The alerts are saved first. After a kill, the runs' errors are still there to show which to delete.
    history.remember(workspace, "alerts", ledger)
    history.remember(workspace, "runs", runs)
    return bool(errors) or any(checked.values())
