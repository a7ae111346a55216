import shutil

import duckdb
import pyarrow as pa
import pytest

from llmtel.errors import UsageError
from llmtel.settings.file import parse_settings
from llmtel.store.derived import append_derived
from llmtel.store.loads import Store
from llmtel.store.schema import text_hash
from tests.building import new_workspace, write_jsonl
from tests.privacy.people import (
    COMMON_ANSWER,
    at,
    backdate,
    expire_after,
    in_store,
    load,
    record_counts,
    write_logs,
)
from tests.privacy.traces import find_traces
from tests.records import call

OLD_TEXTS = ["Draft a letter for zelda", "Dear zelda", "Thanks from zelda", "No id but zelda"]


def two_loads(tmp_path, settings):
    """Zelda's records were loaded ten days ago, and Bruno's just now."""
    workspace = new_workspace(tmp_path / "space", f"[privacy]\n{settings}\n")
    load(workspace, *write_logs(tmp_path / "old", "zelda"))
    backdate(workspace, 1, days=10)
    load(workspace, *write_logs(tmp_path / "new", "bruno", day=3))
    return workspace


def published_up_to(workspace, load_id, waiting_load_id=None):
    """Stands in for a last good build. test_nights.py has real ones."""
    with duckdb.connect(workspace.warehouse_file) as connection:
        connection.execute("create schema if not exists inputs")
        connection.execute("create or replace table inputs.build as select ?::int as last_load_id", [load_id])
        connection.execute(
            "create or replace table inputs.toxicity_days as select ?::int as waiting_load_id",
            [waiting_load_id],
        )


def loads_with_texts(workspace):
    return [
        load_id for (load_id,) in in_store(workspace, "select distinct load_id from store.texts order by 1")
    ]


def read_old_files_again(workspace, tmp_path):
    shutil.copytree(tmp_path / "old", tmp_path / "copy")
    load(workspace, tmp_path / "copy")
    (tmp_path / "old").rename(tmp_path / "renamed")
    load(workspace, tmp_path / "renamed")
    workspace.settings_file.write_text('[[sources]]\npath = "../renamed"\ndefaults = { region = "north" }')
    assert load(workspace).load_id


def test_nothing_expires_unless_asked(tmp_path):
    workspace = two_loads(tmp_path, "")

    assert expire_after(workspace, 10_000) == expire_after(workspace, 10_000, is_published=True) == []
    assert loads_with_texts(workspace) == [1, 2]


def test_old_texts_go_and_all_else_stays_as_it_was(tmp_path):
    workspace = two_loads(tmp_path, "keep_text_days = 11")
    published_up_to(workspace, 2)
    facts = "select * exclude (prompt_text, response_text, other_texts) from store.calls"
    before = Store(workspace).generation, in_store(workspace, facts)

    expire_after(workspace, 0.9)
    assert loads_with_texts(workspace) == [1, 2]
    assert expire_after(workspace, 1) == []

    assert loads_with_texts(workspace) == [2]
    assert find_traces(workspace.root, OLD_TEXTS) == {}
    assert (Store(workspace).generation, in_store(workspace, facts)) == before


def test_further_choices_expire_too(tmp_path):
    choices = [{"index": n, "message": {"content": f"choice {n} of zelda"}} for n in range(3)]
    workspace = new_workspace(tmp_path / "space", "[privacy]\nkeep_text_days = 1")
    load(workspace, write_jsonl(tmp_path / "a.jsonl", [call(at(2, 1), response={"choices": choices})]))
    assert find_traces(workspace.root, ["choice 2"])

    expire_after(workspace, 1)

    assert find_traces(workspace.root, ["zelda"]) == {}


def test_old_files_do_not_bring_texts_back(tmp_path):
    workspace = two_loads(tmp_path, "keep_text_days = 7")
    shutil.copytree(tmp_path / "old", tmp_path / "early copy")
    load(workspace, tmp_path / "early copy")

    expire_after(workspace, 0)
    assert find_traces(workspace.root, OLD_TEXTS) == {}
    read_old_files_again(workspace, tmp_path)

    assert find_traces(workspace.root, OLD_TEXTS) == {}
    assert record_counts(workspace) == (20, 16, 0)


def test_a_record_that_had_no_text_can_be_read_again_for_one(tmp_path):
    workspace = new_workspace(tmp_path / "space", "[privacy]\nkeep_text_days = 1")
    load(workspace, write_jsonl(tmp_path / "a.jsonl", [call(at(2, 1), "chatcmpl-1", said="Hello.")]))
    assert expire_after(workspace, 1) == []

    workspace.settings_file.write_text(
        '[[sources]]\npath = "../a.jsonl"\nfields = { response_text = "said" }'
    )
    load(workspace)

    assert in_store(workspace, "select text from store.texts") == [("Hello.",)]


