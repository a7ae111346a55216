"""The Prefect server that a command talks to: the team's where PREFECT_API_URL names one, else our own.

Prefect can start a temporary server itself, but only once it is imported, with a time limit that a busy
machine overruns, and as a child that survives a kill. So the same server is started here, in a worker.
"""

import os
import secrets
import shutil
import socket
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from llmtel.errors import LlmtelError
from llmtel.night.worker import Worker, importing
from llmtel.project import PROJECT_DIR

if TYPE_CHECKING:
    from prefect import Flow

ENTRYPOINT = f"{PROJECT_DIR / 'flows' / 'nightly.py'}:nightly"

_QUIET = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    # Logs still reach the server; they only stay off the terminal.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_HANDLERS_DEBUG_LEVEL": "CRITICAL",
}
# Nobody can look at a server that lasts one run, so it need not keep events and task states.
_TEMPORARY = {
    f"PREFECT_SERVER_SERVICES_{service}_ENABLED": "false"
    for service in ("TASK_RUN_RECORDER", "EVENT_PERSISTER", "TRIGGERS")
}


@dataclass(frozen=True)
class OwnServer:
    home: Path
    log_file: Path
    password: str
    """Whoever can reach a Prefect server can run code through it, so even one on 127.0.0.1 has a password."""
    is_temporary: bool = True
    port: int = 0


@dataclass(frozen=True)
class Connection:
    flow: "Flow[..., Any]"
    address: str
    worker: Worker | None = None
    """The process of our own server; None for the team's."""


def temporary_server(private_dir: Path) -> OwnServer:
    return OwnServer(private_dir / "prefect" / "run", private_dir / "logs" / "prefect.log", new_password())


def new_password() -> str:
    return f"llmtel:{secrets.token_urlsafe(16)}"


@contextmanager
def connected(own: OwnServer) -> Iterator[Connection]:
    """The nightly flow, with Prefect's client pointed at a server that answers."""
    url = os.environ.get("PREFECT_API_URL") or None
    with _environment(own.home, is_own=url is None):
        if url:
            flow = _load_flow()
            with _client_of(url):
                yield Connection(flow, _address(url))
            return
        server = _launch(own)
        try:
            flow = _load_flow()
            try:
                port = server.call(_serve, own)
            except _DamagedError:
                # Its database holds nothing that llmtel needs, and a kill can leave it half migrated.
                server.stop()
                shutil.rmtree(own.home, ignore_errors=True)
                server = _launch(own)
                port = server.call(_serve, own)
            with _client_of(f"http://127.0.0.1:{port}/api", own.password):
                yield Connection(flow, f"http://127.0.0.1:{port}", server)
        finally:
            server.stop()
            _fold_log(own.home / "prefect.db")


def _fold_log(database: Path) -> None:
    """A server that was killed leaves megabytes in SQLite's write-ahead log, which this folds into the file."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(database)) as connection:
        connection.execute("pragma wal_checkpoint(truncate)")


@contextmanager
def _environment(home: Path, is_own: bool) -> Iterator[None]:
    """Prefect reads its settings when it is imported, here and in every child."""
    before = dict(os.environ)
    if is_own:
        # Settings meant for another server, such as its database, must not reach ours.
        for name in [name for name in os.environ if name.startswith("PREFECT_")]:
            del os.environ[name]
        for name in ("NO_PROXY", "no_proxy"):
            bypassed = before.get("no_proxy") or before.get("NO_PROXY")
            os.environ[name] = (
                f"{bypassed},127.0.0.1" if bypassed and bypassed != "*" else bypassed or "127.0.0.1"
            )
    elif "PREFECT_HOME" not in os.environ:
        os.environ.setdefault("PREFECT_PROFILES_PATH", os.path.expanduser("~/.prefect/profiles.toml"))  # noqa: PTH111
    home.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("PREFECT_HOME", str(home))
    os.environ.update(_QUIET)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _load_flow() -> "Flow[..., Any]":
    with importing():
        from prefect.flows import load_flow_from_entrypoint

        return load_flow_from_entrypoint(ENTRYPOINT, use_placeholder_flow=False)


@contextmanager
def _client_of(url: str, password: str | None = None) -> Iterator[None]:
    from prefect import get_client, settings
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    changes: dict[Any, Any] = {settings.PREFECT_API_URL: url}
    if password:
        changes[settings.PREFECT_API_AUTH_STRING] = password
    with settings.temporary_settings(changes):
        try:
            with settings.temporary_settings({settings.PREFECT_CLIENT_MAX_RETRIES: 1}):
                get_client(sync_client=True).hello()
        except Exception as error:
            raise _unreachable(url, error) from error
        try:
            yield
        finally:
            # Prefect would otherwise flush these at exit, when the server is already gone.
            EventsWorker.drain_all(timeout=10, at_exit=False)
            APILogWorker.drain_all(timeout=10, at_exit=False)


def _unreachable(url: str, error: Exception) -> LlmtelError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403):
        cause = "refuses the credentials: set PREFECT_API_AUTH_STRING or PREFECT_API_KEY"
    elif status:
        cause = f"answers with status {status}: check that PREFECT_API_URL ends in /api"
    else:
        cause = "cannot be reached: start it, correct PREFECT_API_URL"
    return LlmtelError(
        f"The Prefect server at {_address(url)} {cause}, "
        "or unset PREFECT_API_URL to let llmtel start its own."
    )


def _address(url: str) -> str:
    """The URL without any credentials in it."""
    parts = urlsplit(url)
    return (
        parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        if parts.netloc
        else url.rpartition("@")[2]
    )


class _DamagedError(LlmtelError):
    pass


def _launch(own: OwnServer) -> Worker:
    server = Worker("Prefect server", own.log_file)
    server.warm_up(_serve, own)
    return server


_ports: list[int | LlmtelError] = []


def _serve(own: OwnServer) -> int:
    """In the worker: start the server, once, and return its port when it answers."""
    if not _ports:
        try:
            _ports.append(_start(own))
        except LlmtelError as error:
            _ports.append(error)
    if isinstance(_ports[0], LlmtelError):
        raise _ports[0]
    return _ports[0]


def _start(own: OwnServer) -> int:
    try:
        listener = socket.create_server(("127.0.0.1", own.port))
    except OSError as error:
        raise LlmtelError(
            f"Port {own.port} cannot be used: {os.strerror(error.errno or 0)}. "
            "Set another `port` under [schedule]."
        ) from None
    own.home.mkdir(parents=True, exist_ok=True)
    os.chdir(own.home)  # Prefect would take settings from a prefect.toml or .env in the current folder.
    os.environ.update(
        _TEMPORARY if own.is_temporary else {},
        PREFECT_SERVER_API_AUTH_STRING=own.password,
        PREFECT_SERVER_UI_ENABLED=str(not own.is_temporary),
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(own.home / "ui"),
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="WARNING",
    )
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=own.is_temporary, final=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_keep_alive=60))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise _DamagedError(f"Prefect's server did not start. {own.log_file} says why.")
        time.sleep(0.02)
    return int(listener.getsockname()[1])
