import pytest

from llmtel.report.step import write_report
from tests.building import build, new_workspace, write_jsonl
from tests.report import traffic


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
