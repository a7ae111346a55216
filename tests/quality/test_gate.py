import shutil

import pytest

from llmtel.errors import LlmtelError
from llmtel.quality import gate
from llmtel.settings import load_settings
from llmtel.warehouse import store_views
from llmtel.warehouse.draft import Draft
from tests.building import query


def draft_after(workspace, sql):
    """The last good build as a draft again, as if every load were new, and changed by `sql`."""
    draft = Draft(workspace, load_settings(workspace))
    draft.folder.mkdir()
    shutil.copyfile(draft.workspace.warehouse_file, draft.file)
    with draft.connect() as connection:
        store_views.register(connection, workspace)
        connection.execute(f"update builds set last_load_id = 0; {sql}")
    return draft


def check(draft):
    return gate.check(draft, gate.gather(draft))


def test_results_are_published_and_bad_data_only_warns(built):
    checks = {f"{c['suite']}.{c['check_name']}": c for c in query(built, "from quality_checks")}
    assert {c["is_passed"] for c in checks.values() if c["severity"] == "block"} == {True}
    assert [name for name, c in checks.items() if c["is_passed"] is False] == ["files.few_rejects"]
    assert checks["files.few_rejects"]["observed"] == "logs/b.jsonl has 1 rejected of 5 records"
    # These logs have no timings, and unknown is not a pass.
    assert checks["call_sample.latency_in_ms"]["is_passed"] is None


@pytest.mark.parametrize(
    ("damage", "sentence"),
    [
        (
            "update internal.int_calls set call_id = 'other' where call_id = 'r-2026-03-03-0'",
            "keys.unique failed: calls has 2,521 rows for 2,520 keys",
        ),
        ("insert into metrics_daily from metrics_daily where metric = 'dau' limit 1", "metrics_daily has"),
        (
            "delete from internal.int_calls where call_id = 'other'",
            "counts.add_up failed: call records read, and merged into calls: 2,524 and 2,523",
        ),
        ("delete from rejected_records", "rows of rejected_records: 1 and 0"),
        (
            "update usage_daily set cost_usd = cost_usd + 0.01 where day = '2026-03-04'",
            "cost_usd in usage_daily is 0.43 on 2026-03-04, and the facts give 0.42",
        ),
        ("delete from metrics_daily where day = '2026-03-05'", "is 0 on 2026-03-05, and the facts give"),
        ("update metrics_daily set value = 1.5 where metric = 'rate_429'", "rate_429 reaches 1.5"),
        ("update metrics_daily set value = -0.1 where metric = 'rate_429'", "rate_429 reaches -0.1"),
    ],
)
def test_a_broken_invariant_blocks(built, damage, sentence):
    with pytest.raises(LlmtelError, match="was not published") as error:
        check(draft_after(built, damage))
    assert sentence in str(error.value)


@pytest.mark.parametrize(
    ("oddity", "sentence"),
    [
        ("update internal.int_calls set cached_tokens = 2000", "more cached tokens than prompt tokens"),
        ("update internal.int_calls set latency_ms = 1.2", "another unit than milliseconds"),
        (
            "update internal.int_calls set status_code = null where day = '2026-03-03' or day = '2026-03-04'",
            "240 of 2,401 answered calls sampled have no status",
        ),
        (
            "update metrics set is_built_in = false where metric = 'rate_429';"
            "update metrics_daily set value = 7 where metric = 'rate_429'",
            "rates.own_within_0_to_1 failed: rate_429",
        ),
    ],
)
def test_odd_data_warns(built, oddity, sentence):
    assert sentence in " ".join(check(draft_after(built, oddity)))


def test_keys_of_a_new_load_are_looked_up_among_the_old(built):
    damage = """
        update builds set last_load_id = 1;
        update internal.int_calls set load_id = 2, call_id = 'other' where call_id = 'r-2026-03-03-0'
    """
    with pytest.raises(LlmtelError, match="calls has 2 rows for 1 keys"):
        check(draft_after(built, damage))


@pytest.mark.parametrize(
    ("gap", "name", "sentence"),
    [
        (
            "delete from metrics_daily where day = '2026-03-17'",
            "no_missing_day",
            "there are no calls on 2026-03-17",
        ),
        (
            "update loads set events = calls; update internal.int_log_span set last_event_day = '2026-03-20'",
            "events_keep_up",
            "the events end on 2026-03-20, and the calls go on",
        ),
        (
            "insert into metrics_daily by name "
            "select date '2023-03-01' as day, 'all' as dimension, 'calls' as metric, 2 as value",
            "no_stray_start",
            "calls over four weeks before all others, from 2023-03-01 on: 2",
        ),
    ],
)
def test_a_gap_in_the_log_warns(built, gap, name, sentence):
    draft = draft_after(built, gap)
    with pytest.raises(LlmtelError):  # The planted gap breaks a total too.
        check(draft)
    with draft.connect() as connection:
        sql = "select observed from quality_checks where check_name = ? and severity = 'warn'"
        [(observed,)] = connection.execute(sql, [name]).fetchall()
    assert observed == sentence
