"""Times whole nights: the first, the days between in loads of ten, the last, and the cookbook's queries.
Then comes one more night, on which `keep_days` deletes the first day.

    python -m benchmarks.night --calls 1000000 --nights 30

Each day has that many calls and their events, all in one running A/B test. At these sizes the folder needs
about 100 GB. With --nights 1 only the first night is timed.
"""

import argparse
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from functools import partial
from pathlib import Path

from benchmarks.ingest import RIVALS
from benchmarks.logs import FIRST_DAY, Day, write_day
from benchmarks.measure import Measurement, measure
from llmtel.history import read_runs
from llmtel.project import PROJECT_DIR
from llmtel.warehouse import published
from llmtel.workspace import Workspace
from tests.privacy.people import backdate

DAYS_PER_LOAD = 10
MAX_BYTES = 8e9  # A run that takes more memory than this is stopped.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--calls", type=int, default=1_000_000, help="A day's calls.")
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--folder", type=Path, help="Where to work. What is left there can be looked at.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(options.folder or Path(scratch), options.calls, options.nights)


def compare(folder: Path, calls: int, nights: int) -> None:
    workspace, logs = Workspace(folder / "workspace"), folder / "logs"

    def llmtel(*arguments: object) -> Measurement:
        command = [sys.executable, "-m", "llmtel", *map(str, arguments), "-w", str(workspace.root)]
        return measure(command, MAX_BYTES)

    def write_days(first: int, count: int) -> list[Day]:
        dates = [FIRST_DAY + timedelta(days=first + n) for n in range(count)]
        with ProcessPoolExecutor() as pool:
            return list(pool.map(partial(write_day, logs, calls), dates))

    llmtel("run")  # Makes Prefect's and dbt's caches, which every later night has.
    print(
        "| Run | Seconds | CPU seconds | Peak memory | Against | Time | CPU |\n|---|--:|--:|--:|---|--:|--:|"
    )
    [day] = write_days(0, 1)
    query = measure([sys.executable, "-P", str(RIVALS), "duckdb", str(day.calls_file), str(folder)])
    show("The hand-written query", query)
    first = llmtel("run", logs)
    show(f"Night 1: {calls:,} calls, {day.events:,} events", first, "the query", query, workspace)
    shutil.rmtree(logs)
    if nights == 1:
        return

    for start in range(1, nights - 1, DAYS_PER_LOAD):
        days = write_days(start, min(DAYS_PER_LOAD, nights - 1 - start))
        load = llmtel("ingest", logs)
        show(f"One load of {len(days)} days: ingest", load)
        shutil.rmtree(logs)  # Makes room for the warehouse.
        build = llmtel("run")
        both = Measurement(
            load.seconds + build.seconds,
            load.cpu_seconds + build.cpu_seconds,
            max(load.peak_bytes, build.peak_bytes),
            "",
        )
        show(f"One load of {len(days)} days: ingest and run", both, "night 1", first, workspace)

    write_days(nights - 1, 1)
    show(f"Night {nights}", llmtel("run", logs), "night 1", first, workspace)
    shutil.rmtree(logs)
    time_cookbook(workspace, calls * nights)

    workspace.settings_file.write_text("privacy.keep_days = 1", encoding="utf-8")
    backdate(workspace, 1, days=2)
    write_days(nights, 1)
    print()
    show(f"Night {nights + 1}, which deletes day 1", llmtel("run", logs), "night 1", first, workspace)


def show(
    name: str,
    run: Measurement,
    against: str = "",
    base: Measurement | None = None,
    workspace: Workspace | None = None,
) -> None:
    ratios = (
        f"{run.seconds / base.seconds:.2f}x | {run.cpu_seconds / base.cpu_seconds:.2f}x" if base else " | "
    )
    costs = f"{run.seconds:.0f} | {run.cpu_seconds:.0f} | {run.peak_bytes / 1e9:.1f} GB"
    print(f"| {name} | {costs} | {against} | {ratios} |", flush=True)
    if workspace:
        print(f"Seconds by step: {read_runs(workspace)[-1].step_seconds}", file=sys.stderr, flush=True)


def time_cookbook(workspace: Workspace, calls: int) -> None:
    page = (PROJECT_DIR / "docs" / "cookbook.md").read_text(encoding="utf-8")
    print(
        f"\nThe warehouse is {workspace.warehouse_file.stat().st_size / 1e9:.1f} GB.\n\n| Query | Seconds |\n|---|--:|"
    )
    for title, sql in re.findall(r"^## (.*?)\n.*?```sql\n(.*?)```", page, re.DOTALL | re.MULTILINE):
        with published.connect(workspace) as connection:
            assert connection.execute("select count(*) from calls").fetchone() == (calls,)
            started = time.perf_counter()
            connection.execute(sql).fetchall()
            print(f"| {title} | {time.perf_counter() - started:.2f} |")


if __name__ == "__main__":
    main()
