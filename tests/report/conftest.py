import pytest

from llmtel.report.step import write_report
from tests.building import build, new_workspace, write_jsonl
from tests.report import traffic
from tests.report.pages import Page, chromium_path, launched


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A published workspace with a report. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("report")
    workspace = new_workspace(folder, traffic.SETTINGS)
    log = write_jsonl(folder / "log.jsonl", traffic.calls() + traffic.events())
    with log.open("a") as file:
        file.write("{SECRET broken\n")
    build(workspace, [log])
    write_report(workspace)
    return workspace


@pytest.fixture(scope="session")
def chromium():
    if not chromium_path():
        pytest.skip("Chromium is not on PATH. Install it, or set CHROMIUM to its path.")
    with launched() as browser:
        yield browser


@pytest.fixture
def browse(chromium):
    """Opens a file. The test fails if the page logged anything or asked for anything."""
    pages = []

    def open_page(path, width=1280, **options):
        pages.append(Page(chromium, path, width, **options))
        return pages[-1]

    yield open_page
    for page in pages:
        page.tab.close()
    assert [complaint for page in pages for complaint in page.complaints] == []
