"""A workspace on a small file system in memory, shrunk until a night no longer fits."""

import shutil
import subprocess
from functools import partial

import pytest

from llmtel.workspace import Workspace
from tests.building import assert_same_tables
from tests.faults.nights import good_night, night

pytestmark = pytest.mark.slow


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Mounting a tmpfs is not allowed here.")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def leave_free(disk, free_bytes):
    size = shutil.disk_usage(disk).used + int(free_bytes)
    subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)


def test_a_full_disk_is_named_and_loses_nothing(small_disk, workspace, clean):
    workspace = Workspace(shutil.copytree(workspace.root, small_disk / "space"))
    before = workspace.warehouse_file.read_bytes()
    failed_in = set()

    for free_bytes in (0, 12_000, len(before) / 2, len(before) + 200_000):
        leave_free(small_disk, free_bytes)

        outcome = night(workspace)

        assert "The disk is full" in (outcome.error or ""), (free_bytes, outcome)
        assert workspace.warehouse_file.read_bytes() == before
        failed_in.update(outcome.steps[-1:])

    for step in ("build_marts", "write_readouts"):
        leave_free(small_disk, 200_000_000)

        # This is room for the record of the run, but not for the step's tables.
        outcome = night(workspace, before={step: partial(leave_free, small_disk, 40_000)})

        assert "The disk is full" in (outcome.error or ""), (step, outcome)
        assert workspace.warehouse_file.read_bytes() == before
        failed_in.update(outcome.steps[-1:])

    leave_free(small_disk, 200_000_000)
    good_night(workspace)

    assert {"ingest", "build_facts", "build_marts"} <= failed_in
    assert_same_tables(workspace, clean, is_incremental=True)
