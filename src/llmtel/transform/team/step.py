"""The nightly step: builds a team's models in a database of their own, and copies the sound ones to the draft.

Nothing that a model does can then change llmtel's tables, and it sees none but the public ones.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import duckdb
import pyarrow as pa

from llmtel.errors import LlmtelError
from llmtel.transform.dbt import models_downstream_of
from llmtel.transform.team import project
from llmtel.transform.team.building import build, plain
from llmtel.transform.team.outcomes import Outcome, outcomes
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.published import identifier, quote
from llmtel.warehouse.query import relations_in
from llmtel.warehouse.tables import write_table

_DATABASE = "team_models"
# These are written after this step, so the draft still has those of the night before.
_WRITTEN_LATER = {"alerts", "builds", "quality_checks"}
_TEAM_MODELS = pa.schema(
    [("name", pa.string()), ("is_built", pa.bool_()), ("reads_events", pa.bool_()), ("message", pa.string())]
)


def build_team_models(draft: Draft) -> list[str]:
    """Every model is built afresh each night. Returns a warning for each that is broken."""
    if not project.has_models(draft.workspace):
        return _publish_none(draft, [])
    database = draft.folder / f"{_DATABASE}.duckdb"
    with draft.connect() as connection:
        public = public_tables(connection)
        _show_tables(connection, database, public, draft.settings.tables)
    found = outcomes(build(draft, database, public))
    with draft.connect() as connection:
        _drop_models(connection, draft)
        connection.execute(f"attach {quote(str(database))} (read_only); create schema if not exists custom")
        found = [_copy(connection, it) if it.is_built and it.kind == "model" else it for it in found]
    database.unlink()
    without_events = project.built_in_models() - models_downstream_of(draft, "int_events")
    return _record_outcomes(draft, found, without_events)


def give_up(draft: Draft, error: LlmtelError) -> list[str]:
    """For a failure that cannot be traced to one file, such as dbt's process being killed."""
    files, unusable = project.read_files(draft.workspace, {})
    names = {Path(path).stem for path in [*files, *unusable] if project.is_model(path)}
    return _publish_none(
        draft, [Outcome(name, message=f"No model was built. {error}") for name in sorted(names)]
    )


def public_tables(connection: duckdb.DuckDBPyConnection) -> list[str]:
    return sorted(set(relations_in(connection, "main")) - _WRITTEN_LATER)


def _show_tables(
    connection: duckdb.DuckDBPyConnection, database: Path, public: Collection[str], tables: Collection[str]
) -> None:
    for path in database.parent.glob(f"{database.name}*"):
        path.unlink()
    connection.execute(f"attach {quote(str(database))}; create schema {_DATABASE}.custom")
    for name in [*(f'main."{it}"' for it in public), *(f'custom."{it}"' for it in tables)]:
        connection.execute(f"create view {_DATABASE}.{name} as from warehouse.{name}")


def _drop_models(connection: duckdb.DuckDBPyConnection, draft: Draft) -> None:
    for name in set(relations_in(connection, "custom")) - draft.settings.tables.keys():
        connection.execute(f"drop table custom.{identifier(name)}")


def _copy(connection: duckdb.DuckDBPyConnection, model: Outcome) -> Outcome:
    """A view becomes a table too, since it might fail only when it is read, or read files that will be gone."""
    table = f"custom.{identifier(model.name)}"
    try:
        connection.execute(f"create table {table} as from {_DATABASE}.{table}")
    except duckdb.Error as error:
        return replace(model, is_built=False, message=plain(str(error)))
    if model.description:
        connection.execute(f"comment on table {table} is {quote(model.description.strip())}")
    for column in model.comments.keys() & connection.sql(f"from {table}").columns:
        connection.execute(
            f"comment on column {table}.{identifier(column)} is {quote(model.comments[column])}"
        )
    return model


def _publish_none(draft: Draft, broken: Sequence[Outcome]) -> list[str]:
    with draft.connect() as connection:
        _drop_models(connection, draft)
    return _record_outcomes(draft, broken, set())


def _record_outcomes(draft: Draft, found: Sequence[Outcome], without_events: set[str]) -> list[str]:
    """Writes `inputs.team_models`, and returns warnings. `without_events` are the tables that no event reaches."""
    rows = [
        (it.name, it.is_built, not it.reads <= without_events, _sentence(it))
        for it in found
        if it.kind == "model" or not it.is_built
    ]
    listed = [dict(zip(_TEAM_MODELS.names, row, strict=True)) for row in rows]
    with draft.connect() as connection:
        write_table(connection, "inputs.team_models", pa.Table.from_pylist(listed, _TEAM_MODELS))
    return list(filter(None, map(_sentence, found)))


def _sentence(outcome: Outcome) -> str | None:
    if outcome.message is None or outcome.kind == "test":
        return outcome.message
    if outcome.kind == "file":
        return f"Your file {outcome.name} is broken, so nothing in it was used or tested. {outcome.message}"
    state = "is published" if outcome.is_built else "is broken, and is not in the warehouse"
    return f"Your model {outcome.name} {state}. {outcome.message}"
