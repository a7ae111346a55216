"""Deleting from the store. It takes many writes, so the plan is saved first and each write can be repeated.

Whoever finds store/erasure.json after a kill finishes it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from llmtel.durable import fsync
from llmtel.settings.runtime import Resources
from llmtel.store import expired
from llmtel.store.derived import DERIVED, derived_dataset
from llmtel.store.forgotten import Forgotten, Trace, forgotten_file
from llmtel.store.loads import Store, read_json, write_json
from llmtel.store.parts import read_part
from llmtel.store.queries import RECORD_TABLES, connect_to_parts, record_parts, select_parts
from llmtel.store.schema import FILES
from llmtel.store.sound import mend_derived, sound_parts, survey
from llmtel.workspace import Workspace

Removed = Counter[tuple[str, str]]
"""Records, by their table and the id of their file."""

_COUNTED = ("calls", "events")
"""The tables whose records have a count of their own in `files`."""

_ORPHANS = """
    select text_hash from derived_hashes
    anti join (
        select prompt_hash as text_hash from calls
        union all select response_hash from calls
        union all select unnest(other_hashes) from calls
        union all select text_hash from events
    ) using (text_hash)
    where text_hash <> 0  -- It stands for no text.
    group by text_hash
"""


class Plan(msgspec.Struct, frozen=True):
    people_in: tuple[str, ...] = ()
    """The parts to take forgotten people out of, relative to the store."""
    records_of: tuple[int, ...] = ()
    """The loads whose records have expired."""
    texts_of: tuple[int, ...] = ()
    """The loads whose texts have expired."""
    spares_later_texts: bool = False
    """Whether a later copy of a record keeps its text until its own load's turn."""


def erase(store: Store, plan: Plan, resources: Resources) -> None:
    finish_erasure(store, resources)
    write_json(store.erasure_file, plan)
    finish_erasure(store, resources)


def erase_people(store: Store, found: Trace, resources: Resources) -> Removed:
    """Also keeps them out of later loads. The caller must clean the parts of a load not yet committed."""
    finish_erasure(store, resources)
    loads = store.root / "loads"
    parts = [str(part.relative_to(store.root)) for part in found.parts if part.is_relative_to(loads)]
    forgotten = Forgotten.read(forgotten_file(store)).including(found.ids)
    write_json(store.erasure_file, Plan(people_in=tuple(parts)))
    forgotten.write(forgotten_file(store))
    store.change_state(has_forgotten=True)
    return finish_erasure(store, resources)


def finish_erasure(store: Store, resources: Resources) -> Removed:
    if not store.erasure_file.exists():
        return Removed()
    plan = read_json(store.erasure_file, Plan)
    removed = Removed()
    if plan.people_in:
        parts = [store.root / name for name in plan.people_in]
        removed = drop_people(store, [part for part in parts if part.exists()])
        _recount_files(store, {int(part.parents[1].name) for part in parts})
    if plan.records_of:
        _expire_records(store, plan.records_of)
    if plan.texts_of:
        _expire_texts(store, plan.texts_of, plan.spares_later_texts)
    # What only a damaged load refers to is no orphan. Expiry can wait until that is repaired or set aside.
    if plan.people_in or (plan.records_of and set(store.state.unsettled) <= set(store.skipped)):
        drop_orphans(store, resources)
    store.erasure_file.unlink()
    fsync(store.root)
    return removed


def drop_people(store: Store, parts: Sequence[Path], *, alters_results: bool = True) -> Removed:
    forgotten = Forgotten.read(forgotten_file(store))
    return drop_records(store, parts, lambda rows: forgotten.ties_of(rows) > 0, alters_results=alters_results)


def drop_records(
    store: Store,
    parts: Sequence[Path],
    is_due: Callable[[pa.Table], NDArray[np.bool_]],
    *,
    alters_results: bool = True,
) -> Removed:
    removed = Removed()

    def change(name: str, rows: pa.Table) -> pa.Table | None:
        mask = is_due(rows)
        removed.update((name, file_id) for file_id in rows["file_id"].filter(mask).to_pylist())
        return rows.filter(~mask) if mask.any() else None

    for name in RECORD_TABLES:
        own = [part for part in parts if part.parent.name == name]
        store.rewrite(own, partial(change, name), alters_results=alters_results)
    return removed


