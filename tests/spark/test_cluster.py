"""The worked example through the command line, on a cluster with two executor processes."""

import ipaddress
import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from llmtel.project import PROJECT_DIR
from tests.building import new_workspace, was_incremental
from tests.spark.comparing import differences
from tests.spark.tuning import SMALL_DATA
from tests.transform.test_reference_data import assert_matches_expected

pytestmark = pytest.mark.spark

CLUSTER = '[spark]\nmaster = "local-cluster[2,1,1024]"\n' + SMALL_DATA


@dataclass
class Watched:
    output: str = ""
    processes: set[psutil.Process] = field(default_factory=set)
    executors: set[psutil.Process] = field(default_factory=set)
    addresses: set[str] = field(default_factory=set)
    killed: psutil.Process | None = None


def run(workspace, *arguments, kill_at=None):
    """Run a night and watch its processes. An executor is killed once dbt has started the model `kill_at`."""
    seen, log = Watched(), workspace.private_dir / "dbt" / "dbt.log"
    command = [sys.executable, "-m", "llmtel", "run", "-w", workspace.root, *arguments]
    said = workspace.root.with_suffix(".txt")
    with said.open("w") as file, psutil.Popen(command, stdout=file, stderr=subprocess.STDOUT) as night:
        while night.poll() is None:
            time.sleep(1)
            for process in night.children(recursive=True):
                with suppress(psutil.Error):
                    look(process, seen)
            if kill_at and not seen.killed and log.exists() and kill_at in log.read_text():
                seen.killed = min(seen.executors, key=lambda it: it.pid)
                seen.killed.kill()
    seen.output = said.read_text()
    assert night.returncode == 0, seen.output
    return seen


def look(process, seen):
    seen.processes.add(process)
    # A JVM's helpers bear its command line for a moment, so only a process with many threads counts.
    if process.num_threads() > 5 and any("CoarseGrainedExecutorBackend" in it for it in process.cmdline()):
        seen.executors.add(process)
    seen.addresses |= {it.laddr.ip for it in process.net_connections() if it.status == psutil.CONN_LISTEN}


def is_loopback(address):
    return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback


def is_working(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_two_loads_give_duckdbs_numbers_though_an_executor_is_killed(tmp_path, shared, monkeypatch):
    # The cluster keeps its executors' logs under SPARK_HOME.
    home = tmp_path / "spark-home"
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(find_spec("pyspark").origin).with_name(name))
    monkeypatch.setenv("SPARK_HOME", str(home))
    monkeypatch.setenv("PYTHONPATH", str(PROJECT_DIR / "src"), prepend=os.pathsep)
    monkeypatch.delenv("PREFECT_API_URL", raising=False)

    files = sorted((shared / "example").glob("*.jsonl"))
    lines = [line for path in files for line in path.read_bytes().splitlines(keepends=True)]
    random.Random(1).shuffle(lines)
    first, late = tmp_path / "first.jsonl", tmp_path / "late.jsonl"
    first.write_bytes(b"".join(lines[300:]))
    late.write_bytes(b"".join(lines[:300]))
    spark, duckdb = new_workspace(tmp_path / "spark", CLUSTER), new_workspace(tmp_path / "duckdb")

    run(duckdb, first)
    seen = run(spark, first, "--engine", "spark", kill_at="internal.int_interactions")
    assert seen.killed
    assert len(seen.executors) >= 3, "two at first, and one in place of the killed one"
    assert differences(spark, duckdb) == []

    run(duckdb, late)
    seen = run(spark, late, "--engine", "spark")
    assert differences(spark, duckdb) == []
    assert_matches_expected(spark, shared)
    assert was_incremental(spark)

    assert len(seen.executors) == 2
    assert seen.addresses
    assert all(map(is_loopback, seen.addresses)), seen.addresses
    assert not any(map(is_working, seen.processes))
    assert not {"WARN", "INFO", "log4j", "py4j"} & set(seen.output.split()), seen.output
    assert spark.report_file.exists()
