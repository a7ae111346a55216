"""Pins a release: `python -m tests.release.pin NAME`, with that release's llmtel installed.

It runs the real commands on a synthetic product, and writes two files to tests/release/NAME/:
surface.json lists the public surface, and workspace.tar.xz holds the workspace and the release's answers.
"""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.release import product, surface

# A workspace records the paths of its logs, so it is written where they say nothing about the machine.
FOLDER = Path("/tmp/llmtel-release")
QUESTIONS = (
    ("metrics", "cost_usd", "latency_ms_p95", "long_prompt_rate", "--by", "region", "--grain", "week"),
    ("metrics", "calls", "rate_429", "--by", "tags.plan", "--grain", "hour", "--from", "2026-03-05"),
    ("metrics", "accept_rate", "kept_edit_distance", "toxic_fraction", "--by", "feature"),
    ("metrics", "dau", "wau"),
    ("readout",),
    ("readout", "shorter_prompt"),
    ("readout", "shorter_prompt", "--as-of", "2026-03-04"),
    ("readout", "small_model"),
    ("status",),
)
# Logs, caches and Prefect's database are large, name the machine's paths, and are made again by any run.
_PRIVATE_FILES_LEFT_OUT = ("dbt", "prefect", "logs", "cache")


def write_workspace(workspace):
    def llmtel(*arguments):
        subprocess.run([sys.executable, "-m", "llmtel", *arguments, "-w", workspace], check=True, cwd=FOLDER)

    def log(name, records, ending=""):
        path = FOLDER / "logs" / f"{name}.jsonl"
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in records) + ending, "utf-8")
        return path

    records = product.records()
    late = records[::9]
    on_time = [record for number, record in enumerate(records) if number % 9]
    half = len(on_time) // 2
    workspace.mkdir(parents=True)

    # The first load's texts are deleted, so their scores and edit distances can only come from the store.
    (workspace / "llmtel.toml").write_text(product.SETTINGS + "\n[privacy]\nkeep_text_days = 0\n", "utf-8")
    llmtel("run", log("first", on_time[:half]))
    (workspace / "llmtel.toml").write_text(product.SETTINGS, "utf-8")
    llmtel("ingest", log("second", on_time[half - 20 :]))
    llmtel("forget", "--user", product.FORGOTTEN_USER)
    # The unreadable lines fail one of the gate's checks, so that `status` has one to show.
    llmtel("run", log("late", late, "{not JSON}\n" * 5))


def pin(target):
    workspace = FOLDER / "workspace"
    write_workspace(workspace)
    target.mkdir(exist_ok=True)
    parts = {name: describe(workspace) for name, describe in surface.PARTS.items()}
    (target / "surface.json").write_text(json.dumps(parts, indent=2) + "\n", "utf-8")
    answers = {" ".join(question): surface.ask(workspace, *question) for question in QUESTIONS}
    (FOLDER / "answers.json").write_text(json.dumps(answers), "utf-8")
    with tarfile.open(target / "workspace.tar.xz", "w:xz", preset=9) as archive:
        for name in ("workspace", "answers.json"):
            archive.add(FOLDER / name, name, filter=_without_owner)


def _without_owner(member):
    if member.name in (f"workspace/.llmtel/{name}" for name in _PRIVATE_FILES_LEFT_OUT):
        return None
    if member.name == "workspace/report.html":
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    FOLDER.mkdir()
    pin(Path(__file__).parent / sys.argv[1])
    shutil.rmtree(FOLDER)