def _expire_records(store: Store, load_ids: Sequence[int]) -> None:
    """A load keeps its number and its positions in the files, so that they are not read again."""
    for load_id in load_ids:
        expired.mark(store, "records", load_id)
        store.empty(load_id)
        expired.marks_file(store, "texts", load_id).unlink(missing_ok=True)
    # A copied file, or one read again, has put some of the same records into later loads.
    later = [load_id for load_id in store.load_ids() if store.parts(load_id, "files")]
    for load_id in later:
        parts = sound_parts(store, [load_id])
        if len(marks := expired.expired_among(store, "records", load_ids, parts)):
            drop_records(store, parts, partial(expired.is_marked, marks=marks))
    _recount_files(store, later)


def _expire_texts(store: Store, load_ids: Sequence[int], spares_later_texts: bool) -> None:
    """No table holds a text, so the last good build stays valid."""
    for load_id in load_ids:
        expired.mark(store, "texts", load_id)
        store.rewrite(sound_parts(store, [load_id]), expired.without_texts, alters_results=False)
    done = set(expired.expired_loads(store, "texts"))
    for load_id in () if spares_later_texts else store.load_ids():
        parts = [] if load_id in done else sound_parts(store, [load_id])
        if parts and len(marks := expired.expired_among(store, "texts", load_ids, parts)):
            store.rewrite(parts, partial(expired.without_texts, marks=marks), alters_results=False)


def _recount_files(store: Store, load_ids: Iterable[int]) -> None:
    """A load that is damaged is counted when it is whole again."""
    for load_id in load_ids:
        found = survey(store, load_id)
        # Without a manifest, the old counts are the only sign that a part is missing.
        if not found.losses and (found.manifest is not None or load_id not in store.state.unsettled):
            recount(store, load_id)


def recount(store: Store, load_id: int) -> None:
    """Deleted records count as ignored, so that each file's counts still add up to the records read."""
    counts: Counter[tuple[str, str]] = Counter()
    for part in record_parts([store.folder(load_id)], _COUNTED):
        rows = read_part(part, ["file_id", "is_time_borrowed"])
        borrowers = rows["file_id"].filter(rows["is_time_borrowed"])
        for name, file_ids in ((part.parent.name, rows["file_id"]), ("borrowed", borrowers)):
            for count in pc.value_counts(file_ids).to_pylist():
                counts[name, count["values"]] += count["counts"]
    store.rewrite(store.parts(load_id, "files"), partial(_with_counts, counts=counts))


def _with_counts(files: pa.Table, counts: Counter[tuple[str, str]]) -> pa.Table | None:
    rows = files.to_pylist()
    for row in rows:
        calls, events = (counts[name, row["file_id"]] for name in _COUNTED)
        row["ignored_records"] += row["call_records"] + row["event_records"] - calls - events
        row.update(
            call_records=calls, event_records=events, borrowed_times=counts["borrowed", row["file_id"]]
        )
    return pa.Table.from_pylist(rows, FILES) if rows != files.to_pylist() else None


def drop_orphans(store: Store, resources: Resources) -> None:
    """Delete what was derived from a text that no record has any more."""
    mend_derived(store)
    workspace = Workspace(store.root.parent)
    derived = {name: files for name in DERIVED if (files := derived_dataset(workspace, name).files)}
    if not derived:
        return
    with connect_to_parts(store, sound_parts(store), resources) as connection:
        selects = []
        for name, files in derived.items():
            connection.execute(f"create view {name} as {select_parts(connection, DERIVED[name], files)}")
            selects += [f"select {column} as text_hash from {name}" for column in _hashes(DERIVED[name])]
        connection.execute(f"create view derived_hashes as {' union all '.join(selects)}")
        orphans = connection.sql(_ORPHANS).to_arrow_table()["text_hash"].combine_chunks()

    def change(rows: pa.Table) -> pa.Table | None:
        kept = rows
        for column in _hashes(rows.schema):
            kept = kept.filter(pc.invert(pc.is_in(kept[column], orphans)))
        return kept if kept.num_rows < rows.num_rows else None

    if len(orphans):
        store.rewrite([file for files in derived.values() for file in files], change, alters_results=False)


def _hashes(schema: pa.Schema) -> list[str]:
    return [name for name in ("text_hash", "other_hash") if name in schema.names]
