"""On Spark too, a night that deletes expired records continues the last good build."""

import pytest

from llmtel.engines.spark.session import stop_session
from tests.building import build, new_workspace, was_incremental, write_jsonl
from tests.privacy.people import backdate, expire_after, load, logs_of
from tests.privacy.traces import find_traces
from tests.spark import world
from tests.spark.comparing import differences
from tests.spark.tuning import SMALL_DATA

pytestmark = pytest.mark.spark

SETTINGS = (
    world.SETTINGS.replace("keep_text_days = 30", "keep_days = 7")
    + "[[exclude]]\nwhere = \"user_id = 'bob'\"\n"
)


def test_expired_records_leave_sparks_files(tmp_path, request):
    request.addfinalizer(stop_session)
    spark = new_workspace(tmp_path / "spark", 'engine = "spark"\n' + SETTINGS + SMALL_DATA)
    other = new_workspace(tmp_path / "duckdb", SETTINGS)
    first, late = world.loads()
    old = write_jsonl(
        tmp_path / "old.jsonl", [*late, *(it for log in logs_of("zelda").values() for it in log)]
    )
    new = write_jsonl(tmp_path / "new.jsonl", first)
    for workspace in (spark, other):
        load(workspace, old)
        build(workspace, [new])
        backdate(workspace, 1, days=8)
        expire_after(workspace, 0)
        build(workspace)

    assert was_incremental(spark)
    assert differences(spark, other) == []
    assert find_traces(spark.root, ["zelda"]) == {}
