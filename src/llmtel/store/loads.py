"""The loads of the store. Each is a folder that appears in one rename, so it is there whole or not at all.

store/format                      the version of this layout, as `formats` numbers them
store/state.json                  the loads set aside, the generation and the last load's number
store/loads/00000001/load.json    when and in which format it was made, and whose earlier rows it replaces
store/loads/00000001/calls/...    Parquet parts; also events, tool_runs, rejects and files
store/manifests/                  each load's files and their checksums, as `manifests` describes
store/incoming/                   the load being written
"""

import shutil
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import pyarrow as pa

from llmtel.durable import fsync, replacing
from llmtel.errors import LlmtelError, UsageError
from llmtel.store import manifests
from llmtel.store.formats import FORMAT_VERSION, migrate, write_format
from llmtel.store.parts import read_part, write_part
from llmtel.store.schema import LOADED, Dataset
from llmtel.store.state import State, damaged_state_files, read_state, state_files, write_state
from llmtel.workspace import Workspace

_T = TypeVar("_T")


class Load(msgspec.Struct, frozen=True):
    load_id: int
    loaded_at: datetime
    """UTC, with no zone attached."""
    replaces: tuple[str, ...] = ()
    """The ids of the files that it read again from their start."""
    format: int = 1
    """The format that wrote it, which `Store.commit` fills in. Loads of format 1 do not say."""
    has_manifest: bool = False
    """Whether it was committed with one, so that a lost manifest is told from one that is yet to be made."""


