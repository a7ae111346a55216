"""Runs logs of odd shapes at a usual size and at ten times it, to see that cost grows no faster than the input.

    python -m benchmarks.odd_shapes
    python -m benchmarks.odd_shapes ordinary one_user --scale 0.1

A night has a large fixed cost, so compare each night with `ordinary`. A run is stopped past 6 GB or 15 minutes.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.logs import write_day
from benchmarks.measure import Measurement, measure
from llmtel.ingest.files.positions import Positions
from llmtel.ingest.step import ingest
from llmtel.settings import Settings
from llmtel.store.loads import Store
from llmtel.workspace import Workspace

SETTINGS = """
sources = [{path = "logs"}]
dimensions = ["tenant_id"]
resources = {memory = "2GB"}
"""
LLMTEL = (sys.executable, "-m", "llmtel")
CACHES = ("prefect", "dbt", "cache")
MAX_BYTES, MAX_SECONDS = 6e9, 900


@dataclass(frozen=True)
class Shape:
    write: Callable[[Path, int], object]
    """Fills the workspace in that folder, at that size."""
    size: int
    unit: str
    command: str = "run"


def ordinary(folder: Path, calls: int) -> None:
    write_day(folder / "logs", calls, users=calls, tenants=10)


def relabelled(folder: Path, calls: int, labels: Callable[[int], dict[str, str]]) -> None:
    """Ordinary logs, in which each session gets the values that `labels` gives for its number."""
    ordinary(folder, calls)
    numbers: dict[str, int] = {}
    for path in sorted((folder / "logs").iterdir()):
        lines = []
        for line in path.read_text(encoding="utf-8").splitlines(keepends=True):
            session = line.partition('"session_id":')[2][:18]
            for field, value in labels(numbers.setdefault(session, len(numbers))).items():
                line = re.sub(f'"{field}":"[^"]*"', f'"{field}":"{value}"', line, count=1)
            lines.append(line)
        path.write_text("".join(lines), encoding="utf-8")


def mostly_one(*fields: str) -> Callable[[Path, int], None]:
    """Nine sessions in ten have the same value in these fields."""
    return partial(relabelled, labels=lambda number: dict.fromkeys(fields if number % 10 else (), "one"))


def many(field: str, calls_each: int) -> Callable[[Path, int], None]:
    return lambda folder, count: relabelled(
        folder, count * calls_each, lambda number: {field: f"{field}_{number % count}"}
    )


def call(number: int, **more: object) -> str:
    """It starts with a system prompt, so all calls begin with the same bytes."""
    request = {"model": "gpt-4o", "messages": [{"role": "system", "content": "Answer briefly. " * 40}]}
    fields = {"timestamp": 1772442000 + number, "response_id": f"r{number}", "prompt_tokens": 9}
    return json.dumps({"request": request, **fields, **more}, separators=(",", ":")) + "\n"


def tiny_files(folder: Path, files: int) -> None:
    """An earlier load has read as many files again, and half of those have since been deleted."""
    for number in range(2 * files):
        if number == files:
            measure([*LLMTEL, "ingest", "-w", str(folder)], MAX_BYTES, MAX_SECONDS)
            for old in range(0, files, 2):
                (folder / "logs" / f"{old}.json").unlink()
        (folder / "logs" / f"{number}.json").write_text(call(number), encoding="utf-8")


def loads(folder: Path, count: int) -> None:
    """Each load is of one new file with ten calls, so it need not look at what the earlier ones read."""
    workspace = Workspace.locate(folder)
    nothing = Positions(Store(workspace))
    for number in range(count):
        log = folder / "logs" / f"{number}.jsonl"
        log.write_text("".join(call(10 * number + n, user_id=f"u{n}") for n in range(10)), encoding="utf-8")
        ingest(workspace, Settings(), [log], known=nothing)


def huge_record(folder: Path, megabytes: int) -> None:
    objects = ",".join(['{"a":1}'] * (megabytes * 125_000))
    record = call(0, response={"choices": [], "extra": "HERE"}).replace('"HERE"', f"[{objects}]")
    (folder / "logs" / "log.jsonl").write_text(record + call(1), encoding="utf-8")


SHAPES = {
    "ordinary": Shape(ordinary, 4000, "calls"),
    "tenants": Shape(many("tenant_id", 4), 1000, "tenants"),
    "one_user": Shape(mostly_one("user_id"), 4000, "calls"),
    "one_conversation": Shape(mostly_one("user_id", "conversation_id"), 4000, "calls"),
    "one_session": Shape(mostly_one("user_id", "session_id"), 4000, "calls"),
    "features": Shape(many("feature", 10), 400, "features"),
    "experiments": Shape(many("experiment", 20), 200, "experiments"),
    "tiny_files": Shape(tiny_files, 5000, "files", "ingest"),
    "loads": Shape(loads, 100, "loads"),
    "huge_record": Shape(huge_record, 9, "MB", "ingest"),
}


def run(shape: Shape, size: int, folder: Path) -> Measurement:
    """It starts with no data, but with the caches of Prefect and dbt, which every night but the first has."""
    workspace, earlier = folder / "workspace", folder / "earlier"
    shutil.rmtree(earlier, ignore_errors=True)
    workspace.mkdir(parents=True, exist_ok=True)
    workspace.rename(earlier)
    for name in ("logs", ".llmtel"):
        (workspace / name).mkdir(parents=True)
    for name in CACHES:
        if (earlier / ".llmtel" / name).exists():
            (earlier / ".llmtel" / name).rename(workspace / ".llmtel" / name)
    (workspace / "llmtel.toml").write_text(SETTINGS, encoding="utf-8")
    command = [*LLMTEL, shape.command, "-w", str(workspace)]
    if shape.command == "run" and not (workspace / ".llmtel" / "dbt").exists():
        measure(command)
        return run(shape, size, folder)
    shape.write(workspace, size)
    return measure(command, MAX_BYTES, MAX_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), help=", ".join(SHAPES))
    parser.add_argument("--scale", type=float, default=1, help="Multiplies every size.")
    parser.add_argument("--folder", type=Path, help="Where to work. Each run's output is left there.")
    options = parser.parse_args()
    if unknown := set(options.shapes) - set(SHAPES):
        parser.error(f"There is no shape {min(unknown)}.")
    print("| Shape | Sizes | Command | CPU seconds | Ratio | Peak memory | Ratio |")
    print("|---|--:|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.shapes:
            compare(name, max(round(SHAPES[name].size * options.scale), 1), options.folder or Path(scratch))


def compare(name: str, size: int, folder: Path) -> None:
    shape = SHAPES[name]
    small, large = (run(shape, n, folder) for n in (size, 10 * size))
    (folder / f"{name}.txt").write_text(small.output + large.output, encoding="utf-8")
    print(
        f"| {name} | {size:,} and {10 * size:,} {shape.unit} | `{shape.command}` "
        f"| {small.cpu_seconds:.1f} and {large.cpu_seconds:.1f} "
        f"| {large.cpu_seconds / small.cpu_seconds:.1f}x "
        f"| {small.peak_bytes / 1e9:.1f} and {large.peak_bytes / 1e9:.1f} GB "
        f"| {large.peak_bytes / small.peak_bytes:.1f}x |",
        flush=True,
    )


if __name__ == "__main__":
    main()
