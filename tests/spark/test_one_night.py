"""The shortest run that takes every model through Spark."""

import random

import pytest

from llmtel.engines.spark.session import stop_session
from tests.building import build, new_workspace, write_jsonl
from tests.spark.comparing import differences
from tests.spark.tuning import SMALL_DATA
from tests.transform.test_incremental import SETTINGS, messy_history

pytestmark = [pytest.mark.spark, pytest.mark.ci]


def test_one_night_on_spark_equals_duckdbs(tmp_path):
    logs = [write_jsonl(tmp_path / "log.jsonl", messy_history(random.Random(2)))]
    spark = new_workspace(tmp_path / "spark", 'engine = "spark"\n' + SETTINGS + SMALL_DATA)
    other = new_workspace(tmp_path / "duckdb", SETTINGS)
    try:
        assert build(spark, logs) == build(other, logs)
    finally:
        stop_session()
    assert differences(spark, other) == []
