"""What experiments add to a night: their dbt models and the readouts, on a first build.

    python benchmarks/experiments.py one      [--users 100000]
    python benchmarks/experiments.py many     [--experiments 200] [--users 500]
    python benchmarks/experiments.py shadow   [--users 100000]

Each user makes `--calls` calls over 21 days, each shown and some accepted, and is exposed on the eighth day.
Every experiment has a goal, two guardrails (one a percentile), a segment and CUPED. In `many` all users are
in all experiments. In `shadow` each call from the eighth day on has a twin.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from llmtel.evaluation.text_measures import measure_responses
from llmtel.experiments.step import write_readouts
from llmtel.gaps.step import record_gaps
from llmtel.ingest.step import ingest
from llmtel.ingest.tables.step import load_tables
from llmtel.safety.step import score_responses
from llmtel.settings import load_settings
from llmtel.transform.dbt import FACTS, run_dbt
from llmtel.transform.distances import measure_distances
from llmtel.transform.facts import build_facts
from llmtel.warehouse import store_views
from llmtel.warehouse.draft import Draft
from llmtel.workspace import Workspace

MODELS = "path:models/marts/experiments"
CALLS = """
    select
        timestamp '2026-03-01' + to_seconds((hash(i, 1) % (21 * 86400))::bigint) as timestamp,
        'u' || i % $users as user_id, 'i' || i as interaction_id, 'r' || i as response_id,
        'chat' as feature, 'gpt-4o' as model, 200 as status_code, 'stop' as finish_reason,
        200 + hash(i, 2) % 900 + hash(i % $users) % 900 as prompt_tokens,
        20 + hash(i, 3) % 400 as completion_tokens,
        900 + hash(i, 4) % 4000 as latency_ms, 100 + hash(i, 5) % 700 as ttft_ms,
        {'plan': if(i % $users % 3 = 0, 'pro', 'free')} as tags
    from range($users * $calls) as calls(i)
"""
REACTIONS = """
    select timestamp + interval 5 second as timestamp, event, user_id, interaction_id
    from calls, (values ('response_shown'), ('accepted')) as events(event)
    where event = 'response_shown' or hash(interaction_id) % 3 = 0
"""
EXPOSURES = """
    select
        timestamp '2026-03-08' as timestamp, 'exposure' as event, 'u' || u as user_id,
        'test_' || e as experiment, if(md5_number_lower(u || ' ' || e) % 2 = 0, 'control', 'treatment') as variant
    from range($users) as users(u), range($experiments) as experiments(e)
"""
TWINS = """
    select
        * replace (response_id || 's' as response_id, 700 + hash(response_id) % 4000 as latency_ms,
            'gpt-4o-mini' as model),
        true as shadow, 'test_0' as experiment, 'mini' as variant
    from calls where timestamp >= '2026-03-08'
"""


def write_workspace(folder: Path, users: int, calls: int, experiments: int, is_shadow: bool) -> Workspace:
    (folder / "logs").mkdir(parents=True)
    with duckdb.connect() as connection:
        connection.execute(f"create table calls as {CALLS}", {"users": users, "calls": calls})
        logs = {
            "calls": connection.table("calls"),
            "reactions": connection.sql(REACTIONS),
            "arms": connection.sql(TWINS)
            if is_shadow
            else connection.sql(EXPOSURES, params={"users": users, "experiments": experiments}),
        }
        for name, rows in logs.items():
            rows.query("log", f"copy log to '{folder / 'logs' / name}.jsonl'")
    section = (
        f'goals = ["{"cost_usd" if is_shadow else "accept_rate"}"]\nsegments = ["tags.plan"]\n'
        "guardrails = { tokens_per_call = 0.05, latency_ms_p95 = 0.1 }\n"
    )
    sections = "".join(f"[experiments.test_{number}]\n{section}" for number in range(experiments))
    (folder / "llmtel.toml").write_text(f'[[sources]]\npath = "logs/*.jsonl"\n{sections}', encoding="utf-8")
    return Workspace.locate(folder)


@contextmanager
def timed(label: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{label}: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} CPU-s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("case", choices=["one", "many", "shadow"])
    parser.add_argument("--users", type=int)
    parser.add_argument("--experiments", type=int, default=200)
    parser.add_argument("--calls", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="Build in this new folder, and leave it there.")
    arguments = parser.parse_args()
    is_many = arguments.case == "many"
    users, experiments = (
        arguments.users or (500 if is_many else 100_000),
        arguments.experiments if is_many else 1,
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        workspace = write_workspace(folder, users, arguments.calls, experiments, arguments.case == "shadow")
        draft = Draft(workspace, load_settings(workspace))
        ingest(workspace, draft.settings, [])
        for step in (
            build_facts,
            load_tables,
            record_gaps,
            measure_distances,
            score_responses,
            measure_responses,
        ):
            step(draft)
        with draft.connect() as connection:
            store_views.register(connection, workspace)
        run_dbt(draft, ["run", "--exclude", *FACTS, MODELS])
        print(f"{experiments} × {users:,} users, {users * arguments.calls:,} live calls")
        with timed("Together"):
            with timed("dbt models"):
                run_dbt(draft, ["run", "--select", MODELS])
            with timed("Readouts"):
                write_readouts(draft)


if __name__ == "__main__":
    main()
