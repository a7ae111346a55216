"""Runs a user's own dbt command on a private copy of the warehouse, which is deleted afterwards."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from llmtel.catalog.macros import model_configs
from llmtel.engines import engine_of
from llmtel.engines.spark.views import show_files
from llmtel.errors import LlmtelError
from llmtel.settings import Settings
from llmtel.transform.dbt import QUIET, ModelError, explain_failure, invoke
from llmtel.transform.inputs import dbt_variables, write_inputs
from llmtel.warehouse import published
from llmtel.warehouse.draft import Draft
from llmtel.workspace import Workspace

_COMMANDS_WITHOUT_DATA = {"ls", "list", "parse", "serve", "--help", "-h", "--version"}


class _Sandbox(Draft):
    """A draft that is never published, in a folder that no night reads."""

    @property
    def folder(self) -> Path:
        return self.sandbox_folder


def run_in_sandbox(
    workspace: Workspace, settings: Settings, arguments: Sequence[str], own_variables: Mapping[str, Any]
) -> int:
    """Returns dbt's exit status. The copy is a DuckDB file, so dbt runs on DuckDB whichever engine built it."""
    published.connect(workspace).close()
    sandbox = _Sandbox(workspace, settings.model_copy(update={"engine": "duckdb"}))
    folder = workspace.private_dir / "dbt-command"
    model_meta = {name: config["meta"] for name, config in model_configs().items()}
    variables = {**dbt_variables(settings), "model_meta": model_meta, **own_variables}

    if _COMMANDS_WITHOUT_DATA.intersection(arguments[:2]):
        outcome = invoke(sandbox, folder, arguments, variables)
    else:
        with _copy_of_warehouse(sandbox):
            # The views over the store are not published, so they are made again first.
            outcome = invoke(sandbox, folder, ["run", "--select", "config.schema:store", *QUIET], variables)
            if not outcome.success:
                raise ModelError(f"dbt failed at {explain_failure(outcome)}")
            outcome = invoke(sandbox, folder, arguments, variables)
    if outcome.exception is not None:
        raise ModelError(f"dbt stopped: {explain_failure(outcome)}")
    return 0 if outcome.success else 1


@contextmanager
def _copy_of_warehouse(sandbox: _Sandbox) -> Iterator[None]:
    """It takes a lock of its own and not the workspace's, so that it never holds up a night."""
    lock = filelock.FileLock(sandbox.folder.with_suffix(".lock"))
    sandbox.workspace.private_dir.mkdir(exist_ok=True, mode=0o700)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise LlmtelError("Another `llmtel dbt` is using this workspace. Wait for it to end.") from None
    try:
        sandbox.discard()
        sandbox.folder.mkdir()
        shutil.copyfile(sandbox.workspace.warehouse_file, sandbox.file)
        with sandbox.connect() as connection:
            connection.execute("create schema changes; create table changes.store as select 1 as load_id")
            show_files(connection, sandbox)
        engine_of(sandbox).show_store()
        write_inputs(sandbox)
        yield
    finally:
        sandbox.discard()
        lock.release()
