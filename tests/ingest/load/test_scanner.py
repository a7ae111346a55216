"""Files that grow, rotate, shrink and vanish, between runs and during one."""

import gzip
import json
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from llmtel.ingest.load.workers import map_on_cores
from tests.ingest.loading import EPOCH, Loader, call, lines, numbered


def test_running_twice_changes_nothing(loader):
    path = loader.write("a.jsonl", numbered(1, 1) + "broken\n")
    loader.load()
    again = loader.load()
    assert (again.load_id, again.unchanged_files, again.warnings, loader.store.last_load_id) == (
        None,
        1,
        (),
        1,
    )
    os.utime(path, (0, EPOCH))
    assert loader.load().load_id is None
    assert (loader.numbers(), len(loader.rejects())) == ([1, 1], 1)


@pytest.mark.parametrize(
    "content",
    [
        numbered(1, 1, 2, 3).encode(),
        numbered(1, 1, 2, 3).encode("utf-16"),
        json.dumps([call(n) for n in (1, 1, 2, 3)], indent=1).encode(),
        gzip.compress(numbered(1, 1).encode()) + gzip.compress(numbered(2, 3).encode()),
        b"model,prompt_tokens\r\nm,1\r\nm,1\r\nm,2\r\nm,3\r\n",
    ],
    ids=["lines", "utf-16", "array", "gzip", "csv"],
)
def test_file_that_grows_by_a_few_bytes_a_run(loader, content):
    chance, at = random.Random(0), 0
    while at < len(content):
        step = chance.randint(1, len(content) // 8)
        loader.append("log", content[at : at + step])
        loader.load()
        at += step
    assert (loader.numbers(), loader.rejects()) == ([1, 1, 2, 3], [])
    assert len(set(loader.column("file_id"))) == 1
    assert len(set(loader.column("source_line"))) == 4


def test_half_a_record_waits_until_the_file_has_settled(loader):
    path = loader.write("a.jsonl", numbered(1, 2)[:-9])
    assert loader.load().warnings == (
        "logs/a.jsonl ends in the middle of the record on line 2, which is left for the next run.",
    )
    for days_ago in (2, 3):
        os.utime(path, (0, path.stat().st_mtime - days_ago * 86400))
        loader.load()
        assert loader.rejects() == [(2, "The file ends in the middle of a record.")]


def test_rotation_with_compression_reads_each_record_once(loader):
    path = loader.write("app.log", numbered(1, 2))
    loader.load()
    loader.write("app.log.1.gz", gzip.compress(path.read_bytes() + numbered(3).encode()))
    loader.write("app.log", numbered(4))
    assert loader.load().total.call_records == 2
    assert loader.numbers() == [1, 2, 3, 4]


def test_truncated_or_edited_file_is_a_new_one_and_loses_nothing(loader):
    for numbers in ((1, 2), (3,), (4,)):
        os.utime(loader.write("a.jsonl", numbered(*numbers)), (0, EPOCH + numbers[0]))
        loader.load()
    assert loader.numbers() == [1, 2, 3, 4]
    assert len(set(loader.column("file_id"))) == 3


def test_edit_deep_inside_a_file_is_noticed(loader):
    numbers = list(range(100, 400))
    loader.write("a.jsonl", numbered(*numbers))
    loader.load()
    numbers[150] = 999
    loader.write("a.jsonl", numbered(*numbers, 400))
    loader.load()
    assert {999, 400} <= set(loader.numbers())


def test_copy_has_the_same_hashes_in_a_file_of_its_own(loader):
    path = loader.write("a.jsonl", numbered(1, 1))
    loader.load()
    shutil.copy(path, path.with_name("0-copy.jsonl"))
    loader.load()
    assert (len(set(loader.column("content_hash"))), len(set(loader.column("file_id")))) == (1, 2)


@pytest.mark.parametrize("move", [shutil.move, lambda a, b: shutil.copytree(a, b, copy_function=shutil.copy)])
def test_moved_workspace_reads_nothing_again(loader, tmp_path, move):
    loader.write("a.jsonl", numbered(1))
    loader.load()
    move(loader.root, tmp_path / "elsewhere")
    moved = Loader(tmp_path / "elsewhere")
    assert (moved.load().total.records, moved.numbers()) == (0, [1])


def test_cut_gzip_gives_its_whole_records_and_the_rest_later(loader):
    packed = gzip.compress(numbered(*range(2000)).encode())
    loader.write("a.gz", packed[: len(packed) // 2])
    first = loader.load()
    assert 0 < first.total.call_records < 2000
    assert "left for the next run" in first.warnings[0]
    loader.write("a.gz", packed)
    loader.load()
    assert (loader.numbers(), loader.rejects()) == (list(range(2000)), [])


def test_damaged_gzip_is_reported(loader):
    loader.write("a.gz", gzip.compress(numbered(1).encode())[:-8] + b"\xff" * 8)
    assert "damaged" in loader.load().warnings[0]
    assert len(loader.rejects()) == 1


FAULTS = {
    "grows": (lambda path: path.write_text(numbered(*range(1000, 1300), 7)), [7]),
    "is deleted": (lambda path: path.unlink(), []),
    "is rotated": (lambda path: (path.rename(path.with_suffix(".1")), path.write_text(numbered(7))), [7]),
    "is copied and emptied": (
        lambda path: (shutil.copy(path, path.with_suffix(".1")), path.write_text("")),
        [],
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_source_that_changes_in_mid_run(loader, small_splits, monkeypatch, fault):
    monkeypatch.setattr("llmtel.ingest.load.workers.spawn_pool", ThreadPoolExecutor)
    path = loader.write("a.log", numbered(*range(1000, 1300)))
    change, added = FAULTS[fault]
    steps = iter(range(10**6))
    loader.load(progress=lambda *_: next(steps) == 1 and change(path), map_tasks=map_on_cores(2))
    loader.load()
    assert (loader.numbers(), loader.rejects()) == ([*added, *range(1000, 1300)], [])


def test_file_that_is_gone_when_its_turn_comes(loader):
    loader.write("a.jsonl", numbered(1))
    second = loader.write("b.jsonl", numbered(2))
    summary = loader.load(progress=lambda *_: second.unlink(missing_ok=True))
    assert summary.warnings == ("logs/b.jsonl could not be read: it was gone when its turn came.",)
    assert loader.numbers() == [1]


def test_changed_setting_reads_again_what_is_left_and_counts_the_rest(loader):
    kept = loader.write("a.jsonl", lines(call(1, timestamp="2026-03-02 09:00")))
    gone = loader.write("b.jsonl", lines(call(2, timestamp="2026-03-02 09:00")))
    loader.load()
    generation = loader.store.generation
    gone.unlink()
    kept.rename(kept.with_suffix(".1"))
    (warning,) = loader.load('timezone = "Europe/Berlin"').warnings
    assert warning.startswith("1 file read again")
    assert "1 file read the earlier way could not be found" in warning
    assert {r["prompt_tokens"]: r["started_at"].hour for r in loader.table().to_pylist()} == {1: 8, 2: 9}
    assert sum(loader.column("records", "files")) == len(loader.numbers()) == 2
    assert loader.store.generation != generation
    assert loader.load('timezone = "Europe/Berlin"').load_id is None


def test_new_reader_version_also_reads_files_once_given_by_path(loader, monkeypatch):
    loader.load_paths(loader.write("a.jsonl", numbered(1)))
    monkeypatch.setattr("llmtel.ingest.load.scanner.READER_VERSION", 99)
    assert loader.load_paths().total.call_records == 1
    assert loader.column("load_id") == [2]


def test_load_that_is_set_aside_stays_out(loader):
    loader.write("bad.jsonl", numbered(1))
    loader.load()
    loader.store.skip(1)
    loader.write("good.jsonl", numbered(2))
    loader.load()
    assert loader.numbers() == [2]
    assert "Load 1 is set aside" in loader.load('defaults = { feature = "x" }').warnings[0]
    assert loader.numbers() == [2]
    loader.store.restore(1)
    loader.load('defaults = { feature = "x" }')
    assert (loader.numbers(), loader.column("feature")) == ([1, 2], ["x", "x"])
