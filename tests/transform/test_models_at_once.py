import pytest

from llmtel.engines import engine_of
from llmtel.settings import load_settings
from llmtel.transform.team import project
from llmtel.warehouse.draft import Draft
from tests.building import new_workspace


@pytest.mark.parametrize(
    ("threads", "memory", "models"), [(2, "2GB", 2), (16, "64GB", 2), (1, "64GB", 1), (16, "1900MB", 1)]
)
def test_two_of_llmtels_models_are_built_at_once_only_with_room_for_both(tmp_path, threads, memory, models):
    workspace = new_workspace(tmp_path, f'resources = {{threads = {threads}, memory = "{memory}"}}')
    draft = Draft(workspace, load_settings(workspace))
    assert engine_of(draft).dbt_output["threads"] == models
    assert project.dbt_output(draft)["threads"] == 1
