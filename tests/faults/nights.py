"""Whole nights at a fraction of their cost, and kills at chosen points in them.

One process imports dbt and Great Expectations once, and forks for each night. The fork runs flows/nightly.py
itself, with stand-ins only for Prefect's decorators and for the worker processes.
"""

import atexit
import contextlib
import functools
import multiprocessing
import os
import runpy
import signal
import sys
import tempfile
import threading
import traceback
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import Mock

from llmtel.errors import LlmtelError
from llmtel.night import warm_up
from llmtel.night.night import Night, open_night
from llmtel.processes import spawn_pool
from llmtel.project import PROJECT_DIR
from tests.building import new_workspace
from tests.faults.traffic import SETTINGS, deliver

_TIMEOUT_SECONDS = 900
_FILE_EVENTS = ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod")


@dataclass(frozen=True)
class Kill:
    """SIGKILL, a moment after a tick of one of the flow's steps, and at its end at the latest.

    A tick is the step's start, a report of progress, or a file operation in the workspace. They are counted,
    so that the same point is hit on any machine.
    """

    step: int
    tick: int
    delay_seconds: float = 0


@dataclass
class Outcome:
    is_killed: bool = False
    error: str | None = None
    warnings: tuple[str, ...] = ()
    steps: list[str] = field(default_factory=list)
    ticks: list[int] = field(default_factory=list)


def night(workspace, *, kill=None, full_refresh=False, before=None):
    """`before` is {name of a step: function to call before it starts}."""
    return _nursery().submit(_fork, workspace, kill, full_refresh, before or {}).result(_TIMEOUT_SECONDS)


def good_night(workspace, **options):
    outcome = night(workspace, **options)
    assert not outcome.is_killed and not outcome.error, outcome
    assert not [warning for warning in outcome.warnings if "warehouse is published, but" in warning], outcome
    return outcome


@functools.cache
def _nursery():
    pool = spawn_pool(1)
    atexit.register(pool.shutdown)
    pool.submit(_warm_up).result(_TIMEOUT_SECONDS)
    return pool


def _warm_up():
    warnings.simplefilter("ignore")
    os.environ["OPENAI_API_KEY"] = "for the tests' own server"
    warm_up.great_expectations()
    with tempfile.TemporaryDirectory() as folder:
        workspace = new_workspace(Path(folder), SETTINGS)
        deliver(workspace, 0)
        outcome = _run(workspace, None, False, {})
    assert outcome.error is None


def _fork(workspace, kill, full_refresh, before):
    ours, theirs = multiprocessing.Pipe()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(_TIMEOUT_SECONDS)
            theirs.send(_run(workspace, kill, full_refresh, before))
        except BaseException:
            traceback.print_exc()
        os._exit(0)
    theirs.close()
    outcome = None
    with ours, contextlib.suppress(EOFError):
        outcome = ours.recv()
    if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL:
        return Outcome(is_killed=True)
    assert outcome, "The night crashed."
    return outcome


def _run(workspace, kill, full_refresh, before):
    outcome = Outcome()

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def tick(*_):
        if outcome.ticks:
            if kill and (kill.step, kill.tick) == (len(outcome.ticks) - 1, outcome.ticks[-1]):
                threading.Timer(kill.delay_seconds, die).start() if kill.delay_seconds else die()
            outcome.ticks[-1] += 1

    def on_event(event, arguments):
        if event in _FILE_EVENTS and str(arguments[0]).startswith(str(workspace.root)):
            tick()

    def run_step(step, *arguments):
        outcome.steps.append(step.__name__)
        outcome.ticks.append(0)
        tick()
        if step.__name__ in before:
            before[step.__name__]()
        step(*arguments)
        if kill and kill.step == len(outcome.steps) - 1:
            die()

    sys.addaudithook(on_event)
    flow = _without_prefect(run_step)
    try:
        with open_night(workspace, full_refresh, lambda label: contextlib.nullcontext(tick)) as opened:
            flow(str(workspace.root))
        outcome.warnings = opened.run.warnings
    except LlmtelError as error:
        outcome.error = str(error)
    return outcome


def _without_prefect(run_step):
    def task(step=None, **_):
        return functools.partial(run_step, step) if step else task

    prefect = Mock(flow=lambda **_: lambda flow: flow, task=task)
    sys.modules.update(dict.fromkeys(["prefect", "prefect.artifacts", "prefect.cache_policies"], prefect))
    Night.worker = lambda self, name: Mock(call=lambda work, *given, **named: work(*given, **named))
    return runpy.run_path(str(PROJECT_DIR / "flows" / "nightly.py"))["nightly"]
