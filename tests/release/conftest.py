"""A workspace that a release wrote: as it was left, and after a night of today's code."""

import json
import tarfile
from pathlib import Path

import pytest

from llmtel.workspace import Workspace
from tests.building import write_jsonl
from tests.night.built import whole_night
from tests.release import product

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.json"))


@pytest.fixture(scope="session", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def _unpack(release, folder):
    with tarfile.open(release / "workspace.tar.xz") as archive:
        archive.extractall(folder, filter="tar")
    return Workspace(folder / "workspace")


@pytest.fixture(scope="session")
def released(release, tmp_path_factory):
    return _unpack(release, tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session")
def answers(released):
    """What the release printed, by command line."""
    return json.loads((released.root.parent / "answers.json").read_text("utf-8"))


@pytest.fixture(scope="session")
def upgraded(release, tmp_path_factory):
    """The release's logs are gone, except that the forgotten user's records turn up in a new file."""
    folder = tmp_path_factory.mktemp("upgraded")
    workspace = _unpack(release, folder)
    theirs = [record for record in product.records() if record["user_id"] == product.FORGOTTEN_USER]
    whole_night(workspace, [write_jsonl(folder / "restored.jsonl", theirs)])
    return workspace
