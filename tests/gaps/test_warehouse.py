"""Missing records, from the logs to every table. One warehouse has all the faults, and another has none."""

import json
import random
import shutil
from datetime import datetime

import pytest

import llmtel
from llmtel.cli.app import main
from llmtel.report.step import write_report
from llmtel.workspace import Workspace
from tests.building import assert_same_tables, build, query, write_jsonl
from tests.gaps.world import DAYS, day, deliver, values, workspace_with
from tests.records import call

pytestmark = pytest.mark.slow

WEST_DOWN, ACCEPTS_LOST, ACCEPTS_BEHIND = range(10, 13), range(20, 22), range(DAYS - 3, DAYS + 1)
# Users who first came during a gap look new after it, and a conversation goes on from the day before.
KNOCK_ON = ("new_users", "retention_", "conversation", "seconds_between", "prompt_edit_distance")


def is_lost(source, hour, feature, event):
    if event == "accepted":
        return hour // 24 in (ACCEPTS_LOST if feature == "draft" else ACCEPTS_BEHIND)
    return source == "west" and hour // 24 in WEST_DOWN


def with_strays(workspace):
    strays = [call(f"{when}T12:00:00Z", when, user_id="u1") for when in ("2025-09-01", "2026-06-01")]
    write_jsonl(workspace.root / "east" / "strays.jsonl", strays)
    build(workspace)
    return workspace


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return with_strays(workspace_with(tmp_path_factory.mktemp("whole"), lambda *_: True))


@pytest.fixture(scope="module")
def holed(tmp_path_factory):
    return with_strays(workspace_with(tmp_path_factory.mktemp("holed"), lambda *it: not is_lost(*it)))


@pytest.fixture(scope="module")
def daily(holed):
    return values(holed)


def incomplete(daily, metric, segment="all"):
    """The numbers of the log's whole days that are marked."""
    dimension = {"all": "all", "gpt": "model"}.get(segment[:3], "feature")
    rows = {n: daily.get((day(n), dimension, segment, metric)) for n in range(DAYS)}
    return [n for n, row in rows.items() if row and not row["is_complete"]]


def assert_unchanged_or_marked(workspace, whole):
    truth, found = values(whole), values(workspace)
    for key in truth.keys() | found.keys():
        if not key[3].startswith(KNOCK_ON) and day(0) <= key[0] < day(DAYS):
            assert key in found, key
            if found[key]["is_complete"]:
                assert found[key]["value"] == pytest.approx(truth[key]["value"]), key


@pytest.mark.ci
def test_each_gap_is_named_once(holed):
    gaps = query(holed, "from data_gaps where not is_explained order by start_at")
    assert [(it["source"], it["feature"], it["event"], it["is_ongoing"]) for it in gaps] == [
        ("west", None, None, False),
        (None, "draft", "accepted", False),
        (None, "chat", "accepted", True),
    ]
    # Eight calls an hour for three days, from midnight in Berlin.
    assert (gaps[0]["start_at"], gaps[0]["expected"], gaps[0]["seen"]) == (datetime(2026, 2, 11, 23), 576, 0)
    assert gaps[0]["message"] == (
        "The calls of the source 'west' are missing from 2026-02-12 to 2026-02-14: 0 of about 580 expected."
    )
    assert gaps[2]["message"].startswith("The 'accepted' events of 'chat' have been missing since 2026-03-06")


@pytest.mark.ci
@pytest.mark.parametrize(
    ("metric", "segment", "days"),
    [
        ("cost_usd", "all", WEST_DOWN),
        ("calls", "search", WEST_DOWN),
        ("calls", "gpt-4o-mini-2024-07-18", WEST_DOWN),
        ("calls", "draft", []),
        ("dau", "all", WEST_DOWN),
        ("wau", "all", [*range(6), *range(10, 19)]),
        ("seen_rate", "draft", []),
        ("accept_rate", "draft", ACCEPTS_LOST),
        ("accepts", "all", [*WEST_DOWN, *ACCEPTS_LOST, *ACCEPTS_BEHIND[:-1]]),
        ("undo_rate", "all", [*ACCEPTS_LOST, *ACCEPTS_BEHIND[:-1]]),
    ],
)
def test_only_what_rests_on_a_gap_is_incomplete(daily, metric, segment, days):
    assert incomplete(daily, metric, segment) == list(days)


@pytest.mark.ci
def test_advice_on_quota_says_that_calls_are_missing(holed, capsys):
    """One model lacks a part of its calls on those days, and the other has none at all."""
    with pytest.raises(SystemExit):
        main(["capacity", "-w", str(holed.root), "--format", "json"])
    said = {it["deployment"]: " ".join(it["assumptions"]) for it in json.loads(capsys.readouterr().out)}
    for model in ("gpt-4o", "gpt-4o-mini"):
        assert "Calls are missing from the logs on 3 days" in said[model]


@pytest.mark.ci
def test_what_is_missing_is_null_and_never_zero(holed, daily):
    assert daily[day(11), "feature", "search", "calls"]["value"] is None
    assert daily[day(11), "all", "all", "calls"]["value"] == 10 * 24
    for metric in ("accept_rate", "cost_per_accept", "undo_rate"):
        assert daily[day(20), "all", "all", metric]["value"] is None
    flags = "select distinct is_accepted from interactions where feature = 'draft' and day = ?"
    assert query(holed, flags, day(20)) == [{"is_accepted": None}]


