"""Shows the store to DuckDB as the schema `store`. The views hold paths, and no data."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from llmtel.store.derived import DERIVED, derived_dataset
from llmtel.store.loads import Store
from llmtel.store.queries import select_parts
from llmtel.store.schema import Dataset
from llmtel.workspace import Workspace

TEXTS = """
    select load_id, 'prompt' as kind, prompt_hash as text_hash, prompt_text as text
    from store.calls where prompt_text is not null
    union all
    select load_id, 'response', response_hash, response_text from store.calls where response_text is not null
    union all
    select load_id, 'response', {other_choices}
    from store.calls where other_texts is not null
    union all
    select load_id, 'event', text_hash, text from store.events where text is not null
"""


def store_datasets(workspace: Workspace) -> dict[str, Dataset]:
    return Store(workspace).datasets() | {name: derived_dataset(workspace, name) for name in DERIVED}


def register(connection: duckdb.DuckDBPyConnection, workspace: Workspace) -> None:
    """Each view lists its files, so call this again to see rows that were appended since."""
    connection.execute("create schema if not exists store")
    for name, dataset in store_datasets(workspace).items():
        connection.execute(f"create or replace view store.{name} as {select_rows(connection, dataset)}")
    texts = TEXTS.format(other_choices="unnest(other_hashes), unnest(other_texts)")
    connection.execute(f"create or replace view store.texts as {texts}")


@contextmanager
def connect(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database in memory that has only these views."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("set enable_progress_bar = false")
        register(connection, workspace)
        yield connection


def select_rows(connection: duckdb.DuckDBPyConnection, dataset: Dataset) -> str:
    return f"{select_parts(connection, dataset.schema, dataset.files)} where {dataset.where}"
