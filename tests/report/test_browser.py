"""The report in headless Chromium. Expected figures are worked out here from the log's records."""

import numpy as np
import pytest

from llmtel.report.step import write_report
from tests.building import build, new_workspace, write_jsonl
from tests.report import traffic
from tests.report.pages import unpack
from tests.report.traffic import HOSTILE
from tests.report.year import inflate

pytestmark = pytest.mark.slow


def cost(calls):
    return sum(traffic.cost(call) or 0 for call in calls)


@pytest.mark.parametrize("width", [1280, 375])
def test_every_chart_draws_and_fits(built, browse, width):
    page = browse(built.report_file, width)
    marks = page.marks()
    assert len(marks) >= 14 and all(marks)
    assert page.tab.locator("[data-panel]:empty").count() == 0
    assert not page.is_wider_than_the_window()
    assert max(chart.bounding_box()["height"] for chart in page.tab.locator(".chart").all()) < 600


@pytest.mark.ci
def test_filters_give_the_figures_of_the_calls_themselves(built, browse):
    page = browse(built.report_file)
    page.choose(from_="2026-03-11", to="2026-03-20")
    for feature, model in (("All", "All"), (HOSTILE, "All"), (HOSTILE, "large"), ("All", "large")):
        page.choose(feature=feature, model=model)
        scope = {key: name for key, name in (("feature", feature), ("model", model)) if name != "All"}
        calls = traffic.between(11, 20, **scope)
        tokens = [call["prompt_tokens"] + call["completion_tokens"] for call in calls if "latency_ms" in call]
        latencies = [call["latency_ms"] for call in traffic.between(20, 20, status_code=200, **scope)]
        assert page.value("calls") == len(calls)
        assert page.value("cost_usd") == pytest.approx(cost(calls))
        assert page.value("rate_429") == pytest.approx(
            np.mean([call["status_code"] == 429 for call in calls])
        )
        assert page.value("tokens_per_call") == pytest.approx(np.mean(tokens))
        assert page.value("latency_ms_p95") == pytest.approx(np.percentile(latencies, 95), rel=1e-3)
        assert "Fri 20 Mar" in page.tile("latency_ms_p95").inner_text()

    users = {call["user_id"] for call in traffic.between(14, 20, model="large")}
    assert page.value("wau") == len(users)
    page.choose(feature="chat")
    assert "Not filtered by model" in page.tile("cost_per_accept").inner_text()
    # Days with a cost and no accept count too.
    chat = traffic.between(11, 20, feature="chat")
    assert page.value("cost_per_accept") == pytest.approx(cost(chat) / sum(map(traffic.is_accepted, chat)))


def test_unknown_is_no_zero_and_partial_days_count_in_no_total_or_comparison(built, browse):
    page = browse(built.report_file)
    assert page.value("calls") == len(traffic.between(3, 23))
    assert "2 Mar and 24 Mar are partial" in page.tab.inner_text("#period-note")
    assert f"from {len(traffic.between(10, 16))}" in page.tile("calls", "#overview-tiles").inner_text()

    page.choose(from_="2026-03-24")
    assert page.value("calls") == len(traffic.between(24, 24))
    assert "Partial day" in page.tile("calls").inner_text()
    assert page.tab.locator("main .change").count() == 0
    page.choose(from_="2026-03-09", to="2026-03-09")
    assert page.tab.locator("main .change").count() == 0

    page.choose(preset="All", model="unpriced")
    assert page.value("cost_usd") is None and "Unknown" in page.tile("cost_usd").inner_text()


def test_a_hostile_name_is_text_in_legends_tables_and_tooltips(built, browse):
    tab = browse(built.report_file).tab
    stack = tab.locator("#cost [data-kind=by_segment]")
    assert HOSTILE in stack.locator(".legend").inner_text()
    assert HOSTILE in tab.inner_text("#cost [data-kind=table]")
    stack.locator(".chart svg").hover()
    assert HOSTILE in tab.inner_text("#tooltip")
    tab.locator("#cost .tile .term").first.hover()
    assert "The whole known bill" in tab.inner_text("#tooltip")
    assert tab.locator("img").count() == 0


