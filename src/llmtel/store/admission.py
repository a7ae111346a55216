"""What happens to records on their way into the store.

User ids are hashed, and what has been forgotten or has expired is kept out, whichever file brings it again.
"""

import shutil
import uuid
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from llmtel.durable import replacing
from llmtel.settings import Settings
from llmtel.settings.runtime import Resources
from llmtel.store import expired
from llmtel.store.erasure import (
    Removed,
    drop_orphans,
    drop_people,
    drop_records,
    erase_people,
    finish_erasure,
    recount,
)
from llmtel.store.forgotten import CLUES, Forgotten, forgotten_file, require_forgotten_file, trace
from llmtel.store.loads import Store
from llmtel.store.manifests import describe, update_manifest
from llmtel.store.parts import read_part
from llmtel.store.queries import record_parts
from llmtel.store.sound import sound_parts, survey
from llmtel.store.user_ids import adopt_key, hash_user_ids, user_key

_CLUES_FOLDER = "clues"


@dataclass(frozen=True)
class Admission:
    """Applied to each batch before it is written. It is pickled to the workers, so it holds all it needs."""

    user_key: bytes | None = field(repr=False)
    forgotten_file: Path | None
    """None if nobody has been forgotten."""
    incoming: Path
    reading: str = field(default_factory=lambda: uuid.uuid4().hex)
    """A cache key that is new for each load, so that a worker reads the file once per load."""

    @classmethod
    def prepare(cls, store: Store, *, hashes_user_ids: bool) -> "Admission":
        """Called once before each load, under the workspace's lock."""
        require_forgotten_file(store)
        key, forgotten = user_key(store, hashes_user_ids), forgotten_file(store)
        if key:
            adopt_key(store, key)
        return cls(key, forgotten if forgotten.exists() else None, store.root / "incoming")

    def apply(self, name: str, rows: pa.Table) -> pa.Table:
        """`name` is one of `RECORD_TABLES`. Rows that this leaves out are counted as ignored records."""
        if self.forgotten_file:
            rows = self._without(_read_once(self.forgotten_file, self.reading), name, rows)
        return hash_user_ids(rows, self.user_key) if self.user_key else rows

    def _without(self, forgotten: Forgotten, name: str, rows: pa.Table) -> pa.Table:
        """The ids of the dropped rows are saved for `settle`, since they may lead to further records."""
        ties = forgotten.ties_of(rows, self.user_key)
        if not ties.any():
            return rows
        path = self.incoming / _CLUES_FOLDER / f"{name}-{uuid.uuid4().hex}.parquet"
        with replacing(path) as scratch:  # On a cluster, the load outlives a worker that is killed here.
            pq.write_table(_clues(rows, ties), scratch)
        return rows.filter(ties == 0)


def _clues(rows: pa.Table, ties: NDArray[np.int8]) -> pa.Table:
    theirs = rows.append_column("tie", pa.array(ties)).filter(ties > 0)
    columns = [
        theirs[column.name] if column.name in theirs.column_names else pa.nulls(len(theirs), column.type)
        for column in CLUES
    ]
    return pa.table(columns, schema=CLUES)


@lru_cache(maxsize=1)
def _read_once(path: Path, reading: str) -> Forgotten:
    return Forgotten.read(path)


def settle(store: Store, incoming: Path, resources: Resources) -> Removed:
    """Once a load's parts are written, takes out what has expired or is linked to a forgotten person."""
    finish_erasure(store, resources)
    return _follow_clues(store, incoming, resources) + _drop_expired(store, incoming)


def resettle(store: Store, load_id: int, settings: Settings) -> None:
    """Admit again a load that is whole after damage: it may come from a backup, or have missed a deletion."""
    folder, resources = store.folder(load_id), settings.resources
    finish_erasure(store, resources)
    update_manifest(folder, {part: describe(part) for part in survey(store, load_id).outdated})
    if load_id in expired.expired_loads(store, "records"):
        store.empty(load_id)
    key = user_key(store, settings.privacy.hash_user_ids)
    if forgotten_file(store).exists():
        forgotten, clues = Forgotten.read(forgotten_file(store)), CLUES.empty_table()
        for rows in map(read_part, record_parts([folder])):
            clues = pa.concat_tables([clues, _clues(rows, forgotten.ties_of(rows, key))])
        if clues.num_rows:
            erase_people(store, trace(store, sound_parts(store), resources, clues=clues), resources)
    if key:
        store.rewrite(record_parts([folder]), partial(_with_hashed_ids, key=key))
    if _drop_expired(store, folder):
        store.renew_generation()
    if load_id in expired.expired_loads(store, "texts"):
        store.rewrite(record_parts([folder]), expired.without_texts, alters_results=False)
    recount(store, load_id)
    others = tuple(it for it in store.state.unsettled if it != load_id)
    if set(others) <= set(store.skipped) and expired.expired_loads(store, "records"):
        drop_orphans(store, resources)
    store.change_state(unsettled=others)


def _with_hashed_ids(rows: pa.Table, key: bytes) -> pa.Table | None:
    hashed = hash_user_ids(rows, key)
    return None if hashed["user_id"].equals(rows["user_id"]) else hashed


def _drop_expired(store: Store, folder: Path) -> Removed:
    removed, parts = Removed(), record_parts([folder])
    if len(marks := expired.expired_among(store, "records", expired.expired_loads(store, "records"), parts)):
        removed = drop_records(store, parts, partial(expired.is_marked, marks=marks), alters_results=False)

    parts = record_parts([folder])
    if len(marks := expired.expired_among(store, "texts", expired.expired_loads(store, "texts"), parts)):
        store.rewrite(parts, partial(expired.without_texts, marks=marks), alters_results=False)
    return removed


def _follow_clues(store: Store, incoming: Path, resources: Resources) -> Removed:
    """Erases the records that share an id with a dropped row but name no user, in this load or earlier ones."""
    folder = incoming / _CLUES_FOLDER
    if not folder.exists():
        return Removed()
    clues = pa.concat_tables(pq.ParquetFile(path).read() for path in folder.glob("*.parquet"))
    shutil.rmtree(folder)
    found = trace(store, [*sound_parts(store), *record_parts([incoming])], resources, clues=clues)
    erase_people(store, found, resources)
    return drop_people(
        store, [part for part in found.parts if incoming in part.parents], alters_results=False
    )
