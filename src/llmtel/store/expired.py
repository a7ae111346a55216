"""Remembers which records have expired, so that reading an old file again cannot bring them back.

Each is kept as a "mark": 64 bits of its content hash.

store/expired/texts/00000001.parquet      the records of load 1 that lost a text
store/expired/records/00000001.parquet    the records of load 1, which are gone
"""

import binascii
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from llmtel.durable import replacing
from llmtel.errors import LlmtelError
from llmtel.store.loads import Store
from llmtel.store.parts import read_part
from llmtel.store.schema import TEXT_COLUMNS
from llmtel.store.sound import sound_parts

What = Literal["texts", "records"]
Marks = NDArray[np.uint64]

HASH_COLUMNS = {"calls": ("prompt_hash", "response_hash", "other_hashes"), "events": ("text_hash",)}
_NO_MARKS: Marks = np.empty(0, np.uint64)


def marks_file(store: Store, what: What, load_id: int) -> Path:
    return store.root / "expired" / what / f"{load_id:08d}.parquet"


def expired_loads(store: Store, what: What) -> list[int]:
    return sorted(int(path.stem) for path in (store.root / "expired" / what).glob("*[0-9].parquet"))


def mark(store: Store, what: What, load_id: int) -> None:
    """Note down the load's records, before any of them is deleted."""
    if (path := marks_file(store, what, load_id)).exists():
        return
    marks = _marks_in(sound_parts(store, [load_id]), with_text_only=what == "texts")
    with replacing(path) as scratch:
        # Random bits, which no compression would shorten.
        pq.write_table(
            pa.table({"mark": marks}),
            scratch,
            compression="none",
            use_dictionary=False,
            write_page_checksum=True,
        )


def expired_among(store: Store, what: What, load_ids: Sequence[int], parts: Sequence[Path]) -> Marks:
    """The sorted marks of the records in `parts` that expired with one of these loads."""
    if not load_ids:
        return _NO_MARKS
    present = _marks_in(parts, with_text_only=False)
    is_expired = np.zeros(len(present), bool)
    for load_id in load_ids:
        is_expired |= _is_among(present, _read_marks(marks_file(store, what, load_id)))
    return present[is_expired]


def is_marked(rows: pa.Table, marks: Marks) -> NDArray[np.bool_]:
    return _is_among(_marks_of(rows), marks)


def without_texts(rows: pa.Table, marks: Marks | None = None) -> pa.Table | None:
    """The records without their texts, all or the marked ones. None where there is nothing to take out."""
    is_due = pa.array(np.ones(rows.num_rows, bool) if marks is None else is_marked(rows, marks))
    changed = None
    for name in (name for names in TEXT_COLUMNS.values() for name in names if name in rows.column_names):
        texts = pc.if_else(is_due, pa.scalar(None, rows[name].type), rows[name])
        if texts.null_count > rows[name].null_count:
            changed = rows = rows.set_column(rows.column_names.index(name), name, texts)
    return changed


def _read_marks(path: Path) -> Marks:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return np.asarray(file.read()["mark"].to_numpy())
    except (OSError, KeyError, ValueError):
        raise LlmtelError(
            f"{path} is damaged. Restore it from a backup, or delete it and accept that what it lists as "
            "expired can be loaded again."
        ) from None


def _marks_in(parts: Sequence[Path], with_text_only: bool) -> Marks:
    found = [_NO_MARKS]
    for part in parts:
        hashes = HASH_COLUMNS.get(part.parent.name, ()) if with_text_only else ()
        if with_text_only and not hashes:
            continue
        rows = read_part(part, ["content_hash", *hashes])
        has_text = [rows[name].is_valid().to_numpy() for name in hashes]
        found.append(_marks_of(rows)[np.any(has_text, axis=0)] if hashes else _marks_of(rows))
    marks = np.concatenate(found)
    marks.sort()
    return marks


def _marks_of(rows: pa.Table) -> Marks:
    hashes = binascii.unhexlify("".join(rows["content_hash"].to_pylist()))
    return np.frombuffer(hashes, "<u8")[::2].astype(np.uint64)


def _is_among(marks: Marks, sorted_marks: Marks) -> NDArray[np.bool_]:
    if not len(sorted_marks):
        return np.zeros(len(marks), bool)
    return np.asarray(sorted_marks[np.searchsorted(sorted_marks, marks) % len(sorted_marks)] == marks)
