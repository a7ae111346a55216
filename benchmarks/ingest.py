"""Times `llmtel ingest` beside a hand-written DuckDB query, pandas.json_normalize and dlt, on the same file.

    python -m benchmarks.ingest --calls 1000000
    python -m benchmarks.ingest --calls 100000 --rounds 1 --against pandas dlt --dlt-python DLT_VENV/bin/python

They take turns, each as a fresh process, so start-up counts. dlt needs an environment of its own with `dlt[duckdb]`.
"""

import argparse
import gzip
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import duckdb

from benchmarks.logs import Day, write_day
from benchmarks.measure import Measurement, measure

QUERIES = ("duckdb", "duckdb-full")
RIVALS = Path(__file__).with_name("ingest_rivals.py")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--against", nargs="*", choices=(*QUERIES, "pandas", "dlt"), default=QUERIES)
    parser.add_argument("--rounds", type=int, default=5, help="The figures are the medians of this many.")
    parser.add_argument("--dlt-python", default=sys.executable)
    parser.add_argument("--gzip", action="store_true", help="Compress the log first.")
    parser.add_argument("--folder", type=Path, help="Where to work. It needs 2.6 GB for each million calls.")
    options = parser.parse_args()
    if options.gzip and set(options.against) - set(QUERIES):
        parser.error("--gzip goes only with the DuckDB queries.")

    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        folder = Path(scratch)
        day = write_day(folder, options.calls)
        log = _compressed(day.calls_file) if options.gzip else day.calls_file
        print(f"{day.calls:,} calls in {log.stat().st_size / 1e6:,.0f} MB\n")
        print("| Reader | Seconds | CPU seconds | Peak memory | llmtel's speed against it |")
        print("|---|--:|--:|--:|--:|")
        readers = {"llmtel": sys.executable}
        readers |= {name: options.dlt_python if name == "dlt" else sys.executable for name in options.against}
        rounds = [
            [_read(name, python, log, day) for name, python in readers.items()] for _ in range(options.rounds)
        ]
        runs = dict(zip(readers, zip(*rounds, strict=True), strict=True))
        for name, measured in runs.items():
            _print_row(name, measured, runs["llmtel"])


def _read(name: str, python: str, log: Path, day: Day) -> Measurement:
    with tempfile.TemporaryDirectory(dir=log.parent) as folder:
        if name == "llmtel":
            run = measure([python, "-m", "llmtel", "ingest", "-w", folder, str(log)])
            _check_totals(f"{folder}/store/loads/*/calls/*.parquet", day)
            return run
        run = measure([python, "-P", str(RIVALS), name, str(log), folder])
        assert int(run.output.split()[-1]) == day.calls
        if name in QUERIES:
            _check_totals(f"{folder}/calls.parquet", day)
        return run


def _compressed(log: Path) -> Path:
    target = log.with_name(f"{log.name}.gz")
    with log.open("rb") as plain, gzip.open(target, "wb", compresslevel=3) as packed:
        shutil.copyfileobj(plain, packed, 2**20)
    log.unlink()
    return target


def _check_totals(parquet: str, day: Day) -> None:
    totals = duckdb.execute("select count(*), sum(prompt_tokens) from read_parquet(?)", [parquet]).fetchone()
    assert totals == (day.calls, day.prompt_tokens), f"{parquet} holds {totals}"


def _print_row(name: str, runs: Sequence[Measurement], ours: Sequence[Measurement]) -> None:
    seconds = median(run.seconds for run in runs)
    ratios = [run.seconds / own.seconds for run, own in zip(runs, ours, strict=True)]
    print(
        f"| {name} | {seconds:.1f} | {median(run.cpu_seconds for run in runs):.1f} "
        f"| {max(run.peak_bytes for run in runs) / 1e9:.2f} GB "
        f"| {median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f}) |"
    )


if __name__ == "__main__":
    main()
