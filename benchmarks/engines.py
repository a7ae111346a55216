"""Times `llmtel run` on DuckDB and on a local Spark, over the same logs, and checks that they agree.

    python -m benchmarks.engines --calls 20000 200000

Each is a first night in a new workspace, with default settings. Start-up counts.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.logs import write_day
from benchmarks.measure import measure
from llmtel import history
from llmtel.workspace import Workspace

DIFFERING = """
    select count(*) from duckdb.metrics_daily as one
    full join spark.metrics_daily as other using (day, dimension, segment, metric)
    where one.value is distinct from other.value
        and not coalesce(abs(one.value - other.value) <= 1e-9 * abs(one.value), false)
"""


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--calls", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--folder", type=Path, help="Where to work. It needs 3 GB for each million calls.")
    options = parser.parse_args()
    for calls in options.calls:
        with tempfile.TemporaryDirectory(dir=options.folder) as scratch, duckdb.connect() as connection:
            day = write_day(Path(scratch, "logs"), calls)
            print(f"{day.calls:,} calls and {day.events:,} events")
            for engine in ("duckdb", "spark"):
                workspace = Workspace.locate(Path(scratch, engine))
                time_night(workspace, engine, Path(scratch, "logs"))
                connection.execute(f"attach '{workspace.warehouse_file}' as {engine} (read_only)")
            print(
                f"  {connection.sql(DIFFERING).fetchall()[0][0]} values of metrics_daily differ", flush=True
            )


def time_night(workspace: Workspace, engine: str, logs: Path) -> None:
    night = measure(
        [sys.executable, "-m", "llmtel", "run", str(logs), "-w", str(workspace.root), "--engine", engine]
    )
    steps = history.read_runs(workspace)[-1].step_seconds
    print(
        f"  {engine:6} {night.seconds:5.0f} s, {night.peak_bytes / 1e9:.1f} GB, "
        f"load {os.getloadavg()[1]:.1f}: {', '.join(f'{name} {it:.0f}' for name, it in steps.items())}",
        flush=True,
    )


if __name__ == "__main__":
    main()
