"""The nightly step that writes the tables of `[export]` as Parquet, from the warehouse that was just published."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import msgspec

from llmtel.engines.spark.views import show_files
from llmtel.errors import LlmtelError, did_you_mean
from llmtel.history import Run
from llmtel.warehouse import published
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.export_folder import address, open_folder
from llmtel.warehouse.exported import MANIFEST, Manifest, Place, listed_in, read_places, save_places
from llmtel.warehouse.published import identifier, quote
from llmtel.warehouse.query import relations_in, rows_if_built


def export(draft: Draft, run: Run) -> list[str]:
    """Returns a warning for each table that the warehouse lacks. Its earlier file is deleted, as it is stale."""
    if (wanted := draft.settings.export) is None:
        return []
    draft.clear()
    try:
        with _warehouse(draft) as connection:
            tables, warnings = _find(connection, wanted.tables)
            files = {
                name: _write(connection, table, draft.folder / name, run) for name, table in tables.items()
            }
        manifest = Manifest(run.build_id, f"{run.published_at:%Y-%m-%dT%H:%M:%SZ}", files)
        (draft.folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
        _deliver(draft, wanted.path, [*files, MANIFEST])
    finally:
        draft.discard()
    return warnings


@contextmanager
def _warehouse(draft: Draft) -> Iterator[duckdb.DuckDBPyConnection]:
    """A warehouse from Spark is small, and only a copy of it can be made to show the call-level tables."""
    with published.connect(draft.workspace) as connection:
        if not published.is_from_spark(connection):
            for name in ("memory_limit", "threads", "temp_directory"):
                connection.execute(f"set {name} = {quote(str(draft.duckdb_config[name]))}")
            yield connection
            return
    shutil.copyfile(draft.workspace.warehouse_file, draft.file)
    with draft.connect() as connection:
        show_files(connection, draft)
        yield connection


def _find(connection: duckdb.DuckDBPyConnection, names: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Each file's table. A name without a schema is llmtel's table, or else the team's."""
    known = {
        spelling.lower(): f"{schema}.{identifier(name)}"
        for schema in ("custom", "main")
        for name in relations_in(connection, schema)
        for spelling in (name, f"{schema}.{name}")
    }
    broken = rows_if_built(
        connection, "select lower(name) as name from inputs.team_models where not is_built"
    )

    def why_not(name: str) -> str:
        if {"name": name.removeprefix("custom.")} in broken:
            return "its model is broken."
        return f"the warehouse has no such table.{did_you_mean(name, known)}"

    warnings = [f"'{name}' was not exported: {why_not(name)}" for name in names if name not in known]
    return {f"{name}.parquet": known[name] for name in names if name in known}, warnings


def _write(connection: duckdb.DuckDBPyConnection, table: str, file: Path, run: Run) -> int:
    options = f"format parquet, kv_metadata {{llmtel_build_id: '{run.build_id}'}}"
    [(rows,)] = connection.execute(f"copy (from {table}) to {quote(str(file))} ({options})").fetchall()
    return int(rows)


def _deliver(draft: Draft, path: str, names: Sequence[str]) -> None:
    workspace = draft.workspace
    folder, places = open_folder(workspace, path), read_places(workspace)
    before = places.get(path, Place())
    own = before.files | listed_in(folder)
    for name in names:
        if name not in own and folder.has(name):
            raise LlmtelError(
                f"{path} holds a file {name} that llmtel did not write. Move it, or export to another folder."
            )
    save_places(workspace, places | {path: Place(own | set(names), before.is_outdated)})
    folder.put([draft.folder / name for name in names])
    for name in own - set(names):
        folder.delete(name)
    # `path` may have had another spelling before, under which the new files must not be withdrawn.
    others = {it: place for it, place in places.items() if address(workspace, it) != address(workspace, path)}
    save_places(workspace, others | {path: Place(set(names))})
