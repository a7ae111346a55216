"""Expiry and forgetting across whole nights, the gate included."""

import pytest

from llmtel.store.loads import Store
from tests.building import contents, new_workspace, query, was_incremental
from tests.faults.nights import good_night
from tests.privacy.people import backdate, write_logs
from tests.privacy.traces import find_traces
from tests.safety.moderation_server import moderation_server

pytestmark = pytest.mark.slow

TEXTS = ["Draft a letter", "Dear zelda", "You are welcome"]


def test_texts_wait_for_the_scorer_and_what_they_gave_outlives_them(tmp_path):
    write_logs(tmp_path / "logs", "zelda")
    with moderation_server() as server:
        workspace = new_workspace(
            tmp_path / "space",
            f"""
            unactionable = ["welcome"]
            sources = [{{ path = "../logs" }}]
            privacy = {{ keep_text_days = 0 }}
            toxicity = {{ scorer = "openai", base_url = "{server.url}", budget = 50000 }}
            """,
        )
        server.then = 401
        assert any("load 1 are still kept" in warning for warning in good_night(workspace).warnings)
        assert find_traces(workspace.root, TEXTS).keys() == {
            f"store/loads/00000001/{name}/000000.parquet" for name in ("calls", "events")
        }

        server.then = 200
        assert not any("still kept" in warning for warning in good_night(workspace).warnings)
        assert find_traces(workspace.root, TEXTS) == {}
        assert [row["score"] for row in query(workspace, "select score from toxicity_scores")] == [0.01, 0.01]
        assert was_incremental(workspace)
        before = contents(workspace)

        good_night(workspace, full_refresh=True)

    assert contents(workspace) == before
    assert query(workspace, "select count(*) as n from internal.int_calls where is_unactionable") == [
        {"n": 1}
    ]


def test_expired_records_leave_every_file(tmp_path):
    settings = 'sources = [{ path = "../logs" }]\nprivacy = { keep_days = 7 }'
    workspace = new_workspace(tmp_path / "space", settings)
    write_logs(tmp_path / "logs", "zelda")
    good_night(workspace)
    assert "warehouse.duckdb" in find_traces(workspace.root, ["zelda"])
    backdate(workspace, 1, days=7)

    good_night(workspace)

    assert find_traces(workspace.root, ["zelda"]) == {}
    assert query(workspace, "from calls") == []
    assert Store(workspace).last_load_id == 1
