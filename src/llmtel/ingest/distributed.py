"""Runs the ingest step on an engine's cluster, whose machines share the workspace's file system."""

import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from llmtel.engines import engine_of
from llmtel.engines.engine import Engine
from llmtel.ingest.decoding.split import FileChanged
from llmtel.ingest.files.discovery import Paths
from llmtel.ingest.load.summary import LoadSummary, Summaries
from llmtel.ingest.load.workers import Task
from llmtel.ingest.step import ingest
from llmtel.progress import Progress, unwatched
from llmtel.warehouse.draft import Draft


def ingest_on_engine(draft: Draft, paths: Paths = (), progress: Progress = unwatched) -> LoadSummary:
    engine = engine_of(draft)
    map_tasks = partial(_map_tasks, engine) if engine.has_session else None
    return ingest(draft.workspace, draft.settings, paths, progress, map_tasks=map_tasks)


def _map_tasks(
    engine: Engine, work: Callable[[Task], Summaries], tasks: Iterator[Task]
) -> Iterator[Summaries]:
    running: deque[Task] = deque()

    def send(task: Task) -> Task:
        running.append(task)
        return task.without_bytes()

    task = None
    for outcome in engine.map(partial(_attempt, work), map(send, tasks)):
        task = running.popleft()
        if outcome is None:
            [outcome] = engine.map(partial(_attempt, work), [task])
        assert outcome is not None
        folder, summaries = outcome
        for part in folder.glob("*/*.parquet"):
            (task.folder / part.parent.name).mkdir(exist_ok=True)
            part.rename(task.folder / part.parent.name / part.name)
        yield summaries
    if task:
        shutil.rmtree(task.folder / "attempts")


def _attempt(work: Callable[[Task], Summaries], task: Task) -> tuple[Path, Summaries] | None:
    """Run a task, or return None if this machine finds the log changed, so that its bytes must be sent.

    Each attempt has its own folder, because a machine that the engine has given up on may still be writing.
    """
    (task.folder / "attempts").mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=task.folder / "attempts"))
    try:
        return folder, work(replace(task, folder=folder))
    except FileChanged:
        return None
