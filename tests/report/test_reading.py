"""What a reader can see and reach: on a phone, on paper, over one day, and among many segments."""

import numpy as np
import pytest
from scipy.stats import binomtest

from llmtel.report.step import write_report
from tests.building import build, new_workspace, write_jsonl
from tests.records import call
from tests.report import traffic

pytestmark = pytest.mark.slow

WEEK = "#from=2026-03-09&to=2026-03-15"
OVERFLOWING = "all => all.filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText)"


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """Twelve features on every other day. Only f10 is throttled. Only f00 logs opportunities: half are taken."""
    folder = tmp_path_factory.mktemp("many")
    records = []
    for day in range(2, 12, 2):
        for number in range(12):
            at, key = f"2026-03-{day:02}T10:00:00Z", f"{day}-{number}"
            status = 429 if number == 10 else 200
            segments = {"feature": f"f{number:02}", "region": "west" if number % 2 else "east"}
            records.append(call(at, key, interaction_id=key, status_code=status, **segments))
        for key in (f"{day}-0", f"{day}-not-taken"):
            records.append({"timestamp": at, "event": "opportunity", "feature": "f00", "interaction_id": key})
    workspace = new_workspace(folder)
    build(workspace, [write_jsonl(folder / "log.jsonl", records)])
    return write_report(workspace)


def test_a_link_is_followed_though_a_scroll_ends_as_it_is_clicked(built, browse):
    page = browse(built.report_file, address=WEEK)
    page.tab.evaluate("""() => new Promise((done) => {
        addEventListener("hashchange", done);
        location.hash = "section=throttling&from=2026-03-20&to=2026-03-20&region=west";
        dispatchEvent(new Event("scrollend"));
    }).then(() => null)""")
    page.wait()
    assert page.value("calls") == len(traffic.between(20, 20, region="west"))


def test_on_a_phone_a_section_states_its_filters_and_no_table_cuts_a_figure(built, browse):
    tab = browse(built.report_file, 375, address=f"{WEEK}&region=west&section=throttling").tab
    assert "9 Mar to 15 Mar · region west" in tab.inner_text("#throttling .heading")
    assert "Sun 15 Mar against 8 Mar" in tab.inner_text("#latency .tiles")
    assert "The interval is not kept by region." in tab.inner_text("[data-kind=band]")
    tab.click("#cost [data-kind=by_model] summary")
    tab.wait_for_selector("#cost [data-kind=by_model] table")
    assert tab.locator(".scroll").evaluate_all(OVERFLOWING) == []
    cell = tab.locator("#agents [data-kind=tools] td.num").first
    assert cell.evaluate("cell => getComputedStyle(cell, '::before').content") == '"Calls"'


def test_one_day_is_drawn_as_named_bars(built, browse):
    page = browse(built.report_file, address="#from=2026-03-20&to=2026-03-20")
    panel = "#throttling [data-panel='0']"
    rate = np.mean([it["status_code"] == 429 for it in traffic.between(20, 20)])
    assert {"429 rate", f"{rate * 100:.3g}%"} <= set(page.tab.locator(f"{panel} text").all_text_contents())
    assert float(page.saved(panel)[0]["Fri 20 Mar"]) == pytest.approx(rate)


def test_a_segment_has_one_colour_in_every_chart(built, browse):
    tab = browse(built.report_file, address="#by=model").tab
    read = """entries => Object.fromEntries(entries.map(entry => [
        entry.textContent, entry.firstChild.style.background || entry.querySelector("path").getAttribute("stroke"),
    ]))"""
    bars = tab.locator("#cost [data-kind=by_segment] .legend > span").evaluate_all(read)
    lines = tab.locator("#latency [data-kind=segment_lines] .legend > span").evaluate_all(read)
    assert set(bars) == {"small", "large"} and bars.items() <= lines.items()


def test_intervals_trend_lines_and_the_table_of_tools_can_be_saved(built, browse):
    page = browse(built.report_file, address=WEEK)
    answers = len(traffic.between(9, 9, status_code=200))
    interval = binomtest(0, answers).proportion_ci(method="wilson")
    assert float(page.saved("[data-kind=band]")[0]["Interval to"]) == pytest.approx(interval.high, rel=1e-3)

    priced = [traffic.cost(it) is not None for it in traffic.between(9, 9, status_code=200)]
    first = page.saved("#health [data-trend-values]")[0]
    assert (first["Of"], float(first["Answers with a token cost"])) == ("2026-03-09", np.mean(priced))

    tools = sum(len(it.get("tool_calls", ())) for it in traffic.between(9, 15))
    assert sum(int(row["Calls"]) for row in page.saved("[data-kind=tools]")) == tools


def test_a_long_table_says_how_long_it_is_and_prints_whole(many, browse):
    page = browse(many, 720)
    rows = page.tab.locator("#cost [data-kind=table] tbody tr:visible")
    assert (rows.count(), len(page.saved("#cost [data-kind=table]"))) == (10, 12)
    page.tab.emulate_media(media="print")
    assert rows.count() == 12
    assert page.tab.locator(".card").evaluate_all(OVERFLOWING) == []
    page.tab.emulate_media(media="screen")
    page.tab.press("#cost button:has-text('Show all 12')", "Enter")
    assert rows.count() == 12


def test_a_segment_without_429s_is_not_among_those_with_the_most(many, browse):
    tab = browse(many).tab
    throttled, failed = tab.locator("#throttling [data-kind=segment_lines]").all()
    assert throttled.locator(".legend > span").all_inner_texts() == ["f10"]
    assert "Of 12, this shows the 1 with the most 429s." in throttled.inner_text()
    assert failed.inner_text() == "Each of the 12 is at 0 on these days."


def test_lone_points_differ_in_shape(many, browse):
    points = browse(many).tab.locator("#throttling [data-panel='0'] .mark-symbol path")
    drawn = set(points.evaluate_all("all => all.map(it => it.getAttribute('d'))"))
    assert len(drawn) >= 2 and {"C" in shape for shape in drawn} == {True, False}, "Round, and not round."


def test_a_funnel_rate_on_fewer_interactions_than_its_stage_gives_its_own_count(many, browse):
    page = browse(many, address="#from=2026-03-04&to=2026-03-08")
    assert "36 · 50%: 3 of 6 opportunities" in page.tab.locator("[data-kind=funnel] text").all_text_contents()
    [prompts] = (row for row in page.saved("[data-kind=funnel]") if row["Of"] == "Prompts")
    assert (prompts["Interactions"], prompts["Counted in the rate"], prompts["Out of"]) == ("36", "3", "6")

    page.choose(region="east")
    warning = page.tab.locator("[data-kind=funnel] .warn:has-text('led to no call has no region')")
    assert warning.bounding_box()["y"] < page.tab.locator("[data-kind=funnel] .chart").bounding_box()["y"]


def test_an_empty_workspace_is_not_called_healthy(browse, tmp_path):
    workspace = new_workspace(tmp_path)
    build(workspace, [])
    tab = browse(write_report(workspace)).tab
    assert "No logs are loaded" in tab.inner_text("#attention")
    assert tab.locator("#attention .good").count() == 0
