"""Filters, the address, and reading the report without a mouse or a screen."""

import shutil
from datetime import date

import duckdb
import pytest
from axe_playwright_python.sync_playwright import Axe

import llmtel
from llmtel.report.step import write_report
from llmtel.workspace import Workspace
from tests.building import build, new_workspace, write_jsonl
from tests.records import call
from tests.report import traffic
from tests.report.traffic import FORMULA

pytestmark = pytest.mark.slow

WEEK = {"from_": "2026-03-09", "to": "2026-03-15"}


@pytest.mark.parametrize("where", [{"region": FORMULA}, {"tags.plan": "007"}, {"feature": "chat"}])
def test_under_any_filter_the_figures_equal_those_of_llmtel_metrics(built, browse, where):
    page = browse(built.report_file)
    page.choose(**WEEK, **where)
    names = ("calls", "cost_usd", "rate_429", "accept_rate", "new_users", "retention_d1", "wau")
    with llmtel.open(built.root) as warehouse:
        week = warehouse.metric(*names, grain="week", start=WEEK["from_"], end=WEEK["to"], where=where)
    assert {name: page.value(name) for name in names} == pytest.approx(week[list(names)].iloc[0].to_dict())
    assert "Not filtered" not in page.tab.inner_text("#retention .tiles")


def test_filters_that_cannot_be_combined_say_so_and_a_breakdown_adds_up(built, browse):
    page = browse(built.report_file)
    page.choose(**WEEK, region="west", feature="chat")
    assert page.value("calls") == len(traffic.between(9, 15, region="west"))
    assert "Not filtered by feature" in page.tile("calls").inner_text()
    assert "can combine only feature with model" in page.tab.inner_text("#period-note")

    page.choose(region="All", feature="All", by="region")
    rows = [row.locator("td").all_inner_texts() for row in page.tab.locator("#cost tbody tr").all()]
    assert {name: int(calls) for name, calls, *_ in rows} == {
        region: len(traffic.between(9, 15, region=region)) for region in ("west", FORMULA)
    }
    assert page.tab.locator("[name=user_id]").count() == 0


def test_the_address_holds_the_view_and_back_returns_to_the_last(built, browse):
    page = browse(built.report_file)
    everything = page.value("calls")
    page.choose(region=FORMULA)
    page.choose(**WEEK)
    page.tab.click("nav a[href='#funnel']")
    colleague = browse(built.report_file, address="#" + page.tab.url.partition("#")[2])
    assert colleague.value("calls") == len(traffic.between(9, 15, region=FORMULA))
    assert 0 < colleague.tab.locator("#funnel").bounding_box()["y"] < 200

    for _ in range(4):
        page.tab.go_back()
    page.tab.wait_for_function("() => document.querySelector('[name=region]').value === ''")
    page.wait()
    assert page.value("calls") == everything

    stale = browse(built.report_file, address="#region=<b>gone")
    assert "region <b>gone, which this report does not have" in stale.tab.inner_text("#period-note")


def test_an_alert_links_to_its_segment_and_day(built, browse, tmp_path):
    shutil.copyfile(built.warehouse_file, tmp_path / "warehouse.duckdb")
    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        connection.execute(
            "create or replace table alerts as select 'anomaly' as kind, date '2026-03-20' as day, "
            "'rate_429' as metric, 'region' as dimension, ? as segment, 'Throttled.' as message, "
            "true as is_open, false as is_repeat",
            [FORMULA],
        )
    page = browse(write_report(Workspace.locate(tmp_path)))
    page.tab.click("#attention a:has-text('See it')")
    page.tab.wait_for_function("() => document.querySelector('[name=region]').value !== ''")
    page.wait()
    throttled = len(traffic.between(20, 20, region=FORMULA, status_code=429))
    assert page.value("responses_429") == throttled > 0
    assert 0 < page.tab.locator("#throttling").bounding_box()["y"] < 200
    assert sum(int(row["429s"]) for row in page.saved("#throttling [data-kind=hours]")) == throttled


def test_values_can_be_read_by_key_and_by_tap_and_saved_as_text(built, browse):
    page = browse(built.report_file, 375, has_touch=True)
    page.choose(**WEEK, by="tags.plan")
    chart = page.tab.locator("#cost [data-kind=bars] .chart")
    tokens = [sum(it.get("prompt_tokens", 0) for it in traffic.between(day, day)) for day in range(9, 16)]
    for key in ("ArrowRight", "ArrowRight"):
        chart.press(key)
    assert f"Tue 10 Mar\nPrompt\n{tokens[1]:,}" in page.tab.inner_text("#tooltip")
    chart.tap(position={"x": 300, "y": 80})
    assert f"Sun 15 Mar\nPrompt\n{tokens[6]:,}" in page.tab.inner_text("#tooltip")

    rows = page.saved("#cost [data-kind=bars]")
    assert [(row["Of"], int(row["Prompt"])) for row in rows] == [
        (str(date(2026, 3, 9 + n)), count) for n, count in enumerate(tokens)
    ]
    assert {row["Of"] for row in page.saved("#cost [data-kind=table]")} == {"'007", "pro"}
    page.choose(by="region")
    assert f"'{FORMULA}" in page.saved("#cost [data-kind=by_segment]")[0]


