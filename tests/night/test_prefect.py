"""The commands as a user runs them, with real Prefect servers."""

import os
import shutil
import socket
import subprocess
import sys
import textwrap
import time

import httpx
import psutil
import pytest

from llmtel import history
from llmtel.project import PROJECT_DIR
from llmtel.settings import Settings
from llmtel.store.loads import Store
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.publish import publish
from tests.alerts.receiver import SECRET
from tests.building import new_workspace, query, write_jsonl
from tests.night.logs import FIRST_DAY, calls_of

pytestmark = pytest.mark.slow

PATIENCE_SECONDS = 600
LLMTEL = [sys.executable, "-m", "llmtel"]


@pytest.fixture(autouse=True)
def _as_a_user(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PROJECT_DIR / "src"))
    monkeypatch.delenv("PREFECT_API_URL", raising=False)


def llmtel(workspace, *arguments):
    command = [*LLMTEL, *map(str, arguments), "-w", workspace.root]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return result


def kill_and_wait_for_children(process):
    children = process.children(recursive=True)
    assert len(children) >= 2
    process.kill()
    process.wait()
    wait_for(lambda: not any(map(is_working, children)))


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def notify(workspace, receiver, more=""):
    text = f'[alerts]\nnotify = ["{receiver.url}"]\n{more}\n{workspace.settings_file.read_text()}'
    workspace.settings_file.write_text(text)


@pytest.mark.ci
def test_a_kill_a_blocked_build_and_the_run_that_mends_both(built, receiver, tmp_path):
    notify(built, receiver)
    published = built.warehouse_file.read_bytes()
    bad_load = write_jsonl(
        tmp_path / "bad.jsonl", [{"timestamp": "2026-03-10T12:00:00Z", "status_code": 500}]
    )

    with psutil.Popen([*LLMTEL, "run", bad_load, "-w", built.root]) as killed:
        wait_for(lambda: history.read_runs(built)[-1].step == "facts")
        kill_and_wait_for_children(killed)
    assert built.warehouse_file.read_bytes() == published

    # What a bug in an incremental model would leave: a sound file with a wrong number.
    draft = Draft(built, Settings())
    draft.discard()
    draft.folder.mkdir()
    shutil.copyfile(draft.workspace.warehouse_file, draft.file)
    with draft.connect() as connection:
        connection.execute("update usage_daily set calls = calls + 1 where day = '2026-03-04'")
    publish(draft)
    published = built.warehouse_file.read_bytes()
    blocked = llmtel(built, "run")
    assert (blocked.returncode, blocked.stdout) == (1, "")
    [line] = blocked.stderr.splitlines()
    assert "calls in usage_daily is 121 on 2026-03-04, and the facts give 120" in line
    assert built.warehouse_file.read_bytes() == published
    assert llmtel(built, "status").returncode == 1
    [message] = receiver.messages
    assert "killed in step 'facts'" in message["message"]
    assert "marts.agree_with_facts" in message["message"]

    for database in (built.private_dir / "prefect" / "run").glob("prefect.db*"):
        database.write_bytes(b"damaged" * 1000)
    mended = llmtel(built, "run", "--full-refresh", "--skip-load", 2)
    assert mended.returncode == 0, mended.stderr
    assert all(line.startswith("Warning: ") for line in mended.stderr.splitlines())
    assert "Loads set aside: 2." in mended.stdout
    assert Store(built).skipped == (2,)
    assert query(built, "select count(*) as calls from calls") == [{"calls": 2521}]
    statuses = [build["status"] for build in query(built, "from builds order by build_id")]
    assert statuses == ["published", "killed", "failed", "published"]
    assert len(receiver.messages) == 1
    assert llmtel(built, "status").returncode == 0
    meant = (built.settings_file, built.private_dir / "destinations")
    ours = [path for path in built.root.rglob("*") if path.is_file() and path not in meant]
    assert [path for path in ours if SECRET.encode() in path.read_bytes()] == []


