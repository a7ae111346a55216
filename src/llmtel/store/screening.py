"""Keeps out of a new load what has been forgotten or has expired, whichever file brings it again."""

import shutil
import uuid
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from llmtel.durable import replacing
from llmtel.settings.runtime import Resources
from llmtel.store import expired
from llmtel.store.erasure import Removed, drop_people, drop_records, erase_people, finish_erasure
from llmtel.store.forgotten import Forgotten, forgotten_file
from llmtel.store.loads import Store
from llmtel.store.scanning import load_folders, record_parts
from llmtel.store.tracing import CLUES, trace

_CLUES_FOLDER = "clues"


@dataclass(frozen=True)
class Screen:
    """Leaves forgotten people out of each batch before it is written. It is pickled to the workers."""

    forgotten_file: Path
    incoming: Path
    user_key: bytes | None = field(repr=False)
    reading: str = field(default_factory=lambda: uuid.uuid4().hex)
    """New for each load, so that a worker reads the file once per load."""

    @classmethod
    def prepare(cls, store: Store, user_key: bytes | None) -> "Screen | None":
        path = forgotten_file(store)
        return cls(path, store.root / "incoming", user_key) if path.exists() else None

    def admit(self, name: str, rows: pa.Table) -> pa.Table:
        """The ids of what it leaves out are noted for `settle`: they may be new, and lead to more."""
        ties = _read_once(self.forgotten_file, self.reading).ties_of(rows, self.user_key)
        if not ties.any():
            return rows
        theirs = rows.append_column("tie", pa.array(ties)).filter(ties > 0)
        columns = [
            theirs[column.name] if column.name in theirs.column_names else pa.nulls(len(theirs), column.type)
            for column in CLUES
        ]
        path = self.incoming / _CLUES_FOLDER / f"{name}-{uuid.uuid4().hex}.parquet"
        with replacing(path) as scratch:  # On a cluster, the load outlives a worker that is killed here.
            pq.write_table(pa.table(columns, schema=CLUES), scratch)
        return rows.filter(ties == 0)


@lru_cache(maxsize=1)
def _read_once(path: Path, reading: str) -> Forgotten:
    return Forgotten.read(path)


def settle(store: Store, incoming: Path, resources: Resources) -> Removed:
    """What needs the whole load, once its parts are written. Returns the records that it took out of them."""
    finish_erasure(store, resources)
    removed = _follow_clues(store, incoming, resources)

    parts = record_parts([incoming])
    if len(marks := expired.expired_among(store, "records", expired.expired_loads(store, "records"), parts)):
        removed += drop_records(store, parts, partial(expired.is_marked, marks=marks), alters_results=False)

    parts = record_parts([incoming])
    if len(marks := expired.expired_among(store, "texts", expired.expired_loads(store, "texts"), parts)):
        store.rewrite(parts, partial(expired.without_texts, marks=marks), alters_results=False)
    return removed


def _follow_clues(store: Store, incoming: Path, resources: Resources) -> Removed:
    """A forgotten person's new call may have a twin that names nobody, in this load or an earlier one."""
    folder = incoming / _CLUES_FOLDER
    if not folder.exists():
        return Removed()
    clues = pa.concat_tables(pq.ParquetFile(path).read() for path in folder.glob("*.parquet"))
    shutil.rmtree(folder)
    found = trace(store, record_parts([*load_folders(store), incoming]), resources, clues=clues)
    erase_people(store, found, resources)
    return drop_people(
        store, [part for part in found.parts if incoming in part.parents], alters_results=False
    )