class Store:
    """Reading needs no lock and writes nothing. Whoever changes the store holds the workspace's lock."""

    def __init__(self, place: Workspace | Path) -> None:
        """`place` is a workspace, or the folder of a store that has been copied out of one."""
        self.root = place if isinstance(place, Path) else place.store_dir
        self.erasure_file = self.root / "erasure.json"
        self.sums = manifests.Sums()
        self._read_format()

    def loads(self) -> list[Load]:
        """Every committed load, oldest first. Those set aside are among them, as far as they can be read."""
        loads = self.readable_loads()
        for load_id in sorted(set(self.load_ids()) - {it.load_id for it in loads} - set(self.skipped)):
            self.read_small_file(load_id, "load.json", Load)  # It raises the error that names the way out.
        return loads

    def readable_loads(self) -> list[Load]:
        loads = []
        for load_id in self.load_ids():
            with suppress(LlmtelError):
                loads.append(self.read_small_file(load_id, "load.json", Load))
        return loads

    def read_small_file(self, load_id: int, name: str, kind: type[_T]) -> _T:
        """One of a load's two JSON files, from whichever of its copies is sound."""
        own = self.folder(load_id) / name
        entry = (manifests.read_manifest(own.parent) or {}).get(name)
        for path in (own, manifests.second_copy(own)) if entry else (own,):
            with suppress(FileNotFoundError, LlmtelError):
                if not entry or self.sums.of(path) == entry.checksum:
                    return read_json(path, kind)
        raise LlmtelError(f"Load {load_id} is damaged: {own} is damaged or missing. {ways_out([load_id])}")

    def load_ids(self) -> range:
        """Loads are numbered without a gap, so this includes any whose folder has been lost."""
        return range(1, self.last_load_id + 1)

    @property
    def last_load_id(self) -> int:
        return max(self.state.last_load_id, self.last_folder_id)

    @property
    def last_folder_id(self) -> int:
        return max((int(path.name) for path in (self.root / "loads").glob("[0-9]" * 8)), default=0)

    @property
    def state(self) -> State:
        return read_state(self.root)

    @property
    def skipped(self) -> tuple[int, ...]:
        return self.state.skipped

    @property
    def generation(self) -> str:
        """Changes when rows once visible are withdrawn, rewritten or come back, but not for a new load."""
        replacing_loads = [load.load_id for load in self.loads() if load.replaces]
        return f"{self.state.generation}-{max(replacing_loads, default=0)}"

    def datasets(self) -> dict[str, Dataset]:
        """Each table of `LOADED`, without the loads set aside and the rows since replaced."""
        skipped = self.skipped
        loads = [load for load in self.loads() if load.load_id not in skipped]
        where = _not_replaced(loads)
        return {
            name: Dataset(schema, tuple(p for load in loads for p in self.parts(load.load_id, name)), where)
            for name, schema in LOADED.items()
        }

    def folder(self, load_id: int) -> Path:
        return self.root / "loads" / f"{load_id:08d}"

    def parts(self, load_id: int, name: str) -> list[Path]:
        return sorted((self.folder(load_id) / name).glob("*[0-9].parquet"))

    def skip(self, load_id: int) -> None:
        """Set a load aside. Its rows stay on disk, and its files are not read again."""
        self._set_skipped(load_id, {*self.skipped, load_id})

    def restore(self, load_id: int) -> None:
        """Bring back a load that was set aside."""
        self._set_skipped(load_id, set(self.skipped) - {load_id})

    def create(self) -> None:
        """Make the store, or migrate it to the present format. Call it before writing a part."""
        # Owner only: the store holds what people wrote.
        self.root.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not (self.root / "format").exists():
            state = msgspec.structs.replace(self.state, generation=uuid.uuid4().hex)
            write_state(self.root, state)
            write_format(self.root, FORMAT_VERSION)
        migrate(self.root, self._read_format())

    @contextmanager
    def incoming(self) -> Iterator[Path]:
        """An empty folder for the next load's parts. It is deleted unless `commit` takes it."""
        folder = self.root / "incoming"
        shutil.rmtree(folder, ignore_errors=True)  # What a killed load left.
        self.create()
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def commit(self, incoming: Path, load: Load) -> None:
        load = msgspec.structs.replace(load, format=FORMAT_VERSION, has_manifest=True)
        (incoming / "load.json").write_bytes(msgspec.json.encode(load))
        for path in [*incoming.rglob("*"), incoming]:
            fsync(path)
        target = self.folder(load.load_id)
        target.parent.mkdir(exist_ok=True)
        manifests.start_manifest(target, files_in=incoming)
        incoming.rename(target)
        fsync(target.parent)
        self.change_state(last_load_id=load.load_id)

    def rewrite(
        self,
        parts: Iterable[Path],
        change: Callable[[pa.Table], pa.Table | None],
        *,
        alters_results: bool = True,
    ) -> int:
        """Replace each part by `change(rows)`, or leave it where that is None. Returns how many changed.

        Parts are replaced one at a time, so `change` must be safe to apply again after a kill. The
        generation changes first, unless `alters_results` is false, as when only texts are dropped.
        A damaged part is left alone, since a new checksum would hide the damage.
        """
        changed = 0
        for part in parts:
            folder = self._listed_folder(part)
            if (folder and not self._is_sound(folder, part)) or (rows := change(read_part(part))) is None:
                continue
            if not changed:
                self.create()
            if alters_results and not changed:
                self.renew_generation()
            changed += 1
            if rows.num_rows:
                with replacing(part) as scratch:
                    write_part(rows, scratch)
                    if folder:
                        manifests.update_manifest(folder, {part: manifests.describe(scratch)})
            else:
                if folder:
                    manifests.update_manifest(folder, {part: manifests.Entry()})
                part.unlink()
                fsync(part.parent)
        return changed

    def empty(self, load_id: int) -> None:
        """Delete a load's parts, sound or not. It keeps its number and its positions in the files."""
        folder = self.folder(load_id)
        listed = manifests.read_manifest(folder)
        names = [name for name, it in (listed or {}).items() if it.checksum and name.endswith(".parquet")]
        if parts := {*manifests.parts_in(folder), *(folder / name for name in names)}:
            self.renew_generation()
            manifests.update_manifest(folder, dict.fromkeys(parts, manifests.Entry()))
        for name in LOADED:
            if (folder / name).exists():
                shutil.rmtree(folder / name)
                fsync(folder)
        for own in (folder / name for name in manifests.SMALL_FILES):
            if not own.exists() and manifests.second_copy(own).exists():
                manifests.copy_file(manifests.second_copy(own), own)

    def change_state(self, **changes: Any) -> None:
        """It also writes again a copy of the state that is damaged or missing."""
        self.create()
        state = msgspec.structs.replace(self.state, **changes)
        is_whole = state_files(self.root)[1].exists() and not damaged_state_files(self.root)
        if state != self.state or not is_whole:
            write_state(self.root, state)

    def renew_generation(self) -> None:
        self.change_state(generation=uuid.uuid4().hex)

    def unsettle(self, load_id: int) -> None:
        """Note that forgetting and expiry must go over this load again before a build may read it."""
        self.change_state(unsettled=tuple(sorted({*self.state.unsettled, load_id})))

    def require_load(self, load_id: int) -> None:
        if load_id not in self.load_ids():
            known = f"The last one is {self.last_load_id}." if self.last_load_id else "The store is empty."
            raise UsageError(f"There is no load {load_id}. {known}")

    def _listed_folder(self, part: Path) -> Path | None:
        """The folder whose manifest covers the part. None for a load that is not committed yet."""
        kind, name, *_ = part.relative_to(self.root).parts
        return self.root / kind / name if kind in ("loads", "derived") else None

    def _is_sound(self, folder: Path, part: Path) -> bool:
        entry = (manifests.read_manifest(folder) or {}).get(str(part.relative_to(folder)))
        if entry and self.sums.of(part) == entry.checksum:
            return True
        is_sound = self.sums.of(part) in entry.earlier if entry else manifests.count_rows(part) is not None
        # An earlier version may come from a backup, and then one rewrite does not make up for all that it missed.
        if folder.parent.name == "loads" and (entry or not is_sound):
            self.unsettle(int(folder.name))
        return is_sound

    def _set_skipped(self, load_id: int, skipped: set[int]) -> None:
        self.require_load(load_id)
        if skipped != set(self.skipped):
            self.change_state(generation=uuid.uuid4().hex, skipped=tuple(sorted(skipped)))

    def _read_format(self) -> int:
        stamp = self.root / "format"
        version = read_json(stamp, int) if stamp.exists() else FORMAT_VERSION
        if version > FORMAT_VERSION:
            raise LlmtelError(
                f"The store in {self.root} has format {version}, and this llmtel reads up to "
                f"{FORMAT_VERSION}. Upgrade llmtel. The store has not been touched."
            )
        return version


def ways_out(load_ids: Sequence[int]) -> str:
    """What to do about damaged loads."""
    skips = " ".join(f"--skip-load {number}" for number in load_ids)
    return (
        "Copy the files back from a backup, or read the logs again with "
        f"`llmtel reload {' '.join(map(str, load_ids))}`, or go on without "
        f"{'that load' if len(load_ids) == 1 else 'those loads'} with `llmtel run {skips}`."
    )


def read_json(path: Path, kind: type[_T]) -> _T:
    """One of the store's own small files."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, FileNotFoundError):
        raise LlmtelError(f"{path} is damaged or missing. Restore the store from a backup.") from None


def write_json(path: Path, record: object) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(msgspec.json.encode(record))


def _not_replaced(loads: list[Load]) -> str:
    last_reading = {file_id: load.load_id for load in loads for file_id in load.replaces}
    by_load = defaultdict(list)
    for file_id, load_id in last_reading.items():
        by_load[load_id].append(f"'{file_id}'")
    clauses = [f"(load_id >= {n} or file_id not in ({', '.join(ids)}))" for n, ids in by_load.items()]
    return " and ".join(clauses) or "true"
