"""Packs splits into tasks and runs them in worker processes, each of which writes Parquet parts."""

import gc
import itertools
import multiprocessing
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pyarrow as pa

from llmtel.errors import LlmtelError
from llmtel.ingest.decoding.split import SPLIT_BYTES, SPLIT_RECORDS, FileChanged, Split
from llmtel.ingest.load.summary import FileSummary, Summaries, add_summaries
from llmtel.ingest.rows.labels import clean_labels
from llmtel.ingest.rows.reader import read_split
from llmtel.processes import spawn_pool
from llmtel.settings.runtime import Resources
from llmtel.store.admission import Admission
from llmtel.store.parts import write_part
from llmtel.store.schema import LOADED, Row, to_table


@dataclass(frozen=True)
class Task:
    splits: tuple[Split, ...]
    number: int
    load_id: int
    folder: Path
    admission: Admission

    def without_bytes(self) -> Self:
        return replace(self, splits=tuple(split.without_bytes() for split in self.splits))


MapTasks = Callable[[Callable[[Task], Summaries], Iterator[Task]], Iterable[Summaries]]
"""Like `map`, but results may come in any order. Tasks hold their data, so it should take them lazily."""

_SMALL_LOAD_TASKS = 2
_FEWEST_ROWS = 500
_MAX_WORKERS = 16  # The one process that scans the files cannot keep more workers busy.
_BYTES_PER_PROCESS = 350e6


class _Part:
    """Collects one table's rows. An Arrow table costs 100 kB however few rows it has, so small files share one."""

    def __init__(self, schema: pa.Schema, load_id: int) -> None:
        self._schema, self._load_id = schema, load_id
        self._tables: list[pa.Table] = []
        self._rows: list[Row] = []
        self._origins: dict[str, list[str]] = defaultdict(list)

    def add(self, rows: Sequence[Row], split: Split) -> None:
        self._rows += rows
        self._origins["file_id"] += [split.file_id] * len(rows)
        self._origins["source_file"] += [split.source_file] * len(rows)
        if len(self._rows) >= _FEWEST_ROWS:
            self._convert()

    def table(self) -> pa.Table:
        self._convert()
        return pa.concat_tables(self._tables)

    def _convert(self) -> None:
        table = to_table(self._rows, self._schema, self._load_id)
        for name, values in self._origins.items():
            field = self._schema.field(name)
            table = table.set_column(self._schema.get_field_index(name), field, pa.array(values, field.type))
        self._tables.append(table)
        self._rows, self._origins = [], defaultdict(list)


def write_parts(task: Task) -> Summaries:
    """Write a task's rows as Parquet. It is safe to retry, because it writes the same parts again."""
    summaries: Summaries = {}
    parts: dict[str, _Part] = {}
    for split in map(Split.with_bytes, task.splits):
        for rows in read_split(split):
            add_summaries(summaries, {split.file_id: FileSummary.of(split.source_file, rows)})
            for name in ("calls", "events", "tool_runs", "rejects"):
                if batch := getattr(rows, name):
                    parts.setdefault(name, _Part(LOADED[name], task.load_id)).add(batch, split)
    for name, part in parts.items():
        table = clean_labels(part.table())
        admitted = table if name == "rejects" else task.admission.apply(name, table)
        if len(admitted) < len(table):
            left_out = Counter(table["file_id"].to_pylist()) - Counter(admitted["file_id"].to_pylist())
            for file_id, count in left_out.items():
                summaries[file_id] = summaries[file_id].ignoring(name, count)
        if len(admitted):
            write_part(admitted, task.folder / name / f"{task.number:06d}.parquet")
    return summaries


def pack_splits(splits: Iterable[Split]) -> Iterator[tuple[Split, ...]]:
    """Group small splits into one task, so that many small files do not become as many small parts."""
    pack: list[Split] = []
    fullness = 0.0
    for split in splits:
        pack.append(split)
        records = len(split.lines) + len(split.rejects)
        fullness += max((len(split.data) + len(split.before)) / SPLIT_BYTES, records / SPLIT_RECORDS)
        if fullness >= 0.6:
            yield tuple(pack)
            pack, fullness = [], 0.0
    if pack:
        yield tuple(pack)


def affordable_workers(resources: Resources) -> int:
    """How many workers fit in the memory setting, leaving one share for the process that scans the files."""
    processes = int(resources.memory_bytes / _BYTES_PER_PROCESS)
    return max(1, min(resources.threads, processes - 1, _MAX_WORKERS))


def map_on_cores(workers: int) -> MapTasks:
    def map_tasks(work: Callable[[Task], Summaries], tasks: Iterator[Task]) -> Iterator[Summaries]:
        first = deque(itertools.islice(tasks, _SMALL_LOAD_TASKS + 1))
        # Starting workers takes longer than a small load does.
        is_small = len(first) <= _SMALL_LOAD_TASKS
        every = itertools.chain((first.popleft() for _ in range(len(first))), tasks)
        return map(work, every) if is_small or workers == 1 else _in_pool(work, every, workers)

    return map_tasks


class _NoPandas:
    """Blocks the import of pandas, on which Arrow would spend half a second just to check a list's type."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _in_worker(work: Callable[[Task], Summaries], task: Task) -> Summaries:
    """Run a task with the garbage collector off for speed. Only exceptions leave cycles, so that is safe."""
    if multiprocessing.parent_process() and gc.isenabled():
        sys.meta_path.insert(0, _NoPandas)
        gc.disable()
    try:
        return work(task)
    finally:
        gc.collect(0)


def _in_pool(work: Callable[[Task], Summaries], tasks: Iterator[Task], workers: int) -> Iterator[Summaries]:
    pool = spawn_pool(workers)
    running: deque[tuple[Task, Future[Summaries]]] = deque()

    def finish() -> Summaries:
        task, future = running.popleft()
        try:
            return future.result()
        except FileChanged:
            return pool.submit(_in_worker, work, task).result()

    try:
        for task in tasks:
            running.append((task, pool.submit(_in_worker, work, task.without_bytes())))
            if len(running) > workers + 1:
                yield finish()
        while running:
            yield finish()
    except BrokenExecutor:
        raise LlmtelError(
            "A process that was reading logs died, and nothing was loaded. If memory ran out, lower "
            "resources.threads. A script of your own has to call llmtel under `if __name__ == '__main__':`."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