def test_print_is_light_and_states_the_filters(built, browse):
    page = browse(built.report_file, color_scheme="dark", address="#region=west")
    label = page.tab.locator(".chart text").first
    on_screen = label.evaluate("text => getComputedStyle(text).fill")
    page.tab.emulate_media(media="print")
    assert (on_screen, label.evaluate("text => getComputedStyle(text).fill")) == (
        "rgb(155, 163, 176)",
        "rgb(95, 103, 116)",
    )
    assert page.tab.locator("#period-note").is_visible() and not page.tab.locator("#filters").is_visible()
    assert "Filtered to region west." in page.tab.inner_text("#period-note")


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_no_serious_accessibility_finding(built, browse, width, scheme):
    page = browse(built.report_file, width, color_scheme=scheme)
    page.tab.click("#cost .values summary")
    found = Axe().run(page.tab).response["violations"]
    serious = [it for it in found if it["impact"] in ("serious", "critical")]
    assert [
        (it["id"], it["nodes"][0]["html"][:150], it["nodes"][0]["failureSummary"]) for it in serious
    ] == []
    assert not page.is_wider_than_the_window()


def test_sparse_logs_open_whole_and_empty_sections_are_one_note(browse, tmp_path):
    days = ("2023-05-01", "2024-02-10", "2025-07-04", "2026-03-02")
    records = [
        call(f"{day}T1{n}:00:00Z", f"{day}-{n}", user_id="ann" if day < "2025" else None)
        for day in days
        for n in range(5)
    ]
    workspace = new_workspace(tmp_path)
    build(workspace, [write_jsonl(tmp_path / "log.jsonl", records)])
    page = browse(write_report(workspace))
    assert (
        page.tile("calls", "#overview-tiles").get_attribute("data-value") == "20"
        and page.value("calls") == 20
    )
    assert page.tile("wau", "#overview-tiles").get_attribute("data-value") == "1"
    assert "Unknown" not in page.tab.inner_text("#overview-tiles")
    assert not page.tab.locator("[name=feature]").is_visible(), "One feature filters nothing."
    assert page.tab.locator("section#latency").count() == 0
    assert "Log latency_ms" in page.tab.inner_text("#unknown")


HEADLINE = """(weeks) => {
    const days = (name) => (model) => weeks.flatMap((week) => Array(7).fill(week[model][name]));
    const arrays = [];
    const stored = (values) => [0, arrays.push(values) - 1];
    const metric = (name, of) => {
        const both = stored(of(0).map((value, at) => value + of(1)[at]));
        const series = { "0/0": stored(of(0)), "0/1": stored(of(1)), "0/": both, "/": both };
        return { name, form: "sum", kept_by: [], unfinished_days: {}, series };
    };
    const columns = {
        answered_calls: "calls", priced_calls: "priced", prompt_tokens: "tokens", cost_usd: "cost", spend_usd: "cost",
    };
    const metrics = Object.entries(columns).map(([name, column]) => metric(name, days(column)));
    const figures = new Figures({
        metrics, arrays, day_count: 14, blank_days: [], partial_days: [], dimensions: [], unnamed_days: {},
        features: ["chat"], models: ["small", "large"], provisioned: { day: [] },
    });
    return el("p", {}, ...costSentence(figures, { from: 7, to: 13 })).textContent;
}"""


def models(small, large, large_priced=None):
    """A day's calls of 10 tokens each. A call costs $1 on the small model, and $10 on the large."""
    large_priced = large if large_priced is None else large_priced
    return [
        {"calls": small, "priced": small, "tokens": 10 * small, "cost": small},
        {"calls": large, "priced": large_priced, "tokens": 10 * large, "cost": 10 * large_priced},
    ]


@pytest.mark.parametrize(
    ("now", "sentence"),
    [
        (
            models(990, 10, 0),
            "The known spend fell by $700.00. "
            "The largest cause is calls that gained or lost a known price (−$700.00). ",
        ),
        (models(1980, 20), "Spend rose by $7,630.00. The largest cause is volume (+$7,630.00). "),
        (
            models(1090, 0),
            "Spend is within 5% of a week earlier, "
            "because volume (+$686.70) and model mix (−$686.70) offset each other. ",
        ),
    ],
    ids=["a model loses its price", "twice the calls", "more calls on a cheaper model"],
)
def test_the_headline_names_a_cause_only_when_it_is_one(built, browse, now, sentence):
    assert browse(built.report_file).tab.evaluate(HEADLINE, [models(990, 10), now]) == sentence
