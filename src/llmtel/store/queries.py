"""Queries over every record on disk, including those set aside or replaced, which deletion must also find."""

import glob
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from llmtel.settings.runtime import Resources
from llmtel.store.loads import Store
from llmtel.store.schema import LOADED

if TYPE_CHECKING:
    import duckdb

RECORD_TABLES = ("calls", "events")


def record_parts(folders: Iterable[Path]) -> list[Path]:
    """The parts of calls and events in the folders of loads. A part's own folder says which it holds."""
    return [
        part
        for folder in folders
        for name in RECORD_TABLES
        for part in sorted((folder / name).glob("*[0-9].parquet"))
    ]


def load_folders(store: Store) -> list[Path]:
    return [store.folder(load.load_id) for load in store.loads()]


def spill_folder(store: Store) -> Path:
    return store.root / "spill"


@contextmanager
def connect_to_parts(
    store: Store, parts: Sequence[Path], resources: Resources
) -> Iterator["duckdb.DuckDBPyConnection"]:
    """A connection with the views `calls` and `events` over these parts. Each row has its `filename`."""
    import duckdb  # Most loads never get here, and should not wait for it.

    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": resources.memory,
        "threads": resources.threads,
        "temp_directory": str(spill_folder(store)),
        "autoinstall_known_extensions": False,
    }
    try:
        with duckdb.connect(config=config) as connection:
            connection.execute("set enable_progress_bar = false")
            for name in RECORD_TABLES:
                if files := [part for part in parts if part.parent.name == name]:
                    parquet(connection, files).create_view(name)
                else:
                    empty = connection.from_arrow(LOADED[name].empty_table())
                    empty.project("*, null::varchar as filename").create(name)
            yield connection
    finally:
        shutil.rmtree(spill_folder(store), ignore_errors=True)


def parquet(connection: "duckdb.DuckDBPyConnection", files: Iterable[Path]) -> "duckdb.DuckDBPyRelation":
    # DuckDB takes every path for a pattern.
    patterns = [glob.escape(str(file)) for file in files]
    return connection.read_parquet(patterns, filename=True, hive_partitioning=False)
