"""A local Spark against DuckDB, on logs that reach every model and step. The last test undoes the build."""

import json
from dataclasses import dataclass

import duckdb
import pytest

from llmtel.cli.app import main
from llmtel.engines import engine_of
from llmtel.engines.spark.session import stop_session
from llmtel.errors import LlmtelError
from llmtel.settings import load_settings
from llmtel.store.loads import Store
from llmtel.transform.baseline import start_draft
from llmtel.warehouse.draft import Draft
from llmtel.workspace import Workspace
from tests.building import build, new_workspace, query, was_incremental, write_jsonl
from tests.spark import world
from tests.spark.comparing import call_level_rows, differences
from tests.spark.tuning import SMALL_DATA

pytestmark = pytest.mark.spark


@dataclass(frozen=True)
class Nights:
    spark: Workspace
    duckdb: Workspace
    differences: list[list[str]]
    warnings: list[tuple[list[str], list[str]]]
    untouched_files: int


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("engines")
    spark = new_workspace(folder / "on spärk", 'engine = "spark"\n' + world.SETTINGS + SMALL_DATA)
    other = new_workspace(folder / "duckdb", world.SETTINGS)
    found, warnings, files = [], [], []
    for number, records in enumerate(world.loads()):
        logs = [write_jsonl(folder / f"{number}.jsonl", records)]
        warnings.append((build(spark, logs), build(other, logs)))
        assert was_incremental(spark) == was_incremental(other) == (number > 0)
        found.append(differences(spark, other))
        files.append(set((spark.private_dir / "spark" / "internal.db" / "int_calls").rglob("*.parquet")))
    yield Nights(spark, other, found, warnings, len(files[0] & files[1]))
    stop_session()


@pytest.fixture
def command(capsys):
    def run(workspace, *arguments):
        with pytest.raises(SystemExit) as ended:
            main([*arguments, "-w", str(workspace.root)])
        out, err = capsys.readouterr()
        return ended.value.code, out, " ".join(err.split())

    return run


def draft_of(workspace):
    return Draft(workspace, load_settings(workspace))


def first_unseen_load(draft):
    start_draft(draft, full_refresh=False)
    with draft.connect() as connection:
        return connection.execute("from changes.store").fetchone()[0]


@pytest.mark.parametrize("night", [0, 1], ids=["first", "late"])
def test_every_table_and_warning_equals_duckdbs(nights, night):
    assert nights.differences[night] == []
    assert nights.warnings[night][0] == nights.warnings[night][1]


def test_the_logs_reach_what_the_executors_measure(nights):
    for name in ("edit_distances", "pattern_matches", "text_measures", "toxicity"):
        assert list((nights.spark.store_dir / "derived" / name).glob("*.parquet")), name


def test_a_late_load_empties_a_day_and_leaves_another_alone(nights):
    calls = call_level_rows(nights.spark, "internal.int_calls")
    assert [str(call["day"]) for call in calls if call["call_id"] == "moved"] == ["2026-02-18"]
    assert nights.untouched_files


@pytest.mark.parametrize(
    "sql",
    [
        "from calls",
        "select count(*) from interactions",
        "select count(*) from live_calls where day = '2026-03-06' and feature = 'chat'",
        "select sum(calls) from user_days where user_id is not null",
    ],
)
def test_a_call_level_table_says_where_it_is_and_never_looks_empty(nights, command, sql):
    status, out, err = command(nights.spark, "sql", sql)
    assert (status, out) == (1, "")
    assert "stay in Spark" in err
    with pytest.raises(duckdb.Error, match="stay in Spark"):
        query(nights.spark, sql)


@pytest.mark.parametrize("arguments", [["card"], ["metrics", "latency_ms_p95", "--grain", "week"]])
def test_a_command_that_needs_single_calls_says_so(nights, command, arguments):
    status, _, err = command(nights.spark, *arguments)
    assert status
    assert "stay in Spark" in err


@pytest.mark.parametrize(
    "arguments",
    [
        ["metrics", "calls", "latency_ms_p95", "accept_rate", "--by", "feature"],
        ["metrics", "dau", "rate_429", "measure.score", "--from", "2026-03-04", "--to", "2026-03-07"],
        ["toxicity", "top"],
    ],
)
def test_other_commands_answer_as_on_duckdb(nights, command, arguments):
    mine, theirs = (command(it, *arguments, "--format", "json") for it in (nights.spark, nights.duckdb))
    assert mine[0] == theirs[0] == 0
    assert json.loads(theirs[1])
    assert json.loads(mine[1]) == [pytest.approx(row) for row in json.loads(theirs[1])]


def test_a_metric_declared_since_the_build_is_refused_and_never_looks_empty(nights, command):
    before = nights.spark.settings_file.read_text()
    nights.spark.settings_file.write_text(before + '[metrics.fresh]\nsum = "1"\n')
    status, _, err = command(nights.spark, "metrics", "fresh")
    nights.spark.settings_file.write_text(before)
    assert (status, "Run `llmtel run` first" in err) == (2, True)


def test_an_executors_error_comes_back_as_itself(nights):
    def refuse(number):
        if number == 3:
            raise LlmtelError("Not three.")
        return number * 2

    results = engine_of(draft_of(nights.spark)).map(refuse, range(9))
    assert [next(results) for _ in range(3)] == [0, 2, 4]
    with pytest.raises(LlmtelError, match=r"^Not three\.$"):
        next(results)


def test_a_build_that_was_not_published_makes_the_next_start_from_nothing(nights):
    draft = draft_of(nights.spark)
    assert first_unseen_load(draft) == Store(nights.spark).last_load_id + 1
    assert first_unseen_load(draft) == 1
    assert not list(draft.spark_folder.rglob("*.parquet"))
