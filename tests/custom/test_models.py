"""A team's own dbt models, on a copy of the night that other tests share."""

import json
import shutil
from contextlib import nullcontext
from datetime import datetime, timedelta
from unittest.mock import Mock, patch

import duckdb
import pytest

from llmtel.alerts.own_data import broken_models
from llmtel.alerts.state_changes import Clock
from llmtel.cli.app import main
from llmtel.cli.commands.init import EXAMPLE_MODEL
from llmtel.errors import LlmtelError
from llmtel.night import steps
from llmtel.night.night import Night
from llmtel.settings import load_settings
from llmtel.transform.team import building
from llmtel.transform.team.project import has_models
from llmtel.transform.team.step import build_team_models
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.query import read_rows, relations_in
from llmtel.workspace import Workspace
from tests.building import new_workspace, query
from tests.night.built import built, whole_night  # noqa: F401

PLANS = '\n[tables.plans]\npath = "plans.csv"\nkey = "model"\n'
BY_PLAN = """
    select plan, {{ metric('calls') }} as calls
    from {{ ref('live_calls') }} left join {{ source('custom', 'plans') }} using (model) group by plan;
"""
TESTS = """
models:
  - {name: twice, columns: [{name: n, data_tests: [unique]}]}
  - {name: doubtful, description: Has a gap., columns: [{name: n, data_tests: [not_null: {config: {severity: warn}}]}]}
"""


def write(workspace, files):
    for name, text in files.items():
        (workspace.root / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace.root / name).write_text(text, encoding="utf-8")


def build_on(workspace, files):
    """Only this step, on a copy of the last good build. Returns the draft, and `inputs.team_models` by name."""
    write(workspace, files)
    draft = Draft(workspace, load_settings(workspace))
    draft.folder.mkdir(exist_ok=True)
    shutil.copyfile(draft.workspace.warehouse_file, draft.file)
    build_team_models(draft)
    with draft.connect() as connection:
        return draft, {row["name"]: row for row in read_rows(connection, "from inputs.team_models")}


def published_models(draft):
    with draft.connect() as connection:
        return sorted(relations_in(connection, "custom"))


@pytest.mark.slow
@pytest.mark.ci
def test_sound_models_are_built_and_each_broken_one_is_named(built):  # noqa: F811
    draft, listed = build_on(
        built,
        {
            "models/staging/total.sql": "{{ config(schema='main', materialized='view') }}"
            "select count(*) as n from {{ ref('live_calls') }}",
            "models/funnel.sql": "select count(*) as n from {{ ref('interactions') }}, {{ ref('total') }}",
            "models/typo.sql": "select cost from {{ ref('calls') }}",
            "models/below.sql": "from {{ ref('typo') }}",
            "models/texts.sql": "from store.texts",
            "models/calls.sql": "select 1",
            "models/copied.sql": "select 1",
            "models/old/copied.sql": "select 2",
            "models/twice.sql": "select 1 as n from range(2)",
            "models/doubtful.sql": "select null::int as n",
            "models/tests.yml": TESTS,
        },
    )
    assert published_models(draft) == ["doubtful", "funnel", "total"]
    assert [name for name, row in listed.items() if row["is_built"]] == ["doubtful", "funnel", "total"]
    assert (listed["total"]["reads_events"], listed["funnel"]["reads_events"]) == (False, True)
    for name, cause in {
        "typo": '(models/typo.sql) Binder Error: Referenced column "cost" not found',
        "below": "It reads typo, which is broken.",
        "texts": 'schema "store" does not exist',
        "calls": "the same name as one of llmtel's tables",
        "copied": "models/old/copied.sql has the same name as models/copied.sql",
        "twice": "The test unique_twice_n failed",
        "doubtful": "The test not_null_doubtful_n warns",
    }.items():
        assert cause in listed[name]["message"]
    with draft.connect() as connection:
        assert read_rows(connection, "from custom.total") == query(built, "select count(*) n from live_calls")


def test_when_dbts_process_dies_every_model_is_named_and_no_earlier_copy_stays(tmp_path):
    workspace = new_workspace(tmp_path)
    write(workspace, {"models/greedy.sql": "select 1"})
    night = Night(workspace, load_settings(workspace), False, lambda label: nullcontext())
    night.draft.folder.mkdir(parents=True)
    with night.draft.connect() as connection:
        connection.execute("create schema custom; create table custom.greedy as select 1")
    with patch.object(
        Night, "worker", return_value=Mock(call=Mock(side_effect=LlmtelError("It was killed.")))
    ):
        steps.build_team_models(night)
    [warning] = night.run.warnings
    assert "greedy is broken" in warning and "It was killed." in warning
    assert published_models(night.draft) == []


