"""Serves the nightly flow as a Prefect deployment, until stopped."""

import asyncio
import hashlib
import os
import re
import signal
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import filelock
from cronsim import CronSim

from llmtel import history
from llmtel.cli import prefect_server
from llmtel.cli.console import say, warn
from llmtel.errors import LlmtelError, UsageError
from llmtel.night.night import check_settings
from llmtel.night.status import outcome
from llmtel.night.worker import SCHEDULER_PID, warnings_off
from llmtel.settings import load_settings
from llmtel.workspace import Workspace

if TYPE_CHECKING:
    from prefect import Flow

_POLL_SECONDS = 2


def serve(workspace: Workspace) -> None:
    settings = load_settings(workspace)
    check_settings(workspace, settings)
    if not settings.sources and not workspace.store_dir.exists():
        raise UsageError(
            f"A scheduled run would have nothing to read. Add a [[sources]] to {workspace.settings_file}; "
            "`llmtel init` writes one."
        )
    cron, timezone = settings.schedule.cron, settings.schedule.timezone or settings.timezone
    home = workspace.private_dir / "prefect" / "schedule"
    with _only_scheduler(workspace), warnings_off(), suppress(KeyboardInterrupt):
        password_file = workspace.private_dir / "prefect" / "password"
        own = prefect_server.OwnServer(
            home,
            workspace.private_dir / "logs" / "prefect-schedule.log",
            _password(password_file),
            is_temporary=False,
            port=settings.schedule.port or 0,
        )
        with prefect_server.connected(own) as prefect, chdir(home):
            os.environ[SCHEDULER_PID] = str(os.getpid())
            runner = _runner(prefect.flow, workspace, cron, timezone)
            upcoming = next(CronSim(cron, datetime.now(ZoneInfo(timezone))))
            say(f"Serving {workspace.root} on '{cron}' ({timezone}). Next run: {upcoming:%Y-%m-%d %H:%M}.")
            say(
                f"Prefect: {prefect.address}"
                + ("" if prefect.worker is None else f" (password in {password_file})")
            )
            with _watching(workspace, prefect) as server_died:
                try:
                    asyncio.run(runner.start())
                except Exception as error:
                    raise _lost(prefect) from error
                if server_died.is_set():
                    raise _lost(prefect)


def _runner(flow: "Flow[..., Any]", workspace: Workspace, cron: str, timezone: str) -> Any:
    from prefect.runner import Runner
    from prefect.schedules import Cron

    # Two workspaces that share a server, and the name of their folder, must not share a deployment.
    place = hashlib.sha256(os.fsencode(workspace.root)).hexdigest()[:6]
    name = f"{re.sub(r'[^A-Za-z0-9_-]+', '-', workspace.root.name)}-{place}"
    deployment: Any = flow.to_deployment(
        name, schedule=Cron(cron, timezone=timezone), parameters={"workspace": str(workspace.root)}
    )
    deployment.entrypoint = prefect_server.ENTRYPOINT
    runner = Runner(name, limit=1)
    runner.add_deployment(deployment)
    return runner


@contextmanager
def _watching(workspace: Workspace, prefect: prefect_server.Connection) -> Iterator[threading.Event]:
    """Print a line for each run that ends, and stop serving if our own server is gone."""
    done, server_died = threading.Event(), threading.Event()
    told = {run.build_id for run in history.read_runs(workspace)}

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            for run in history.read_runs(workspace, finished_only=True):
                if run.build_id not in told:
                    told.add(run.build_id)
                    say(f"Run {run.build_id} of {run.started_at:%Y-%m-%d %H:%M} UTC: {outcome(run)}")
                    for warning in run.warnings:
                        warn(warning)
            if prefect.worker is not None and not prefect.worker.is_alive:
                server_died.set()
                os.kill(os.getpid(), signal.SIGTERM)
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield server_died
    finally:
        done.set()


def _lost(prefect: prefect_server.Connection) -> LlmtelError:
    return LlmtelError(
        f"The Prefect server at {prefect.address} stopped answering, so no night would run. "
        "Start `llmtel schedule` again; a service manager can do that by itself."
    )


@contextmanager
def _only_scheduler(workspace: Workspace) -> Iterator[None]:
    workspace.private_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        held = filelock.FileLock(workspace.private_dir / "schedule.lock").acquire(blocking=False)
    except filelock.Timeout:
        raise LlmtelError(
            f"`llmtel schedule` is already serving {workspace.root}. Stop that one first."
        ) from None
    with held:
        yield


def _password(path: Path) -> str:
    """Kept between starts, so that a browser stays signed in."""
    if not path.exists() or not path.read_text().strip():
        path.parent.mkdir(exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(f"{prefect_server.new_password()}\n")
    return path.read_text().strip()
