"""What a published night leaves behind. The figures follow from tests/night/logs.py."""

import shutil
from datetime import date

import pytest

from llmtel.night import summary
from llmtel.night.freshness import last_loads
from llmtel.night.sections import Section, as_markdown
from llmtel.settings import Settings
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.verdicts import Verdict
from tests.building import query
from tests.night.built import first_night
from tests.night.logs import HOSTILE, INCIDENT


@pytest.fixture
def section(tmp_path_factory):
    _, sections, _ = first_night(tmp_path_factory)
    return lambda start: next(part for part in sections if part.title.startswith(start))


def test_each_files_counts_add_up(section):
    files = section("Records of load 1")
    assert files.header == ["file", "records", "calls", "events", "duplicates", "ignored", "rejected"]
    assert files.rows == [
        ["logs/b.jsonl", "5", "1", "0", "3", "0", "1"],
        ["logs/a.jsonl", "2,520", "2,520", "0", "0", "0", "0"],
        ["Total", "2,525", "2,521", "0", "3", "0", "1"],
    ]


def test_headlines_are_of_the_last_whole_day(section):
    headlines = section("Live calls, 2026-03-02 to 2026-03-22")
    assert headlines.header == ["", "Sat 2026-03-14", "Sat 2026-03-21", "all days"]
    rows = {name: cells for name, *cells in headlines.rows}
    assert rows["calls"] == ["120", "120", "2,521"]
    assert rows["cost_usd"] == ["$0.42", "$0.42", "$8.40"]
    assert rows["rate_429"] == ["0%", "0%", "4.76%"]
    assert rows["dau"] == ["10", "10", "–"]
    assert "latency_ms_p95" not in rows


def test_the_unknown_is_named_with_its_cure(section):
    cost, absent = section("Unknown").lines
    assert cost.startswith("Cost of 1 answered call (0.0416%): no token price for house-7.")
    assert "latency (log `latency_ms`)" in absent
    assert "user_id" not in absent


def test_the_incident_alerts_and_the_partial_day_does_not(built):
    alerts = query(
        built, "select kind, day, segment, value from alerts where metric = 'rate_429' order by kind"
    )
    assert [tuple(alert.values()) for alert in alerts] == [
        ("anomaly", INCIDENT, "all", 0.5),
        ("threshold", INCIDENT, HOSTILE, 0.5),
    ]
    assert query(built, "select max(day) as day from alerts") == [{"day": date(2026, 3, 19)}]


def test_the_warehouse_says_which_run_published_it(built):
    [build] = query(built, "from builds")
    assert (build["build_id"], build["status"], build["is_current"], build["last_load_id"]) == (
        1,
        "published",
        True,
        1,
    )
    assert build["started_at"] < build["published_at"]
    assert {"ingest", "facts", "marts", "checks"} <= build["step_seconds"].keys()


def test_names_from_the_logs_stay_text_in_markdown(tmp_path_factory):
    _, _, artifacts = first_night(tmp_path_factory)
    assert r"\[red\]\|\<b\>x\</b\>" in artifacts["llmtel-summary"]
    table = Section(header=["a", "b"], rows=[["x|y\n# z", "1"]], is_numeric=True)
    assert as_markdown([table]) == "| a | b |\n| --- | ---: |\n| x\\|y \\# z | 1 |"


def test_a_source_is_known_by_its_files_names_after_they_are_gone(built):
    shutil.rmtree(built.root / "logs")
    paths = [
        "logs",
        "logs/b.*",
        "**/*.jsonl",
        str(built.root / "logs"),
        "./logs/",
        "log",
        "logs/*.csv",
        "other",
    ]
    draft = Draft(built, Settings.model_validate({"sources": [{"path": path} for path in paths]}))
    draft.folder.mkdir()
    shutil.copyfile(draft.workspace.warehouse_file, draft.file)
    today = date(2026, 6, 1)
    assert list(last_loads(draft, today)) == paths[:5]
    assert list(last_loads(Draft(built, Settings()), today)) == [""]
    retired = Settings.model_validate({"sources": [{"path": "logs", "until": today}]})
    assert [list(last_loads(Draft(built, retired), day)) for day in (today, date(2026, 6, 2))] == [
        ["logs"],
        [],
    ]


def test_of_very_many_variants_those_with_a_verdict_are_shown(monkeypatch):
    verdicts = [Verdict(f"test_{n:03}", "new", "ship" if n == 199 else None, "") for n in range(200)]
    monkeypatch.setattr(summary, "read_verdicts", lambda connection: verdicts)

    shown = summary._verdicts(None)

    assert [row[0] for row in shown.rows[:2]] == ["test_199", "test_000"]
    assert len(shown.rows) == 50
    assert shown.lines == ["50 of 200 variants. The table experiment_verdicts has them all."]