@pytest.mark.parametrize("built", [None, (0, None), (2, 1)], ids=["no build", "not built", "not scored"])
def test_a_limit_wins_over_measuring_and_says_so(tmp_path, built):
    workspace = two_loads(tmp_path, "keep_text_days = 7")
    if built:
        published_up_to(workspace, *built)

    [warning] = expire_after(workspace, 0)

    assert "texts of load 1 reached `keep_text_days`" in warning
    assert loads_with_texts(workspace) == [2]
    assert expire_after(workspace, 0) == []


def test_zero_days_waits_for_a_published_run_and_for_the_scorer(tmp_path):
    workspace = two_loads(tmp_path, "keep_text_days = 0")
    assert expire_after(workspace, 100) == []
    assert loads_with_texts(workspace) == [1, 2]

    shutil.copytree(tmp_path / "old", tmp_path / "copy")
    load(workspace, tmp_path / "copy")
    published_up_to(workspace, 3, waiting_load_id=2)
    [warning] = expire_after(workspace, 0, is_published=True)
    assert "loads 2 to 3 are still kept" in warning
    assert loads_with_texts(workspace) == [2, 3]

    published_up_to(workspace, 3)
    assert expire_after(workspace, 0, is_published=True) == []
    assert loads_with_texts(workspace) == []


def test_old_records_go_with_what_only_they_gave(tmp_path):
    workspace = two_loads(tmp_path, "keep_days = 10")
    published_up_to(workspace, 2)
    hashes = [text_hash("Dear zelda-2, here it is."), text_hash(COMMON_ANSWER)]
    append_derived(
        workspace, "pattern_matches", pa.table({"text_hash": hashes, "pattern": ["hers", "common"]})
    )
    generation = Store(workspace).generation

    assert expire_after(workspace, 0) == []

    assert find_traces(workspace.root, ["zelda", hashes[0]]) == {}
    assert record_counts(workspace) == (5, 4, 0)
    assert in_store(workspace, "select pattern from store.pattern_matches") == [("common",)]
    assert Store(workspace).generation != generation
    assert load(workspace, tmp_path / "old").load_id is None


def test_old_files_do_not_bring_records_back(tmp_path):
    workspace = two_loads(tmp_path, "keep_days = 7")
    shutil.copytree(tmp_path / "old", tmp_path / "early copy")
    load(workspace, tmp_path / "early copy")

    expire_after(workspace, 0)
    assert record_counts(workspace) == (5, 4, 9)
    read_old_files_again(workspace, tmp_path)

    assert find_traces(workspace.root, ["zelda"]) == {}
    assert record_counts(workspace) == (5, 4, 27)


@pytest.mark.parametrize(("early_days", "rebuilds"), [(0, 6), (2, 2)])
def test_deleting_early_saves_rebuilds_and_never_keeps_longer(tmp_path, early_days, rebuilds):
    workspace = new_workspace(
        tmp_path / "space", f"[privacy]\nkeep_days = 6\ndelete_early_days = {early_days}"
    )
    for day in range(1, 7):
        load(workspace, write_jsonl(tmp_path / f"{day}.jsonl", [call(at(day, 0))]))
        backdate(workspace, day, days=-day)  # As if it had been loaded on that day from now.

    generations = {Store(workspace).generation}
    for today in range(7, 13):
        expire_after(workspace, today)
        generations.add(Store(workspace).generation)
        kept = {day for (day,) in in_store(workspace, "select load_id from store.calls")}
        assert {day for day in range(1, 7) if today - day < 6 - early_days} <= kept
        assert all(today - day < 6 for day in kept)

    assert len(generations) - 1 == rebuilds


def test_cutting_into_an_experiment_is_said(tmp_path):
    workspace = new_workspace(tmp_path / "space", "[privacy]\nkeep_days = 1\n[experiments.tone]")
    records = [
        call(at(2, 0), experiment="tone", variant="a"),
        call(at(4, 0), experiment="other", variant="a"),
    ]
    load(workspace, write_jsonl(tmp_path / "a.jsonl", records))

    [warning] = expire_after(workspace, 1)

    assert "experiment 'tone', up to 2026-03-02" in warning


@pytest.mark.parametrize("settings", ["delete_early_days = 1", "keep_days = 3\ndelete_early_days = 3"])
def test_deleting_early_must_leave_something(settings):
    with pytest.raises(UsageError, match="less than `keep_days`"):
        parse_settings(f"[privacy]\n{settings}")
