"""One workspace under the real commands, Prefect and all: killed twice, run while watched, then forgetting.

The tests share it because each run is slow, and run in the order in which they stand.
"""

import ipaddress
import os
import re
import shutil
import stat
import subprocess
import sys
import time
from dataclasses import dataclass

import psutil
import pytest

from llmtel import history
from llmtel.project import PROJECT_DIR
from llmtel.workspace import Workspace
from tests.building import assert_same_tables, new_workspace
from tests.faults.nights import good_night
from tests.privacy.people import write_logs
from tests.privacy.traces import find_traces

pytestmark = pytest.mark.slow

PATIENCE_SECONDS = 900
LLMTEL = [sys.executable, "-m", "llmtel"]

# A network of its own, with only loopback up: an attempt to reach out is seen, and can send nothing.
OFFLINE = ["unshare", "--net", "--map-root-user", sys.executable, "-c"]
_LOOPBACK_UP = """
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
os.execvp(sys.argv[1], sys.argv[1:])
"""
_NOT_DEFAULT = re.compile(r"PREFECT_.*|DBT_.*|GX_.*|HF_.*|DO_NOT_TRACK|CI|PYTEST_.*|.*_PROXY", re.IGNORECASE)


@dataclass
class Story:
    workspace: Workspace
    orphans: list
    refused: list
    system_calls: str | None


def environment():
    kept = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    return kept | {"PYTHONPATH": str(PROJECT_DIR / "src")}


def llmtel(workspace, *arguments, under=(), variables=None):
    command = [*under, *LLMTEL, *arguments, "-w", workspace.root]
    return subprocess.run(
        command,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        env=variables or environment(),
        umask=0o022,
    )


def stopped_in(step, workspace, logs):
    """A run, held still by SIGSTOP in that step, once its workers have started."""
    earlier = len(history.read_runs(workspace))
    run = psutil.Popen([*LLMTEL, "run", logs, "-w", workspace.root], env=environment(), umask=0o022)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while [r.step for r in history.read_runs(workspace)[earlier:]] != [step] or len(run.children()) < 3:
        assert run.poll() is None and time.monotonic() < deadline
        time.sleep(0.2)
    run.suspend()
    return run


def orphans_of(run):
    children = run.children(recursive=True)
    run.kill()
    run.wait()
    deadline = time.monotonic() + 120
    while (alive := list(filter(is_working, children))) and time.monotonic() < deadline:
        time.sleep(0.2)
    for child in alive:
        child.kill()
    return alive


def is_working(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def watched_run(workspace, logs, trace_file):
    """The run's network calls, or None where they cannot be watched."""
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg"
    watch = [*OFFLINE, _LOOPBACK_UP, "strace", "-f", "--seccomp-bpf", "-s0", "-e", calls, "-o", trace_file]
    if not shutil.which("unshare") or subprocess.run([*watch, "true"], capture_output=True).returncode:
        assert llmtel(workspace, "run", logs).returncode == 0
        return None
    # Whatever turns analytics off must be llmtel's own doing.
    default = {name: value for name, value in environment().items() if not _NOT_DEFAULT.fullmatch(name)}
    done = llmtel(workspace, "run", logs, under=watch, variables=default)
    assert done.returncode == 0, done.stderr
    return trace_file.read_text()


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    write_logs(logs := folder / "logs", "zelda", "bruno")
    workspace = Workspace(folder / "space")

    orphans = orphans_of(stopped_in("prefect", workspace, logs))
    run = stopped_in("facts", workspace, logs)
    try:
        others = (["run", logs], ["ingest", logs], ["forget", "--user", "bruno@example.com"])
        refused = [llmtel(workspace, *arguments) for arguments in others]
    finally:
        orphans += orphans_of(run)
    return Story(workspace, orphans, refused, watched_run(workspace, logs, folder / "calls.txt"))


def test_no_child_outlives_a_killed_run(story):
    assert story.orphans == []


def test_a_second_writer_is_refused_and_is_no_failed_night(story):
    for refused in story.refused:
        assert (refused.returncode, "Another llmtel command is writing" in refused.stderr) == (1, True)
    assert [run.status for run in history.read_runs(story.workspace)][:3] == ["killed", "killed", "published"]


def test_a_default_run_opens_no_connection_beyond_loopback(story):
    if story.system_calls is None:
        pytest.skip("Watching the network needs strace, and unshare with leave to make a network namespace.")
    pattern = r'^(\d+) .*?_port=htons\((\d+)\).*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"'
    seen = re.findall(pattern, story.system_calls, re.MULTILINE)

    # Prefect's client and its server, so more than the first process was watched.
    assert len({process for process, _, _ in seen}) >= 2
    # A name server on loopback would pass the question on.
    assert [
        (host, port) for _, port, host in seen if not ipaddress.ip_address(host).is_loopback or port == "53"
    ] == []


def test_only_the_owner_can_read_texts_and_private_files(story):
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in story.workspace.root.iterdir()}

    assert modes == {"store": 0o700, ".llmtel": 0o700, "warehouse.duckdb": 0o444, "report.html": 0o644}
    assert all(name.startswith("store/loads/") for name in find_traces(story.workspace.root, ["Dear bruno"]))


def test_forget_leaves_no_trace_and_the_tables_of_logs_that_never_had_them(story, tmp_path):
    workspace = story.workspace
    assert {"warehouse.duckdb"} < find_traces(workspace.root, ["zelda"]).keys()
    workspace.settings_file.write_text("[privacy]\nkeep_text_days = 0")

    done = llmtel(workspace, "forget", "--user", "zelda@example.com")

    assert done.returncode == 0, done.stderr
    assert "Deleted 5 call records and 4 event records of 1 user" in done.stdout
    assert find_traces(workspace.root, ["zelda", "Dear bruno", "Draft a letter"]) == {}
    assert workspace.report_file.exists()
    write_logs(tmp_path / "logs", "bruno")
    good_night(clean := new_workspace(tmp_path / "clean", 'sources = [{ path = "../logs" }]'))
    assert_same_tables(workspace, clean, is_incremental=False)