def test_a_teams_server_that_is_down_is_one_sentence_and_a_failed_night(tmp_path, receiver, monkeypatch):
    workspace = new_workspace(tmp_path)
    notify(workspace, receiver)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}/api"
        monkeypatch.setenv("PREFECT_API_URL", f"http://user:{SECRET}@{address}")
        result = llmtel(workspace, "run")
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert line.startswith(f"Error: The Prefect server at http://{address} cannot be reached")
    assert "cannot be reached" in receiver.messages[0]["message"]


def test_only_a_passing_fault_is_tried_again(tmp_path):
    script = tmp_path / "retries.py"
    script.write_text(
        textwrap.dedent("""
        from pathlib import Path

        from llmtel.cli import prefect_server
        from llmtel.errors import LlmtelError, TransientError

        def step():
            print("tried")
            raise faults.pop(0)

        if __name__ == "__main__":
            faults = [TransientError("passing"), LlmtelError("lasting"), LlmtelError("never reached")]
            with prefect_server.connected(prefect_server.temporary_server(Path.cwd())) as prefect:
                try:
                    prefect.flow.fn.__globals__["run"](step)
                except LlmtelError as error:
                    print(error)
        """)
    )
    result = subprocess.run(
        [sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert result.stdout.split() == ["tried", "tried", "lasting"]


def test_a_scheduled_run_fires_completes_and_shows_its_artifacts(tmp_path):
    settings = """
        sources = [{path = "logs"}]
        schedule = {cron = "* * * * *", timezone = "Asia/Tokyo"}
        experiments.new_prompt = {kind = "ab", control = "old", goals = ["cost_usd"]}
    """
    workspace = new_workspace(tmp_path / "team", settings)
    calls = [
        call | {"experiment": "new_prompt", "variant": ("old", "new")[n % 2]}
        for n, call in enumerate(calls_of(FIRST_DAY))
    ]
    write_jsonl(workspace.root / "logs" / "calls.jsonl", calls)
    output = tmp_path / "output.txt"
    command = [*LLMTEL, "schedule", "-w", workspace.root]

    with output.open("w") as file, psutil.Popen(command, stdout=file, stderr=file, env=os.environ) as serving:
        try:
            wait_for(lambda: "Prefect: " in output.read_text() or serving.poll() is not None)
            address = output.read_text().partition("Prefect: ")[2].split()[0]
            password = (workspace.private_dir / "prefect" / "password").read_text().strip()
            with httpx.Client(base_url=f"{address}/api", trust_env=False, timeout=60) as api:
                assert api.post("/deployments/filter").status_code == 401
                api.auth = tuple(password.split(":"))
                assert "already serving" in llmtel(workspace, "schedule").stderr

                [deployment] = api.post("/deployments/filter").json()
                assert deployment["schedules"][0]["schedule"]["timezone"] == "Asia/Tokyo"
                ended = {"flow_runs": {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}}
                [run] = wait_for(lambda: api.post("/flow_runs/filter", json=ended).json())
                assert (run["state_type"], run["auto_scheduled"]) == ("COMPLETED", True)

                of_run = {"flow_runs": {"id": {"any_": [run["id"]]}}}
                artifacts = {a["key"]: a["data"] for a in api.post("/artifacts/filter", json=of_run).json()}
                assert "| logs/calls.jsonl | 120 | 120 |" in artifacts["llmtel-summary"]
                assert "| new_prompt | new |" in artifacts["llmtel-verdicts"]
                wait_for(lambda: len(api.post("/task_runs/filter", json=of_run).json()) == 20)
            wait_for(lambda: "UTC: published in" in output.read_text())
            wait_for(lambda: len(history.read_runs(workspace)) > 1)
        finally:
            kill_and_wait_for_children(serving)
    assert "Traceback" not in output.read_text()
    assert query(workspace, "select count(*) as calls from calls") == [{"calls": 120}]