def cell(model, calls, prompt, cached, price):
    """Calls of so many prompt tokens each, a share of them cached at half the price."""
    tokens = calls * prompt
    return {"model": model, "calls": calls, "prompt": tokens, "cached": tokens * cached, "completion": 0} | {
        "promptCost": tokens * price * (1 - cached / 2),
        "cachedCost": tokens * cached * price / 2,
        "completionCost": 0,
    }


def test_cost_drivers_name_the_one_thing_that_changed_and_add_up(built, browse):
    tab = browse(built.report_file).tab
    before = [cell(0, 10, 100, 0, 1)]  # costs 1,000
    cases = [
        ([cell(0, 20, 100, 0, 1)], [1000, 0, 0, 0, 0]),
        ([cell(0, 5, 100, 0, 1), cell(1, 5, 100, 0, 3)], [0, 1000, 0, 0, 0]),
        ([cell(0, 10, 150, 0, 1)], [0, 0, 500, 0, 0]),
        ([cell(0, 10, 100, 0.5, 1)], [0, 0, 0, -250, 0]),
        ([cell(0, 10, 100, 0, 1.2)], [0, 0, 0, 0, 200]),
        # 1,000, then 2,000 with the calls, 6,000 with the model, 9,000 with the tokens, 6,750 with the cache.
        ([cell(1, 20, 150, 0.5, 3)], [1000, 4000, 3000, -2250, 0]),
        ([], [-1000, 0, 0, 0, 0]),
    ]
    for now, effects in cases:
        assert tab.evaluate("([a, b]) => featureDrivers(a, b)", [before, now]) == pytest.approx(
            effects, abs=1e-6
        )

    found = tab.evaluate(
        "unpack().then(d => costDrivers(new Figures(d), EVERYTHING, {from: 8, to: 14}, {from: 15, to: 21}))"
    )
    change = cost(traffic.between(17, 23)) - cost(traffic.between(10, 16))
    assert sum(driver["effect"] for driver in found["drivers"]) == pytest.approx(change, abs=1e-5)
    assert found["drivers"][-1]["effect"] == pytest.approx(0, abs=1e-5), "No price changed."

    caveat = """coverageCaveat(
        {total: (name, scope, [day]) => ({value: [1, 0.6][day]})}, null, {from: 0, to: 0}, {from: 1, to: 1}
    )"""
    assert "from 100% to 60%" in tab.evaluate(caveat)


def test_a_year_of_fifty_features_can_be_mailed(built, browse, tmp_path):
    path = write_report(inflate(built, tmp_path, days=365, features=50))
    data = unpack(path.read_text(encoding="utf-8"))
    assert (data["day_count"], len(data["features"])) == (365, 50)
    assert path.stat().st_size < 10_000_000
    assert [dimension["name"] for dimension in data["dimensions"]] == ["deployment", "region"]
    page = browse(path)
    page.choose(preset="All")
    assert all(page.marks())


@pytest.mark.parametrize(
    ("record", "known"),
    [
        ({"status_code": 429, "model": "gpt-4o"}, {"rate_429": 1}),
        ({"event": "accepted", "interaction_id": "a"}, {"accept_rate": 1}),
    ],
)
def test_logs_of_only_errors_or_only_events(browse, tmp_path, record, known):
    workspace = new_workspace(tmp_path)
    build(workspace, [write_jsonl(tmp_path / "log.jsonl", [{"timestamp": "2026-03-02T10:00:00Z", **record}])])
    page = browse(write_report(workspace))
    assert {metric: page.value(metric) for metric in known} == known
    assert page.tile("cost_usd").count() == 0
    assert "Log latency_ms" in page.tab.inner_text("#latency")
