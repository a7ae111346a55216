"""A log of hourly calls that begins at 18:00 on 2 March and stops at 09:00 on 12 March."""

from datetime import date, datetime, timedelta

import pytest

from llmtel.catalog import load_catalog
from llmtel.catalog.values import Question, metric_values
from llmtel.night.summary import missing_data
from llmtel.settings import load_settings
from llmtel.warehouse import published
from tests.building import build, new_workspace, query, write_jsonl
from tests.records import call, failure

pytestmark = [pytest.mark.slow, pytest.mark.ci]

HOURS = 6 + 9 * 24 + 10


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    records = [
        call(
            (datetime(2026, 3, 2, 18) + timedelta(hours=n)).isoformat(),
            f"r{n}",
            user_id=f"u{n % 10}",
            experiment="test",
            variant="treatment" if n % 2 else "control",
        )
        for n in range(HOURS)
    ]
    records += [
        call("2026-03-05T12:00:00", "no-usage", prompt_tokens=None, completion_tokens=None),
        failure("2026-03-05T12:00:01", 500, model="house-model", prompt_tokens=10, completion_tokens=1),
    ]
    folder = tmp_path_factory.mktemp("log_ends")
    workspace = new_workspace(folder, "experiments.test.end = 2026-03-12")
    build(workspace, [write_jsonl(folder / "log.jsonl", records)])
    return workspace


@pytest.mark.parametrize(("metric", "first"), [("calls", 3), ("wau", 9)])
def test_neither_end_is_complete(workspace, metric, first):
    expected = [date(2026, 3, day) for day in range(first, 12)]
    sql = "select day from metrics_daily where metric = ? and dimension = 'all' and is_complete order by day"
    assert [row["day"] for row in query(workspace, sql, metric)] == expected
    with published.connect(workspace) as connection:
        values = metric_values(connection, load_catalog(load_settings(workspace)), Question([metric]))
    assert [day for day, _, is_complete in values.rows if is_complete] == expected


def test_an_experiment_has_not_ended_while_its_last_day_is_cut_short(workspace):
    assert query(workspace, "select last_whole_day, has_ended from internal.experiment_plans") == [
        {"last_whole_day": date(2026, 3, 11), "has_ended": False}
    ]


def test_a_failed_call_with_usage_hides_no_answer_without(workspace):
    with published.connect(workspace) as connection:
        usage, absent = missing_data(connection)
    assert usage.startswith("Tokens and cost of 1 answered call (0.429%)")  # 1 of 233
    assert absent.startswith("Not in these logs")