@pytest.mark.ci
def test_strays_stay_in_calls_and_stretch_nothing(holed, daily):
    assert query(
        holed, "select count(*) as n from calls where day not between ? and ?", day(0), day(DAYS)
    ) == [{"n": 2}]
    assert daily[day(0), "all", "all", "new_users"]["value"] == 60
    assert query(holed, "select max(day) as day from active_users_daily") == [{"day": day(DAYS)}]
    assert [
        key for key, row in daily.items() if row["is_complete"] and not day(0) <= key[0] < day(DAYS)
    ] == []


@pytest.mark.ci
@pytest.mark.parametrize(
    ("table", "metric"),
    [
        ("usage_daily", "calls"),
        ("latency_daily", "calls"),
        ("rate_limits_daily", "calls"),
        ("funnel_daily", "accepts"),
    ],
)
def test_a_mart_agrees_with_metrics_daily(holed, daily, table, metric):
    rows = query(holed, f"from {table} where feature in ('chat', 'draft')")
    assert [row["is_complete"] for row in rows] == [
        daily[row["day"], "feature", row["feature"], metric]["is_complete"] for row in rows
    ]
    assert len(rows) == 2 * (DAYS + 1)


@pytest.mark.ci
def test_the_api_agrees_at_every_grain(holed, daily):
    with llmtel.open(holed.root) as warehouse:
        for metric, by in [("calls", "feature"), ("accept_rate", "feature"), ("wau", []), ("undo_rate", [])]:
            frame = warehouse.metric(metric, by=by, start=day(0), end=day(DAYS)).fillna(-1)
            asked = {
                (row["day"].date(), row.get("feature", "all")): (round(row[metric], 9), row["is_complete"])
                for row in frame.to_dict("records")
            }
            assert asked == {
                (when, segment): (-1 if row["value"] is None else round(row["value"], 9), row["is_complete"])
                for (when, dimension, segment, name), row in daily.items()
                if (dimension, name) == (by or "all", metric)
                and day(0) <= when <= day(DAYS)
                and segment != "(none)"
            }
        weeks = warehouse.metric("accept_rate", grain="week", start=day(0), end=day(DAYS - 1))
        hours = warehouse.metric("calls", grain="hour", by="feature", start=day(10), end=day(10))
    assert list(weeks["is_complete"]) == [True, False, False, False, False]
    assert list(weeks["accept_rate"]) == pytest.approx([0.7] * 5, abs=0.04)
    assert hours.groupby("feature")["is_complete"].sum().to_dict() == {"chat": 0, "draft": 24}


def test_every_value_is_unchanged_or_marked(holed, whole):
    assert query(whole, "from data_gaps") == []
    assert_unchanged_or_marked(holed, whole)


def test_late_records_close_the_gaps(holed, whole, tmp_path):
    workspace = Workspace(shutil.copytree(holed.root, tmp_path / "late"))
    deliver(workspace, "late", is_lost)
    build(workspace)
    assert_same_tables(workspace, whole, is_incremental=True)


@pytest.mark.parametrize("seed", range(4))
def test_any_stretch_of_any_stream_leaves_values_unchanged_or_marked(whole, tmp_path, seed):
    chance = random.Random(seed)
    # It starts before the evening and ends after the morning, so that each day loses enough to be seen.
    first, last = sorted(chance.sample(range(2, DAYS), 2))
    hours = range(first * 24 + chance.randrange(18), min(last, first + 9) * 24 + chance.randrange(6, 24))
    stream = [
        ("east", None, None),
        (None, "draft", ""),
        (None, "chat", "response_shown"),
        ("app", None, None),
    ][seed]

    def is_kept(source, hour, feature, event):
        about = (source, feature, event or "")
        return hour not in hours or any(
            part not in (None, it) for part, it in zip(stream, about, strict=True)
        )

    assert_unchanged_or_marked(with_strays(workspace_with(tmp_path, is_kept)), whole)


def test_declared_silence_is_no_gap_and_says_nothing_of_accepts(holed, tmp_path):
    workspace = Workspace(shutil.copytree(holed.root, tmp_path / "declared"))
    with workspace.settings_file.open("a") as file:
        file.write(f"""
            [[quiet]]
            source = "west"
            start = {day(10)}
            end = {day(12)}
            [[quiet]]
            feature = "chat"
            event = "accepted"
            start = {day(DAYS - 3)}
            [[quiet]]
            feature = "drafts"
            start = {day(0)}
        """)
    assert [warning.partition(":")[0] for warning in build(workspace)] == ["quiet[3] covers nothing"]
    daily = values(workspace)
    assert incomplete(daily, "cost_usd") == []
    assert incomplete(daily, "accept_rate") == list(ACCEPTS_LOST)
    assert (day(DAYS - 1), "feature", "chat", "accept_rate") not in daily
    assert daily[day(DAYS - 1), "all", "all", "accept_rate"]["value"] == pytest.approx(0.7, abs=0.1)


def test_the_report_compares_nothing_incomplete_and_names_the_gaps(holed, browse):
    page = browse(write_report(holed))
    assert "The calls of the source 'west' are missing" in page.tab.locator("#gaps").inner_text()
    page.choose(from_=str(day(10)), to=str(day(12)))
    assert "Incomplete" in page.tile("cost_usd").inner_text()
    assert page.tile("cost_usd").locator(".change").count() == 0
    assert page.tab.get_by_text("with no logs missing").count() == 1
    page.choose(feature="draft")
    assert page.tile("cost_usd").locator(".change").count() == 1
    # The week after is whole, but the days that it would be compared with are not.
    page.choose(feature="All", from_=str(day(17)), to=str(day(19)))
    assert "Incomplete" not in page.tile("cost_usd").inner_text()
    assert page.tile("cost_usd").locator(".change").count() == 0
