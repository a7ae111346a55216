import os
import pickle
import signal
import subprocess
import sys

import pyarrow.compute as pc
import pytest

from llmtel.ingest.load.workers import affordable_workers, map_on_cores
from llmtel.settings.runtime import Resources
from llmtel.store.admission import Admission
from llmtel.store.schema import to_table
from tests.ingest.loading import numbered


def test_tasks_can_travel_run_in_any_order_and_run_twice(loader, small_splits):
    def elsewhere(work, tasks):
        for task in reversed(list(tasks)):
            work(task)
            yield pickle.loads(pickle.dumps(work))(pickle.loads(pickle.dumps(task)))

    loader.write("a.jsonl", numbered(*range(50)))
    assert loader.load(map_tasks=elsewhere).total.call_records == 50
    assert loader.numbers() == list(range(50))


def test_worker_processes(loader, small_splits):
    loader.write("a.jsonl", numbered(*range(100)))
    loader.load(map_tasks=map_on_cores(2))
    assert loader.column("prompt_tokens") == list(range(100))
    assert loader.column("source_line") == list(range(1, 101))


@pytest.mark.parametrize(("threads", "memory", "workers"), [(2, "2GB", 2), (32, "2 gb", 4), (8, "512MiB", 1)])
def test_memory_setting_caps_the_workers(threads, memory, workers):
    assert affordable_workers(Resources(threads=threads, memory=memory)) == workers


def test_many_small_files_make_one_part_and_start_no_worker(loader, monkeypatch):
    monkeypatch.delattr("llmtel.ingest.load.workers.spawn_pool")
    for number in range(30):
        loader.write(f"{number}.json", numbered(number))
    loader.load(map_tasks=map_on_cores(2))
    assert len(loader.store.datasets()["calls"].files) == 1


def test_rows_that_are_not_admitted_count_as_ignored(loader, monkeypatch):
    monkeypatch.setattr(
        Admission, "apply", lambda self, name, rows: rows.filter(pc.field("prompt_tokens") > 1)
    )
    loader.write("a.jsonl", numbered(1, 2, 3))
    summary = loader.load()
    assert (
        summary.total.records,
        summary.total.call_records,
        summary.total.ignored_records,
        loader.numbers(),
    ) == (
        3,
        2,
        1,
        [2, 3],
    )


def test_full_disk_commits_nothing(loader, monkeypatch):
    def fail(rows, path):
        raise OSError(28, "No space left on device")

    loader.write("a.jsonl", numbered(1))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("llmtel.ingest.step.write_part", fail)
        loader.load()
    assert (loader.store.last_load_id, list(loader.root.rglob("*.parquet"))) == (0, [])
    loader.load()
    assert loader.numbers() == [1]


def test_load_that_is_killed_leaves_nothing_visible_and_is_finished_by_the_next(loader):
    path = loader.write("a.jsonl", numbered(1, 2))
    script = (
        "import os, sys; from llmtel.cli.app import main; from llmtel.store.loads import Store;"
        "Store.commit = lambda *_: os.kill(os.getpid(), 9); main(['ingest', '-w', *sys.argv[1:]])"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    killed = subprocess.run([sys.executable, "-c", script, loader.root, path], env=environment, check=False)
    assert killed.returncode == -signal.SIGKILL
    assert (loader.numbers(), (loader.root / "store/incoming").exists()) == ([], True)
    loader.load()
    assert (loader.numbers(), (loader.root / "store/incoming").exists()) == ([1, 2], False)


def test_small_files_share_arrow_tables_and_keep_their_names(loader, monkeypatch):
    sizes = []

    def counting(rows, *arguments):
        sizes.append(len(rows))
        return to_table(rows, *arguments)

    monkeypatch.setattr("llmtel.ingest.load.workers.to_table", counting)
    monkeypatch.setattr("llmtel.ingest.load.workers._FEWEST_ROWS", 4)
    for number in range(5):
        loader.write(f"{number}.jsonl", numbered(number, number + 10))
    loader.load()
    assert sizes == [4, 4, 2]
    assert loader.column("prompt_tokens") == [0, 10, 1, 11, 2, 12, 3, 13, 4, 14]
    assert loader.column("source_file") == [f"logs/{number}.jsonl" for number in "0011223344"]
    ids = loader.column("file_id")
    assert ids[::2] == ids[1::2] and len(set(ids)) == 5
