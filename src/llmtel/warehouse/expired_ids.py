"""Tells the next build which records have expired, so that it replaces only the rows that came from them.

Deleting records changes the store's generation, which would make the next build start from nothing. The note
that is written here says that these records are all that differs between two generations.
"""

import glob
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb

from llmtel.store.loads import Store, read_json, write_json
from llmtel.store.queries import connect_to_parts
from llmtel.store.sound import sound_parts
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.last_good import abandon_last_good

# The ids by which the models know a record. A tool's span is known by its day.
_IDS = """
    select 'call' as kind, coalesce(response_id, request_id, content_hash) as id, request_id,
        null::timestamp as started_at
    from calls
    union all
    select 'event', coalesce(event_id, content_hash), null, null from events
    union all
    select 'span', null, null, started_at from tool_runs
"""
_NO_IDS = "select '' as kind, '' as id, '' as request_id, timestamp '1970-01-01' as started_at where false"


@contextmanager
def noting_expiry(draft: Draft, store: Store, load_ids: Sequence[int]) -> Iterator[None]:
    """Wraps the deletion of these loads' records. Where they cannot all be listed, the build is abandoned."""
    parts = sound_parts(store, load_ids)
    is_whole = not store.state.unsettled and len(store.readable_loads()) == store.last_load_id
    if not is_whole or not draft.last_good_digest_file.exists():
        abandon_last_good(draft)
        yield
        return
    before = store.generation
    draft.expiry_folder.mkdir()
    shutil.rmtree(draft.sandbox_folder, ignore_errors=True)
    with connect_to_parts(store, parts, draft.settings.resources) as connection:
        connection.sql(_IDS).write_parquet(str(draft.expiry_folder / "ids.parquet"))
    yield
    write_json(draft.expiry_folder / "generations.json", {store.generation: before})


def generation_before_expiry(draft: Draft, generation: str) -> str:
    note = draft.expiry_folder / "generations.json"
    return read_json(note, dict[str, str]).get(generation, generation) if note.exists() else generation


def write_expired_ids(connection: duckdb.DuckDBPyConnection, draft: Draft, is_incremental: bool) -> None:
    """Make `changes.expired`. A build from nothing has no use for the ids, so it gets none."""
    if is_incremental and draft.expiry_folder.exists():
        ids = connection.read_parquet(glob.escape(str(draft.expiry_folder / "ids.parquet")))
    else:
        ids = connection.sql(_NO_IDS)
    ids.create("changes.expired")
