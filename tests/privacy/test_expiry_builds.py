"""A night on which `keep_days` deletes records continues the last good build, and equals a full one."""

import random
import shutil
from datetime import UTC, date, datetime

import pytest

from llmtel.demo.files import write_demo
from llmtel.workspace import Workspace
from tests.building import assert_same_rows, assert_same_tables, build, new_workspace, query, write_jsonl
from tests.privacy.people import backdate, expire_after, load, write_logs
from tests.privacy.traces import find_traces
from tests.transform.test_incremental import OWN_SETTINGS, SETTINGS, messy_history

pytestmark = pytest.mark.slow

KEEP = "[privacy]\nkeep_days = 7\n"


def expire_and_build(workspace, load_id, paths=()):
    backdate(workspace, load_id, days=8)
    expire_after(workspace, 0)
    build(workspace, paths)


def assert_equals_a_full_build(workspace, tmp_path):
    """The internal tables count too: a row left in one would be a record that never expired."""
    whole = Workspace(shutil.copytree(workspace.root, tmp_path / "whole", dirs_exist_ok=True))
    build(whole, full_refresh=True)
    assert_same_tables(workspace, whole, is_incremental=True)
    internal = {row["name"] for row in query(whole, "show tables from internal")}
    internal -= {"experiment_plans", "experiment_readouts"}  # They count the runs that changed an experiment.
    for table in ["loads", *(f"internal.{name}" for name in sorted(internal))]:
        assert_same_rows(rows_of(workspace, table), rows_of(whole, table), table)


def rows_of(workspace, table):
    """The values behind a percentile are listed in no order."""
    return [
        {name: sorted(it) if name.startswith("values_") and it else it for name, it in row.items()}
        for row in query(workspace, f"from {table}")
    ]


@pytest.mark.parametrize(
    ("seed", "is_in_order", "settings"),
    [(1, False, ""), (2, True, ""), (3, False, "[[exclude]]\nwhere = \"user_id = 'bob'\"\n")],
)
def test_colliding_records_expire_load_by_load(tmp_path, seed, is_in_order, settings):
    records = list(messy_history(random.Random(seed)))
    random.Random(seed).shuffle(records)
    if is_in_order:
        records.sort(key=lambda record: str(record.get("timestamp")))
    spans = [(0, 150), (140, 300), (290, len(records))]
    first, second, third = (write_jsonl(tmp_path / f"{a}.jsonl", records[a:b]) for a, b in spans)
    workspace = new_workspace(tmp_path / "space", SETTINGS + OWN_SETTINGS + KEEP + settings)
    for path in (first, second):
        build(workspace, [path])

    expire_and_build(workspace, 1, [third])
    assert_equals_a_full_build(workspace, tmp_path)

    expire_and_build(workspace, 2)
    assert_equals_a_full_build(workspace, tmp_path)


def test_the_demos_first_weeks_expire(tmp_path):
    """It has gaps, agents, budgets, a team's table, and experiments that lose their first days."""
    workspace = Workspace(tmp_path / "space")
    write_demo(workspace, scale=0.3, until=datetime(2026, 3, 20, 12, tzinfo=UTC))
    workspace.settings_file.write_text(f"{workspace.settings_file.read_text()}\n{KEEP}")
    late = [path.rename(tmp_path / path.name) for path in workspace.root.glob("logs/*-2026-03-[12]*")]
    load(workspace)
    build(workspace, late)

    expire_and_build(workspace, 1)

    assert query(workspace, "select min(day) as day from calls") == [{"day": date(2026, 3, 10)}]
    assert_equals_a_full_build(workspace, tmp_path)


def test_no_file_keeps_the_bytes_of_a_deleted_row(tmp_path):
    workspace = new_workspace(tmp_path / "space", KEEP)
    build(workspace, write_logs(tmp_path / "old", "zelda"))
    build(workspace, write_logs(tmp_path / "new", "bruno", day=3))

    expire_and_build(workspace, 1)

    assert find_traces(workspace.root, ["zelda"]) == {}
    assert "warehouse.duckdb" in find_traces(workspace.root, ["bruno"])
    assert_equals_a_full_build(workspace, tmp_path)


def test_after_a_killed_night_the_ids_go_and_the_next_build_starts_from_nothing(tmp_path):
    workspace = new_workspace(tmp_path / "space", KEEP)
    build(workspace, write_logs(tmp_path / "old", "zelda"))
    backdate(workspace, 1, days=8)
    expire_after(workspace, 0)

    expire_after(workspace, 0)

    assert find_traces(workspace.root, ["zelda"]).keys() == {"warehouse.duckdb"}
    build(workspace)
    assert query(workspace, "select is_incremental from inputs.build") == [{"is_incremental": False}]
    assert find_traces(workspace.root, ["zelda"]) == {}
