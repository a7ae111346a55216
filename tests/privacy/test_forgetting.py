import gzip
import shutil
from datetime import datetime

import filelock
import pyarrow as pa
import pytest

from llmtel import history
from llmtel.errors import LlmtelError, UsageError
from llmtel.privacy.cleanup import DELETED
from llmtel.store.derived import append_derived
from llmtel.store.loads import Store
from llmtel.store.schema import text_hash
from llmtel.store.user_ids import KEY_VARIABLE
from tests.building import new_workspace, write_jsonl
from tests.privacy.people import COMMON_ANSWER, at, forget_users, in_store, load, record_counts, write_logs
from tests.privacy.traces import find_traces
from tests.records import call, event

ZELDA = "zelda@example.com"
HASHING = "[privacy]\nhash_user_ids = true\n"


@pytest.fixture
def logs(tmp_path):
    write_logs(tmp_path / "logs", "zelda", "bruno")
    return tmp_path / "logs"


@pytest.fixture
def workspace(tmp_path, logs):
    workspace = new_workspace(tmp_path / "space [1]")
    load(workspace, logs)
    return workspace


def test_records_that_only_share_their_ids_go_too(workspace):
    assert len(find_traces(workspace.root, ["zelda"])) == 2

    done = forget_users(workspace, ZELDA)

    assert (done.call_records, done.event_records, done.unknown_users) == (5, 4, ())
    assert find_traces(workspace.root, ["zelda"]) == {}
    assert record_counts(workspace) == (5, 4, 9)


