import pytest

from llmtel.report.step import write_report
from tests.spend import world

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return write_report(world.built_in(tmp_path_factory.mktemp("spend")))


def test_a_move_onto_provisioned_capacity_is_no_saving(report, browse):
    """The week of 9 March is the deployment's first. Its traffic cost $40 a week by the token, and its hours $168."""
    page = browse(report)
    assert page.tab.locator("#overview-tiles .tile").first.get_attribute("data-metric") == "spend_usd"
    page.choose(from_="2026-03-09", to="2026-03-15", feature="draft")
    assert "↑" in page.tile("spend_usd").inner_text()
    page.choose(feature="All")
    cost = page.tile("cost_usd").inner_text()
    assert "Not compared: the provisioned share of traffic changed" in cost and "↓" not in cost

    drivers = (
        "unpack().then(d => costDrivers(new Figures(d), EVERYTHING, {from: 0, to: 6}, {from: 7, to: 13}))"
    )
    found = page.tab.evaluate(drivers)
    effects = {driver["label"]: driver["effect"] for driver in found["drivers"]}
    assert effects["Provisioned capacity"] == pytest.approx(168 - 40)
    assert effects["Volume"] == pytest.approx(4), "Only the two odd calls that are live and have a price."
    assert sum(effects.values()) == pytest.approx(found["now"] - found["before"])


def test_budgets_provisioned_hours_and_headroom_are_listed(report, browse):
    tab = browse(report).tab
    assert "Over its limit since Tue 10 Mar" in tab.inner_text("#budgets")
    assert "Will not last" in tab.inner_text("#budgets")
    assert "The filters don't apply" in tab.inner_text("#limits .heading")
    assert "$168.00\t$40.00" in tab.inner_text("#provisioned")
    assert "4,400\t5,500\t20%" in tab.inner_text("#quotas")
