"""A process that stays for the whole run, so that a slow import is paid once, and beside other work."""

import gc
import multiprocessing
import os
import signal
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar, cast

from llmtel.errors import LlmtelError, explain
from llmtel.processes import follow_parent
from llmtel.progress import Progress, unwatched

SCHEDULER_PID = "LLMTEL_SCHEDULER_PID"
_T = TypeVar("_T")


class Worker:
    """Runs module-level functions in turn. Whatever they print goes to a log file, not to the terminal."""

    def __init__(self, name: str, log_file: Path) -> None:
        self._name, self.log_file = name, log_file
        log_file.parent.mkdir(parents=True, exist_ok=True)
        log_file.write_bytes(b"")
        context = multiprocessing.get_context("spawn")
        self._pipe, their_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(their_end, log_file), name=name)
        with warnings_off():
            resource_tracker.ensure_running()  # It would warn of the locks that a killed worker leaves.
            # The worker inherits this, so Ctrl-C gives no traceback even while it is still importing.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                self._process.start()
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        their_end.close()

    def warm_up(self, function: Callable[..., object], *arguments: object) -> None:
        """Return at once. An error is only logged: the real work will meet it again, and report it."""
        self._send("warm up", function, arguments, {})

    def call(
        self,
        function: Callable[..., _T],
        *arguments: object,
        progress: Progress | None = None,
        **named: object,
    ) -> _T:
        """If `progress` is given, the function gets a `progress` argument that reports back to it."""
        self._send("watch" if progress else "call", function, arguments, named)
        while True:
            try:
                kind, content = self._pipe.recv()
            except (EOFError, ConnectionError):
                raise LlmtelError(
                    f"The {self._name} process ended without a word, most likely killed for lack of memory. "
                    f"Lower `memory` or `threads` under [resources], or see {self.log_file}."
                ) from None
            if kind == "progress":
                (progress or unwatched)(*content)
            elif kind == "error":
                error, trace = content
                raise error from RuntimeError(f"In the {self._name} process:\n{trace}")
            else:
                return cast(_T, content)

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def stop(self) -> None:
        """Kills the process, since it holds nothing to save and its libraries are slow to shut down."""
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _send(self, *request: object) -> None:
        with suppress(ConnectionError):  # If the worker has died, `call` reports it when it reads the answer.
            self._pipe.send(request)


@contextmanager
def importing() -> Iterator[None]:
    """Pause garbage collection. Large imports make no garbage, and run a fifth faster without it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def warnings_off() -> Iterator[None]:
    """Hide Python's warnings, which users cannot act on, here and in processes started meanwhile."""
    if "PYTHONWARNINGS" in os.environ:
        yield
        return
    os.environ["PYTHONWARNINGS"] = "ignore"
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        os.environ.pop("PYTHONWARNINGS", None)


def follow_scheduler() -> None:
    """A run that `llmtel schedule` started ends with it. Prefect would leave it running after a kill."""
    scheduler = os.environ.pop(SCHEDULER_PID, None)

    def wait() -> None:
        while str(os.getppid()) == scheduler:
            time.sleep(0.5)
        os._exit(1)

    if scheduler:
        threading.Thread(target=wait, daemon=True).start()


def _serve(pipe: Connection, log_file: Path) -> None:
    follow_parent()
    with log_file.open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    while True:
        mode, function, arguments, named = pipe.recv()
        if mode == "watch":
            named["progress"] = lambda done, total: pipe.send(("progress", (done, total)))
        answer: tuple[str, Any]
        try:
            if mode == "warm up":
                with importing():
                    answer = "result", function(*arguments)
            else:
                answer = "result", function(*arguments, **named)
        except Exception as error:
            with suppress(OSError):
                traceback.print_exc()
            # Libraries' own exceptions often cannot be unpickled.
            answer = "error", (explain(error), traceback.format_exc())
        if mode != "warm up":
            pipe.send(answer)