def test_old_sources_bring_nothing_back(workspace, logs, tmp_path):
    forget_users(workspace, ZELDA)

    shutil.copytree(logs, tmp_path / "copy")
    load(workspace, tmp_path / "copy")
    assert record_counts(workspace) == (10, 8, 18)

    for path in list(logs.iterdir()):
        path.with_name(f"old-{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    load(workspace, logs)
    # Under these settings no record names its user, not even the one that has no other id.
    workspace.settings_file.write_text('[[sources]]\npath = "../logs"\nfields = { user_id = "timestamp" }')
    summary = load(workspace)

    assert sum(file.ignored_records for file in summary.files) == 9
    assert find_traces(workspace.root, ["zelda"]) == {}


@pytest.mark.parametrize(
    "arrivals",
    [
        [("app", "gateway", "events")],
        [("gateway", "events"), ("app",)],
        [("app",), ("gateway",), ("events",)],
    ],
)
def test_their_later_records_are_left_out_in_any_order(workspace, tmp_path, arrivals):
    forget_users(workspace, ZELDA)

    for kinds in arrivals:
        load(workspace, *write_logs(tmp_path / "later", "zelda", "bruno", day=3, only=kinds))

    assert find_traces(workspace.root, ["zelda"]) == {}
    assert record_counts(workspace) == (10, 8, 18)


def test_leaving_out_their_new_records_forces_no_rebuild(workspace, tmp_path):
    forget_users(workspace, ZELDA)
    generation = Store(workspace).generation

    load(workspace, *write_logs(tmp_path / "later", "zelda", "bruno", day=3))

    assert Store(workspace).generation == generation


def test_someone_not_yet_seen_is_reported_and_kept_out(workspace, tmp_path):
    done = forget_users(workspace, "yusuf@example.com", "Zelda@example.com")
    load(workspace, *write_logs(tmp_path / "later", "yusuf", day=3))

    assert done.unknown_users == ("yusuf@example.com", "Zelda@example.com")
    assert find_traces(workspace.root, ["yusuf"]) == {}
    assert record_counts(workspace) == (10, 8, 9)


def test_ids_that_others_have_too_are_not_followed(tmp_path):
    everyone = {"session_id": "default", "conversation_id": "1", "interaction_id": "1"}
    header = {"headers": {"x-request-id": "constant"}}
    records = [
        call(at(2, 1), "chatcmpl-z", user_id=ZELDA, **everyone, **header),
        call(at(2, 2), "chatcmpl-b", user_id="bruno", **everyone, **header),
        call(at(2, 3), "chatcmpl-nobody", **everyone, **header),
        # The gateway's one session for all, which no named user shows to be shared.
        call(at(2, 1), "chatcmpl-z", session_id="gateway"),
        call(at(2, 2), "chatcmpl-b", session_id="gateway"),
    ]
    workspace = new_workspace(tmp_path / "space")
    load(workspace, write_jsonl(tmp_path / "a.jsonl", records))

    forget_users(workspace, ZELDA)
    load(
        workspace, write_jsonl(tmp_path / "b.jsonl", [call(at(3, 1), "chatcmpl-later", **everyone, **header)])
    )

    assert in_store(workspace, "select response_id from store.calls order by all") == [
        ("chatcmpl-b",),
        ("chatcmpl-b",),
        ("chatcmpl-later",),
        ("chatcmpl-nobody",),
    ]


def test_their_call_goes_under_any_name_but_a_newcomer_to_their_conversation_stays(tmp_path):
    records = [
        call(at(2, 1), "chatcmpl-z", user_id=ZELDA, conversation_id="room"),
        call(at(2, 1), "chatcmpl-z", user_id="service-account", user_prompt="zelda's words"),
        call(at(2, 2), "chatcmpl-other", user_id="service-account"),
        event(at(2, 3), "thumbs_up", interaction_id="chatcmpl-z"),
    ]
    workspace = new_workspace(tmp_path / "space")
    load(workspace, write_jsonl(tmp_path / "a.jsonl", records))

    forget_users(workspace, ZELDA)
    newcomer = call(at(3, 1), "chatcmpl-b", user_id="bruno", conversation_id="room")
    load(workspace, write_jsonl(tmp_path / "b.jsonl", [newcomer]))

    assert in_store(workspace, "select user_id from store.calls order by all") == [
        ("bruno",),
        ("service-account",),
    ]
    assert find_traces(workspace.root, ["zelda", "chatcmpl-z"]) == {}


def test_loads_set_aside_or_replaced_are_rewritten_too(workspace, tmp_path):
    workspace.settings_file.write_text('[[sources]]\npath = "../logs"\ndefaults = { region = "north" }')
    load(workspace)
    load(workspace, *write_logs(tmp_path / "later", "zelda", "bruno", day=3))
    Store(workspace).skip(3)

    forget_users(workspace, ZELDA)
    Store(workspace).restore(3)

    assert find_traces(workspace.root, ["zelda"]) == {}
    assert record_counts(workspace) == (10, 8, 18)


def test_derived_rows_go_unless_someone_else_has_the_text(workspace):
    hers, his, common = map(
        text_hash, ["Dear zelda-2, here it is.", "Dear bruno-2, here it is.", COMMON_ANSWER]
    )
    append_derived(
        workspace, "pattern_matches", pa.table({"text_hash": [his, hers, common], "pattern": [*"abc"]})
    )
    pairs = {"text_hash": [his, his, his], "other_hash": [hers, 0, None], "method": [*"abc"]}
    append_derived(workspace, "text_measures", pa.table(pairs | {"measure": [*"mmm"], "value": [1, 2, 3]}))

    forget_users(workspace, ZELDA)

    assert in_store(workspace, "select pattern from store.pattern_matches") == [("a",), ("c",)]
    assert in_store(workspace, "select method from store.text_measures") == [("b",), ("c",)]
    assert find_traces(workspace.root, [hers]) == {}


@pytest.mark.parametrize("hashing_from", ["the start", "just before", "afterwards"])
def test_with_hashed_user_ids(tmp_path, logs, monkeypatch, hashing_from):
    monkeypatch.setenv(KEY_VARIABLE, "a key of some length")
    workspace = new_workspace(tmp_path / "space", HASHING if hashing_from == "the start" else "")
    load(workspace, logs)
    if hashing_from == "just before":
        workspace.settings_file.write_text(HASHING)

    done = forget_users(workspace, ZELDA)
    workspace.settings_file.write_text(HASHING)
    load(workspace, *write_logs(tmp_path / "later", "zelda", "bruno", day=3))

    assert done.unknown_users == ()
    assert record_counts(workspace) == (10, 8, 18)
    assert find_traces(workspace.root, ["zelda", "bruno@"]) == {}


def test_a_hashed_id_from_the_warehouse_will_do_but_not_without_the_key(tmp_path, logs, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "a key of some length")
    workspace = new_workspace(tmp_path / "space", HASHING)
    load(workspace, logs)
    [(hashed,)] = in_store(
        workspace, "select user_id from store.calls where prompt_text = 'Thanks from zelda-2'"
    )

    with monkeypatch.context() as without, pytest.raises(UsageError, match=KEY_VARIABLE):
        without.delenv(KEY_VARIABLE)
        forget_users(workspace, ZELDA)
    forget_users(workspace, hashed)
    load(workspace, *write_logs(tmp_path / "later", "zelda", day=3))

    assert find_traces(workspace.root, ["zelda", hashed]) == {}


def test_private_files_and_what_killed_commands_left_are_cleared(workspace):
    for name in (
        ".llmtel/last-good.duckdb",
        ".llmtel/draft/spill/block",
        ".llmtel/dbt/dbt.log",
        ".llmtel/dbt-command/target/compiled/inline_query.sql",
        ".llmtel/sandbox/warehouse.duckdb",
        ".llmtel/logs/dbt.log",
        ".llmtel/prefect/run/prefect.db",
        ".llmtel/prefect/schedule/prefect.db",
        "store/incoming/calls/000000.parquet",
        "store/derived/toxicity/.00000002.parquet.partial",
        ".warehouse.duckdb.partial",
        "report.html",
    ):
        (workspace.root / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace.root / name).write_text(ZELDA)
    error = "Could not convert 'turn-zelda-2-1' to a number."
    warnings = (f"'{ZELDA}' is in two arms.", "3 records rejected.")
    history.write_runs(
        workspace, [history.Run(1, datetime(2026, 3, 3), "1", "failed", error=error, warnings=warnings)]
    )
    history.remember(workspace, "alerts", {"alerts": [{"message": f"The run published nothing. {error}"}]})

    forget_users(workspace, ZELDA)

    assert find_traces(workspace.root, ["zelda"]) == {}
    [run] = history.read_runs(workspace)
    assert (run.status, run.error, run.warnings) == ("failed", DELETED, (DELETED, "3 records rejected."))


def test_a_running_scheduler_keeps_its_database_and_that_is_said(workspace):
    database = workspace.private_dir / "prefect" / "schedule" / "prefect.db"
    database.parent.mkdir(parents=True)
    database.touch()
    history.write_runs(workspace, [history.Run(1, datetime(2026, 3, 3), "1", "failed", error="Oops.")])

    with filelock.FileLock(workspace.private_dir / "schedule.lock"):
        [warning] = forget_users(workspace, ZELDA).warnings

    assert database.exists()
    assert "stop the scheduler" in warning


def test_a_damaged_list_of_hashes_stops_loading(workspace, tmp_path):
    forget_users(workspace, ZELDA)
    path = workspace.store_dir / "forgotten.parquet"
    data = bytearray(path.read_bytes())
    data[150] ^= 1  # Within one of the hashes.
    path.write_bytes(data)

    with pytest.raises(LlmtelError, match="forgotten people would be loaded again"):
        load(workspace, *write_logs(tmp_path / "later", "zelda", day=3))
    assert Store(workspace).last_load_id == 1
