import os
from pathlib import Path

import pytest

from tests.report.pages import Page, chromium_path, launched

# Some tests import onnxruntime themselves, which would start its uploader.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Tests that share a built warehouse run in one process, so that it is built once. Other files stand alone.
SHARING = {
    "transform/test_incremental.py": "messy",
    "transform/test_dbt_command.py": "messy",
    "evaluation/test_": "evaluation",
    "experiments/": "experiments",
    "faults/": "faults",
    "custom/test_models.py": "night",
    "night/": "night",
    "quality/": "night",
    "release/": "release",
    "report/": "report",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        path = item.nodeid.partition("::")[0].removeprefix("tests/")
        group = next((group for prefix, group in SHARING.items() if path.startswith(prefix)), path)
        item.add_marker(pytest.mark.xdist_group(group))
    # The longest tests start first, so that neither process is left to finish alone.
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/transform/", "tests/faults/")))


@pytest.fixture(scope="session")
def shared():
    """The folder of real logs and worked examples that sits beside a checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "example").is_dir():
        pytest.skip("The reference data in ../shared is not here.")
    return folder


@pytest.fixture(scope="session")
def chromium():
    """Playwright starts only once in a process. A folder that imported this fixture would get a second one."""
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
