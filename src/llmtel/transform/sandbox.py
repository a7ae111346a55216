"""Runs a user's own dbt command on a private copy of the warehouse, which is deleted afterwards."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import filelock

from llmtel.catalog.macros import model_configs
from llmtel.engines import engine_of
from llmtel.engines.spark.views import show_files
from llmtel.errors import LlmtelError
from llmtel.project import PROJECT_DIR
from llmtel.settings import Settings
from llmtel.transform.dbt import QUIET, ModelError, explain_failure, invoke
from llmtel.transform.inputs import dbt_variables, write_inputs
from llmtel.transform.team import project as team
from llmtel.transform.team.step import public_tables
from llmtel.warehouse import published
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.expired_ids import write_expired_ids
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
    with published.connect(workspace) as connection:
        public = public_tables(connection)
    sandbox = _Sandbox(workspace, settings.model_copy(update={"engine": "duckdb"}))
    folder = workspace.private_dir / "dbt-command"
    model_meta = {name: config["meta"] for name, config in model_configs().items()}
    variables = {**dbt_variables(settings), "model_meta": model_meta, **own_variables}
    dbt = partial(invoke, sandbox, folder, variables=variables, output=team.dbt_output(sandbox))

    if _COMMANDS_WITHOUT_DATA.intersection(arguments[:2]):
        outcome = dbt(arguments, project=_project(sandbox, folder, public))
    else:
        with _copy_of_warehouse(sandbox):
            project = _project(sandbox, folder, public)
            # The views over the store are not published, so they are made again first.
            outcome = dbt(["run", "--select", "config.schema:store", *QUIET], project=project)
            if not outcome.success:
                cause = team.as_in_workspace(explain_failure(outcome))
                advice = "" if outcome.exception else " After an upgrade of llmtel, use `llmtel run` first."
                raise ModelError(f"dbt failed at {cause}{advice}")
            outcome = dbt(arguments, project=project)
    if outcome.exception is not None:
        raise ModelError(f"dbt stopped: {team.as_in_workspace(explain_failure(outcome))}")
    return 0 if outcome.success else 1


def _project(sandbox: _Sandbox, folder: Path, public: Sequence[str]) -> Path:
    """llmtel's project, or a copy of it with the team's models and tables."""
    workspace, tables = sandbox.workspace, sandbox.settings.tables
    has_models = team.has_models(workspace)
    if not has_models and not tables:
        return PROJECT_DIR
    files, unusable = (
        team.read_files(workspace, team.names_in_use(public, tables)) if has_models else ({}, {})
    )
    if unusable:
        raise ModelError(" ".join(unusable.values()))
    team.write_project(folder / "project", files, tables, public, is_whole=True)
    return folder / "project"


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
        sandbox.clear()
        shutil.copyfile(sandbox.workspace.warehouse_file, sandbox.file)
        with sandbox.connect() as connection:
            connection.execute("create schema changes; create table changes.store as select 1 as load_id")
            write_expired_ids(connection, sandbox, is_incremental=False)
            show_files(connection, sandbox)
        engine_of(sandbox).show_store()
        write_inputs(sandbox)
        yield
    finally:
        sandbox.discard()
        lock.release()
