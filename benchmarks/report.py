"""The size of a year's report, and how soon it can be used: python benchmarks/report.py [--file report.html]

The year is that of tests/report/year.py. The page counts as usable once it has painted the first screen's figures and
its filters work. CPU seconds are those of the page's main thread, so other work on the machine hardly changes them.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from llmtel.report.step import write_report

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.building import build, new_workspace, write_jsonl
from tests.report import traffic
from tests.report.pages import launched, unpack
from tests.report.year import inflate

# Runs before the page's own scripts. The first section's tiles are filled after the first screen and the filters.
_WATCH = """
window.reached = (selector) => new Promise((done) => {
    const afterPaint = () => setTimeout(() => done(performance.now()));
    const look = () => (document.querySelector(selector) ? afterPaint() : requestAnimationFrame(look));
    requestAnimationFrame(look);
});
window.usable = reached("main .tile");
"""
_DRAWN = "reached('body[data-state=drawn]')"


def write_year(folder: Path) -> Path:
    small = new_workspace(folder, traffic.SETTINGS)
    build(small, [write_jsonl(folder / "log.jsonl", traffic.calls() + traffic.events())])
    (folder / "year").mkdir()
    return write_report(inflate(small, folder / "year", days=365, features=50))


def open_once(browser: Browser, path: Path) -> dict[str, tuple[float, float]]:
    """Seconds and CPU seconds for each stage."""
    tab = browser.new_page(viewport={"width": 1280, "height": 900})
    tab.add_init_script(_WATCH)
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable")

    def clocks(moment: str) -> tuple[float, float]:
        seconds = tab.evaluate(moment) / 1000
        metrics = session.send("Performance.getMetrics")["metrics"]
        return seconds, next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    tab.goto(path.as_uri(), wait_until="commit")
    usable, drawn = clocks("usable"), clocks(_DRAWN)
    start = clocks("performance.now()")
    tab.select_option("[name=preset]", label="All")
    end = clocks(_DRAWN)
    tab.close()
    return {
        "usable": usable,
        "every chart drawn": drawn,
        "drawn again for all days": (end[0] - start[0], end[1] - start[1]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--file", type=Path, help="a report of over four weeks, in place of the synthetic year"
    )
    parser.add_argument("--runs", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = given.file.resolve() if given.file else write_year(Path(folder))
        days = unpack(path.read_text(encoding="utf-8"))["day_count"]
        print(f"{days} days in {path.stat().st_size / 1e6:.1f} MB")
        with launched() as browser:
            runs = [open_once(browser, path) for _ in range(given.runs)]
    print(f"{f'median of {given.runs}':<26}seconds  CPU seconds")
    for stage in runs[0]:
        seconds, cpu = (median(run[stage][clock] for run in runs) for clock in (0, 1))
        print(f"{stage:<26}{seconds:>7.1f}{cpu:>13.1f}")


if __name__ == "__main__":
    main()
