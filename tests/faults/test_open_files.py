"""Notebooks that hold the warehouse open while a run publishes."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from llmtel.errors import LlmtelError
from tests.building import assert_same_tables
from tests.faults.nights import good_night
from tests.faults.traffic import CALLS_PER_BATCH, published_calls

pytestmark = pytest.mark.slow

_NOTEBOOK = """
import sys, duckdb
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read")
for sql in sys.stdin:
    print(connection.execute(sql).fetchall(), flush=True)
"""


@contextmanager
def notebook(path, mode):
    """It ends as notebooks do: killed, with nothing closed."""
    command = [sys.executable, "-c", _NOTEBOOK, path, mode]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(sql):
            print(sql, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        try:
            yield ask
        finally:
            process.kill()


def test_a_reader_blocks_no_run_and_a_writers_late_log_is_not_believed(workspace, clean):
    workspace.warehouse_file.chmod(0o644)
    with notebook(workspace.warehouse_file, "write") as write:
        assert write("select 1")
        # It holds the old file from now on, and a log that it starts lies beside the new one.
        shutil.copyfile(workspace.warehouse_file, copy := workspace.root / "copy")
        copy.replace(workspace.warehouse_file)
        with notebook(workspace.warehouse_file, "read") as ask:
            assert ask("select 1")
            assert write("delete from metrics_daily")
            with pytest.raises(LlmtelError, match=r"warehouse\.duckdb\.wal"):
                published_calls(workspace)

            good_night(workspace)

            assert ask("select count(distinct call_id) from calls") == f"[({CALLS_PER_BATCH},)]"
            assert_same_tables(workspace, clean, is_incremental=True)


def test_a_writing_notebook_leaves_no_mark_on_the_new_file(workspace, clean):
    workspace.warehouse_file.chmod(0o644)
    with notebook(workspace.warehouse_file, "write") as ask:
        assert ask("delete from usage_daily")

        good_night(workspace)

        assert ask("delete from metrics_daily")
    assert_same_tables(workspace, clean, is_incremental=True)
