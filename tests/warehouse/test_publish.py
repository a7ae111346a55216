import errno
import shutil
import stat
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

from llmtel.settings import Settings
from llmtel.warehouse import published
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.last_good import copy_ahead, copy_last_good
from llmtel.warehouse.publish import publish
from llmtel.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "team [a]")


def draft_of(workspace, rows):
    draft = Draft(workspace, Settings())
    draft.clear()
    with draft.connect() as connection:
        connection.execute(f"create table calls as from range({rows})")
        connection.execute("create schema store; create view store.texts as select 'private' as text")
    return draft


def count(workspace):
    with published.connect(workspace) as connection:
        return connection.execute("select count(*) from calls").fetchone()[0]


def test_the_published_file_stands_alone_and_is_read_only(workspace, tmp_path):
    draft = draft_of(workspace, 3)
    publish(draft)

    assert not workspace.warehouse_file.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    assert list(workspace.root.rglob("*.duckdb")) == [workspace.warehouse_file]
    assert not draft.folder.exists()
    laptop = shutil.copyfile(workspace.warehouse_file, tmp_path / "laptop.duckdb")
    with duckdb.connect(laptop, read_only=True) as connection:
        assert connection.execute("select schema, name from (show all tables)").fetchall() == [
            ("main", "calls")
        ]


def test_a_reader_keeps_its_build_and_does_not_block_the_next(workspace):
    publish(draft_of(workspace, 3))
    with published.connect(workspace) as reader:
        publish(draft_of(workspace, 5))
        assert reader.execute("select count(*) from calls").fetchone() == (3,)
        assert count(workspace) == 5


def test_a_crashed_notebooks_log_is_not_replayed_onto_the_new_file(workspace):
    publish(draft_of(workspace, 3))
    workspace.warehouse_file.chmod(0o644)
    notebook = (
        "import duckdb, os, sys; c = duckdb.connect(sys.argv[1]); c.sql('delete from calls'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", notebook, workspace.warehouse_file], check=True)
    log = workspace.root / "warehouse.duckdb.wal"
    assert log.exists()

    publish(draft_of(workspace, 5))
    assert not log.exists()
    assert count(workspace) == 5


def test_a_damaged_warehouse_is_replaced(workspace):
    workspace.root.mkdir()
    workspace.warehouse_file.write_bytes(b"not a database")
    publish(draft_of(workspace, 5))
    assert count(workspace) == 5


def test_a_full_disk_leaves_the_last_good_build_as_it_was(workspace, monkeypatch):
    publish(draft_of(workspace, 3))
    draft = draft_of(workspace, 5)

    def half_a_copy(source, target):
        Path(target).write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "move", half_a_copy)
    with pytest.raises(OSError, match="No space"):
        publish(draft)
    assert count(workspace) == 3
    assert copy_last_good(draft)
    assert sorted(path.name for path in workspace.root.iterdir()) == [".llmtel", "warehouse.duckdb"]


def test_a_warehouse_that_someone_has_changed_is_no_last_good_build(workspace):
    publish(draft := draft_of(workspace, 3))
    assert copy_last_good(draft)
    assert draft.file.stat().st_mode & stat.S_IWUSR
    draft.discard()

    workspace.warehouse_file.chmod(0o644)
    with duckdb.connect(workspace.warehouse_file) as notebook:
        notebook.execute("delete from calls")

    assert not copy_last_good(draft)
    assert not draft.file.exists()


def free_space(monkeypatch, free):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=free))


def test_a_copy_that_was_made_ahead_is_not_made_again(workspace, monkeypatch):
    publish(draft := draft_of(workspace, 3))
    free_space(monkeypatch, 10**10)
    copy_ahead(draft)
    monkeypatch.delattr(shutil, "copyfile")

    assert copy_last_good(draft)
    assert draft.file.read_bytes() == workspace.warehouse_file.read_bytes()


def test_no_copy_is_made_ahead_on_a_disk_that_the_logs_may_need(workspace, monkeypatch):
    publish(draft := draft_of(workspace, 3))
    free_space(monkeypatch, 10**9)

    copy_ahead(draft)

    assert not draft.file.exists()


@pytest.mark.parametrize("left_over", ["warehouse.duckdb", "warehouse.duckdb.wal"])
def test_what_a_killed_run_left_is_not_taken_for_a_copy(workspace, left_over):
    publish(draft := draft_of(workspace, 3))
    assert copy_last_good(draft)
    (draft.folder / left_over).write_bytes(b"half")

    assert copy_last_good(draft)
    assert list(draft.folder.iterdir()) == [draft.file]
    assert draft.file.read_bytes() == workspace.warehouse_file.read_bytes()
