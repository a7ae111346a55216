import json
from datetime import date

import pytest

from llmtel.alerts.budgets import on_budgets, read_budgets, unused_budgets
from llmtel.alerts.model_changes import on_model_changes, read_model_days
from llmtel.cli.app import main
from llmtel.night.summary import missing_data
from llmtel.warehouse import published
from tests.building import assert_same_tables, build, new_workspace, query, write_jsonl
from tests.spend import world
from tests.test_manual import blocks


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return world.built_in(tmp_path_factory.mktemp("spend"))


def spend(workspace, day, by="kind"):
    sql = f"select {by} as key, sum(spend_usd) as usd from spend_daily where day = ? group by all"
    return {row["key"]: row["usd"] for row in query(workspace, sql, f"2026-03-{day:02}")}


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        (2, {"tokens": 5 + 2 + 6}),  # `ptu` is not provisioned yet.
        (3, {"tokens": 3 * 13}),
        (9, {"tokens": 5, "provisioned": 24}),
        (10, {"tokens": 5 + 2 + 2 + 1, "provisioned": 24, "tools": 0.03, "logged": 0.25}),
        (14, {"tokens": 1, "idle": 24}),
    ],
)
def test_each_kind_of_charge_is_in_the_bill(built, day, expected):
    assert spend(built, day) == pytest.approx(expected)


def test_hours_are_shared_by_tokens_and_stay_out_of_cost_usd(built):
    assert spend(built, 9, "feature") == pytest.approx({"chat": 5 + 6, "draft": 18})
    [cost] = query(built, "select sum(cost_usd) as usd from usage_daily where day = '2026-03-09'")
    assert cost["usd"] == pytest.approx(10), "It has neither the hours nor the discount."


def test_only_calls_that_need_a_price_are_told(built):
    sql = "select model, unpriced_calls, unpriced_share from spend_daily where unpriced_calls > 0"
    assert query(built, sql) == [{"model": "house-7", "unpriced_calls": 1, "unpriced_share": 1}]
    with published.connect(built) as connection:
        [line] = [line for line in missing_data(connection) if "[[prices]]" in line]
    assert line.startswith("Cost of 1 answered call") and "gpt-4o" not in line


def test_a_provisioned_day_is_set_against_its_tokens_and_what_spilled(built):
    [row] = query(built, "from provisioned_daily where day = '2026-03-10'")
    figures = [row[name] for name in ("spend_usd", "token_cost_usd", "spilled_calls", "spilled_usd")]
    assert row["deployment"] == "PTU" and figures == pytest.approx([24, 8, 1, 1])


def test_spillover_is_unknown_on_a_day_whose_calls_have_no_headers(built):
    rows = query(built, "from provisioned_daily where day in ('2026-03-11', '2026-03-12') order by day")
    figures = [[row[name] for name in ("spilled_calls", "spilled_tokens", "spilled_usd")] for row in rows]
    assert figures == [[0, 0, 0], [None, None, None]]


def test_budgets_add_up_the_bill_and_forecast_by_weekday(built):
    rows = {row["budget"]: row for row in query(built, "from budgets where month = '2026-03-01'")}
    [total] = query(built, "select sum(spend_usd) as usd from spend_daily")
    assert rows["all"]["spent_usd"] == pytest.approx(total["usd"])
    # The last whole week had $27 of tokens. Seven working days and a weekend are left, and the partial 23rd has $1.
    hours = 24 + 7 * 48
    assert rows["all"]["forecast_usd"] - rows["all"]["spent_usd"] - hours == pytest.approx(
        7 * 5 + 2 - 1, abs=4
    )
    assert (rows["acme"]["spent_usd"], rows["acme"]["passed_on"]) == (pytest.approx(24), date(2026, 3, 10))
    assert (rows["gold"]["spent_usd"], rows["openai"]["spent_usd"]) == pytest.approx((24, 4.03))


def test_a_budget_alerts_on_its_forecast_or_its_spend_and_a_misspelt_one_is_told(built):
    with published.connect(built) as connection:
        alerts = {alert.segment: alert for alert in on_budgets(read_budgets(connection), [])}
        [warning] = unused_budgets(connection)
    assert alerts.keys() == {"all", "acme"} and all(alert.is_open for alert in alerts.values())
    assert "will not last" in alerts["all"].message and "passed on 2026-03-10" in alerts["acme"].message
    assert "'misspelt' covers no call" in warning


def test_a_new_version_is_told_with_both_names_and_what_changed(built):
    with published.connect(built) as connection:
        [alert] = on_model_changes(read_model_days(connection), date(2026, 3, 22))
    assert (alert.segment, alert.day, alert.is_open) == ("paygo", date(2026, 3, 18), True)
    assert f"{world.NEW} in place of {world.OLD}" in alert.message and "(+50.0%)" in alert.message


def test_a_retry_is_no_demand_and_the_limit_comes_from_the_settings(built):
    [row] = query(built, "from capacity_daily where day = '2026-03-10' and deployment = 'paygo'")
    assert (row["served_tpm_peak"], row["demanded_tpm_peak"], row["demanded_rpm_peak"]) == (4400, 4400, 4)
    assert (row["headroom"], row["throttled_minutes"]) == (pytest.approx(0.2), 2)


def test_the_manuals_queries_run(built):
    pays, invoice = (query(built, sql) for sql in blocks("docs/spend.md", "sql"))
    assert [row["deployment"] for row in pays] == ["PTU"]
    assert {row["kind"] for row in invoice} == {"tokens", "tools", "provisioned", "idle", "logged"}


def llmtel_capacity(workspace, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(["capacity", "-w", str(workspace.root), *arguments])
    return ended.value.code


def test_the_command_advises_each_deployment(built, capsys):
    assert llmtel_capacity(built, "--target", "0", "--format", "json") == 0
    rows = {row["deployment"]: row for row in json.loads(capsys.readouterr().out)}
    assert rows.keys() == {"paygo", "ptu", "gpt-4o", "house-7"}
    # Four calls and the one that was refused, of 1,100 tokens each, in one minute.
    assert (rows["paygo"]["limit_tpm"], rows["paygo"]["needed_tpm"]) == (5500, 6000)
    assert llmtel_capacity(built, "--deployment", "PTU") == 0
    assert "Assumptions" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "5"], "For 1% of requests, write 0.01"),
        (["--deployment", "paygoo"], "Did you mean 'paygo'?"),
        (["--from", "2026-04-01"], "The log ends on 2026-03-23"),
    ],
)
def test_the_command_explains_a_mistake(built, capsys, arguments, cause):
    assert llmtel_capacity(built, *arguments) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_late_and_out_of_order_nights_give_the_same_bill(built, tmp_path):
    workspace, records = new_workspace(tmp_path, world.SETTINGS), world.records()
    for night, part in enumerate([records[40:70], records[:40] + records[-1:], records[70:-1]]):
        (tmp_path / "tenants.csv").write_text(f"tenant_id,plan\nacme,{['free', 'free', 'gold'][night]}\n")
        build(workspace, [write_jsonl(tmp_path / f"{night}.jsonl", part)])
    assert_same_tables(workspace, built, is_incremental=True)
