import json
import math
import random
import subprocess
from importlib import resources

import pytest

from llmtel import figures
from llmtel.figures import FRACTION, figure


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.0476, "4.76%"),
        (0.995, "99.5%"),
        (0.9996, "99.96%"),
        (0.999987, "99.9987%"),
        (1 - 1e-16, ">99.9999%"),
        (1, "100%"),
    ],
)
def test_a_share_just_short_of_one_does_not_read_as_all(value, text):
    assert figure(value, FRACTION) == text


@pytest.mark.parametrize(
    ("write", "arguments", "text"),
    [
        (figure, (None, "USD"), "–"),
        (figure, (math.nan,), "–"),
        (figure, (0, "USD"), "$0"),
        (figure, (-0.0,), "0"),
        (figure, (0.000412, "USD"), "$0.000412"),
        (figure, (-1234.5, "USD"), "-$1,234.50"),
        (figure, (0.125, "USD"), "$0.12"),  # An exact tie goes to the even digit.
        (figure, (1.005, "USD"), "$1.00"),  # As a float, this is a little under the tie.
        (figure, (0.5312, FRACTION), "53.1%"),
        (figure, (0.0012, FRACTION), "0.12%"),
        (figure, (1e-7, FRACTION), "0.00001%"),
        (figure, (1234.5678, "ms"), "1,235 ms"),
        (figure, (12, "Wh"), "12 Wh"),
        (figure, (-2.345678, "tokens"), "-2.35"),
        (figure, (99.96,), "100"),
        (figure, (3_054_537,), "3,054,537"),
        (figure, (1.234e-12,), "1.23e-12"),
        (figure, (5e20,), "5e+20"),
        (figures.difference, (-0.001, FRACTION), "-0.10 pt"),
        (figures.difference, (0.000026, FRACTION), "+0.0026 pt"),
        (figures.difference, (105, "ms"), "+105 ms"),
        (figures.percent, (0.5,), "50.0%"),
        (figures.percent, (0.9996,), "99.96%"),
        (figures.percent, (0.004, 0), "0.4%"),
        (figures.percent, (1, 0), "100%"),
        (figures.lift, (-0.34,), "-34.0%"),
        (figures.lift, (-0.9996,), "-99.96%"),
        (figures.lift, (0.0002,), "+0.02%"),
        (figures.lift, (12.5,), "+1,250.0%"),
        (figures.precise, (1.5,), "1.500"),
        (figures.precise, (12345.6,), "12,346"),
        (figures.precise, (0.99996, FRACTION), "99.996%"),
        (figures.precise_difference, (-0.0036, FRACTION), "-0.36 points"),
        (figures.precise_interval, (-0.0072, 0.000026, FRACTION), "-0.72 to +0.00 points"),
        (figures.precise_interval, (-0.00001, 0.000026, FRACTION), "-0.0010 to +0.0026 points"),
        (figures.precise_interval, (-25, 105, "ms"), "-25.00 to +105.0"),
        (figures.p_value, (0.0004,), "< 0.001"),
        (figures.counted, (1200, "call"), "1,200 calls"),
        (figures.duration, (150,), "2 min"),
    ],
)
def test_numbers_read_as_worked_out_by_hand(write, arguments, text):
    assert write(*arguments) == text


def awkward_values():
    chance = random.Random(1)
    edges = [10.0**power * lead for power in range(-13, 24) for lead in (1, 5, 9.995, 9.9995, 1.125, 1.005)]
    ties = [n / 16 for n in range(40)] + [n / 800 for n in range(800)] + [n + 0.5 for n in range(98, 104)]
    near_one = [1 - edge for edge in edges if edge < 1]
    exact = edges + ties + near_one
    neighbours = [math.nextafter(value, toward) for value in edges + near_one for toward in (0, math.inf)]
    sizes = exact + neighbours + [10 ** chance.uniform(-12, 18) for _ in range(300)]
    return [None, math.nan, math.inf, *sizes, *(-size for size in sizes[::7])]


def on_the_page(calls):
    """The results of calls to format.js, run by the Node.js that comes with Playwright."""
    driver = resources.files("playwright") / "driver"
    node = next(path for path in driver.iterdir() if path.name in ("node", "node.exe"))
    script = (resources.files("llmtel.report") / "assets" / "format.js").read_text("utf-8")
    script += f"""
        const calls = {json.dumps(calls)};
        console.log(JSON.stringify(calls.map(([name, ...values]) => eval(name)(...values))));
    """
    done = subprocess.run([str(node)], input=script, capture_output=True, encoding="utf-8", check=True)
    return json.loads(done.stdout)


def test_the_page_writes_numbers_as_python_does():
    values, units = awkward_values(), ("", "tokens", "USD", FRACTION, "ms", "seconds")
    expected = {("plural", count, "day"): figures.counted(count, "day") for count in (0, 1, 2, 1234567)}
    for value in values:
        expected["formatLift", value] = figures.lift(value)
        for unit in units:
            expected["formatValue", value, figures.scale(unit)] = figure(value, unit)
            expected["formatDifference", value, figures.scale(unit)] = figures.difference(value, unit)
    written = zip(expected.items(), on_the_page(list(expected)), strict=True)
    assert [
        (call, ours, theirs) for (call, ours), theirs in written if ours.replace("-", "−") != theirs
    ] == []


def test_a_tile_abbreviates_what_is_large():
    tiles = {
        (3_054_537, "number"): "3.05M",
        (8503, "ms"): "8.5 s",
        (45, "seconds"): "45 s",
        (150, "seconds"): "2.5 min",
        (1234.56, "usd"): "$1,235",
        (0.9996, FRACTION): "99.96%",
        (None, "ms"): "–",
    }
    assert on_the_page([["formatShort", *tile] for tile in tiles]) == list(tiles.values())


def test_only_none_and_all_read_as_0_and_100_percent():
    for share in (value for value in awkward_values()[3:] if 0 < value < 1):
        for text in (figure(share, FRACTION), figures.percent(share, 0), figures.lift(-share)):
            assert 0 < float(text.strip("->%")) < 100, (share, text)