def test_the_example_and_a_clone_of_llmtel_hold_no_models(tmp_path):
    workspace = Workspace(tmp_path)
    write(workspace, {"models/example.sql": EXAMPLE_MODEL, "models/.ipynb_checkpoints/a.sql": "select 1"})
    assert not has_models(workspace)
    write(workspace, {"models/example.sql": EXAMPLE_MODEL.replace("\n-- ", "\n")})
    assert has_models(workspace)
    assert not has_models(Workspace(building.project.PROJECT_DIR))


def test_a_model_raises_one_alert_each_time_that_it_breaks():
    connection, alerts = duckdb.connect(), []
    connection.execute("create schema inputs")
    for day, is_built in enumerate([False, False, True, False]):
        connection.execute(
            "create or replace table inputs.team_models as select 'a' as name, ? as is_built, ? as message",
            [is_built, f"Night {day}."],
        )
        alerts = list(broken_models(connection, alerts, Clock(datetime(2026, 3, 1) + timedelta(day), "UTC")))
    assert [(it.day.day, it.is_open, it.message) for it in alerts] == [
        (1, False, "Night 1."),
        (4, True, "Night 3."),
    ]


@pytest.mark.slow
def test_a_file_that_dbt_cannot_parse_or_finish_stops_no_other(built, monkeypatch):  # noqa: F811
    monkeypatch.setattr(building, "MOST_SECONDS", 10)
    broken = {
        "models/jinja.sql": ("select {{ ref('calls' }}", "unexpected '}'"),
        "models/below.sql": ("from {{ ref('jinja') }}", "It reads jinja"),
        "models/texts.sql": ("from {{ ref('int_text_pairs') }}", "int_text_pairs, which is not public"),
        "models/circle.sql": ("from {{ ref('circle') }}", "Found a cycle"),
        "models/hook.sql": ("{{ config(post_hook='drop view warehouse.main.calls') }} select 1", "read-only"),
        "models/endless.sql": ("select max(hash(range)) from range(10000000000000)", "It was stopped"),
        "models/lazy.sql": ("{{ config(materialized='view') }} select model::int from calls", "Conversion"),
        "models/two words.sql": ("select 1", "cannot contain spaces"),
        "models/open.yml": ("models: [", "Syntax error"),
        "macros/open.sql": ("{% macro a() %}", "close tag"),
    }
    files = {path: text for path, (text, _) in broken.items()} | {
        "models/sound.sql": "select {{ one() }} as n"
    }
    draft, listed = build_on(built, files | {"macros/one.sql": "{% macro one() %}1{% endmacro %}"})
    assert published_models(draft) == ["sound"]
    for path, (_, cause) in broken.items():
        assert cause in (listed.get(path) or listed[path[7:-4]])["message"]


@pytest.mark.slow
def test_nights_and_llmtel_dbt(built, capfd):  # noqa: F811
    settings = f'{built.settings_file.read_text()}{PLANS}[export]\npath = "bi"\ntables = ["by_plan"]'
    [first, *others] = query(
        built, "select model, count(*) as calls from live_calls group by all order by all"
    )
    files = {"plans.csv": f"model,plan\n{first['model']},pro\n", "models/by_plan.sql": BY_PLAN}
    write(built, files | {"llmtel.toml": settings})
    whole_night(built)
    expected = [
        {"plan": "pro", "calls": first["calls"]},
        {"plan": None, "calls": sum(it["calls"] for it in others)},
    ]
    assert query(built, "from custom.by_plan order by plan") == expected
    assert (
        query(built, "from read_parquet(?) order by plan", str(built.root / "bi/by_plan.parquet")) == expected
    )

    capfd.readouterr()
    with pytest.raises(SystemExit):
        main(["dbt", "show", "-s", "by_plan", "--output", "json", "--quiet", "-w", str(built.root)])
    assert sorted(json.loads(capfd.readouterr().out)["show"], key=lambda row: not row["plan"]) == expected

    write(built, {"models/by_plan.sql": "select nothing"})
    night = whole_night(built)
    assert query(built, "show tables from custom") == [{"name": "plans"}]
    assert not (built.root / "bi/by_plan.parquet").exists()
    assert query(built, "select segment from alerts where kind = 'broken_model'") == [{"segment": "by_plan"}]
    assert "failed_export" in [alert.kind for alert in night.ledger.open_alerts]
