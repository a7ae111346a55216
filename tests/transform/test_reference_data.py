"""The worked example, whose values come from a separate implementation of the definitions."""

import csv
import random

import pytest

from tests.building import build, new_workspace, query, was_incremental


def assert_matches_expected(workspace, shared):
    found = {
        (str(row["day"]), row["dimension"], row["segment"], row["metric"]): row["value"]
        for row in query(workspace, "from metrics_daily")
    }
    with (shared / "example" / "expected.csv").open(encoding="utf-8") as file:
        expected = {tuple(row[:4]): float(row[4]) if row[4] else None for row in list(csv.reader(file))[1:]}
    assert len(expected) > 3000
    assert [key for key, value in expected.items() if value is None and found.get(key) is not None] == []
    known = {key: value for key, value in expected.items() if value is not None}
    assert {key: found.get(key) for key in known} == pytest.approx(known, rel=1e-8)


def test_one_load(tmp_path, shared):
    workspace = new_workspace(tmp_path)
    build(workspace, sorted((shared / "example").glob("*.jsonl")))
    assert_matches_expected(workspace, shared)


@pytest.mark.slow
def test_shuffled_over_several_loads(tmp_path, shared):
    lines = [
        line
        for path in sorted((shared / "example").glob("*.jsonl"))
        for line in path.read_bytes().splitlines()
    ]
    random.Random(1).shuffle(lines)
    workspace = new_workspace(tmp_path)
    for n in range(4):
        (tmp_path / f"{n}.jsonl").write_bytes(b"\n".join(lines[n::4]) + b"\n")
        build(workspace, [tmp_path / f"{n}.jsonl"])
        assert was_incremental(workspace) == (n > 0)
    assert_matches_expected(workspace, shared)
