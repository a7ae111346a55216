"""Runs a night from the command line: the real flow, with progress and a closing summary."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from llmtel.cli import prefect_server
from llmtel.cli.console import progress_bar, warn
from llmtel.cli.sections import print_sections
from llmtel.night import summary
from llmtel.night.night import check_request, open_night
from llmtel.night.worker import warnings_off
from llmtel.store.loads import Store
from llmtel.workspace import Workspace


def run_night(
    workspace: Workspace,
    paths: Sequence[str | Path] = (),
    full_refresh: bool = False,
    skip_loads: Sequence[int] = (),
    restore_loads: Sequence[int] = (),
    engine: str | None = None,
) -> None:
    """Takes the workspace's lock. Raises LlmtelError if nothing was published."""
    names = [str(path) for path in paths]
    check_request(workspace, names, [*skip_loads, *restore_loads], is_attended=os.isatty(0) or os.isatty(2))
    night = None
    try:
        with warnings_off(), open_night(workspace, full_refresh, progress_bar, engine) as night:
            for load_id in skip_loads:
                Store(workspace).skip(load_id)
            for load_id in restore_loads:
                Store(workspace).restore(load_id)
            with ExitStack() as stack:
                with night.step("prefect", "Starting Prefect"):
                    server = prefect_server.temporary_server(workspace.private_dir)
                    flow = stack.enter_context(prefect_server.connected(server)).flow
                flow(str(workspace.root), names, full_refresh)
            print_sections(summary.sections(night))
    finally:
        for warning in night.run.warnings if night else ():
            warn(warning)
