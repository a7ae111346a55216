"""Finds what is damaged or missing in the store. Nothing here writes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from llmtel.errors import LlmtelError
from llmtel.store.loads import Load, Store, read_json, ways_out
from llmtel.store.manifests import (
    SMALL_FILES,
    Entry,
    Manifest,
    count_rows,
    manifest_file,
    parts_in,
    read_manifest,
    second_copy,
)
from llmtel.store.parts import read_part

_NAMED_FILES = 3
_COUNTS = {"calls": "call_records", "events": "event_records"}


@dataclass(frozen=True)
class Damage:
    path: Path
    problem: str
    """The rest of a sentence that starts with the path."""
    is_mendable: bool = False
    """Whether a run puts it right by itself."""

    def __str__(self) -> str:
        return f"{self.path} {self.problem}"


@dataclass
class Inspection:
    """Of one load or derived table."""

    folder: Path
    manifest: Manifest | None
    damage: list[Damage] = field(default_factory=list)
    outdated: list[Path] = field(default_factory=list)
    """Sound parts from before a rewrite, which a kill has left or a backup has brought back."""

    @property
    def losses(self) -> list[Damage]:
        return [it for it in self.damage if not it.is_mendable]


def inspect(store: Store, folder: Path) -> Inspection:
    """`store.sums` decides which files are read. A folder without a manifest is read through."""
    found = _inspect(store, folder)
    # A reader holds no lock, so a writer may have changed the folder since the manifest was read.
    while found.damage and read_manifest(folder) != found.manifest:
        found = _inspect(store, folder)
    return found


def describe_losses(losses: Sequence[Damage]) -> str:
    more = [f"and {len(losses) - _NAMED_FILES:,} more"] if len(losses) > _NAMED_FILES else []
    return "; ".join([*map(str, losses[:_NAMED_FILES]), *more])


def explain_losses(losses: dict[int, list[Damage]]) -> str:
    """Names the files, their loads and the ways out."""
    loads = [f"Load {number} is damaged: {describe_losses(some)}." for number, some in losses.items()]
    more = ["`llmtel verify` lists the other damaged loads."] if len(loads) > _NAMED_FILES else []
    return " ".join([*loads[:_NAMED_FILES], *more, ways_out(list(losses))])


def _inspect(store: Store, folder: Path) -> Inspection:
    found = Inspection(folder, read_manifest(folder))
    is_load = folder.parent.name == "loads"
    if found.manifest is not None:
        _compare(store, found, found.manifest, is_load)
    elif not is_load:
        found.damage += _read_through(folder, Counter())
    elif folder.exists():
        found.damage += _check_unlisted_load(store, folder)
    if is_load and not folder.exists() and (found.losses or found.manifest is None):
        found.damage = [Damage(folder, "is missing")]
    if found.manifest is None and manifest_file(folder).exists():
        found.damage.append(Damage(manifest_file(folder), "is damaged", is_mendable=True))
    if not is_load:
        found.damage = [Damage(it.path, it.problem, is_mendable=True) for it in found.damage]
    return found


def _compare(store: Store, found: Inspection, manifest: Manifest, is_load: bool) -> None:
    for name, entry in manifest.items():
        path = found.folder / name
        if name in SMALL_FILES:
            problems = {it: _problem(store, it, entry) for it in (path, second_copy(path))}
            has_copy = not all(problems.values())
            found.damage += [Damage(it, problem, has_copy) for it, problem in problems.items() if problem]
        elif problem := _problem(store, path, entry):
            if path.exists() and store.sums.of(path) in entry.earlier:
                found.outdated.append(path)
            else:
                found.damage.append(Damage(path, problem))
    for path in parts_in(found.folder):
        if str(path.relative_to(found.folder)) in manifest:
            continue
        if is_load:
            found.damage.append(Damage(path, "does not belong to the load, and must be moved away"))
        elif count_rows(path) is None:  # A derived file is listed only once it is in place.
            found.damage.append(Damage(path, "cannot be read"))


def _problem(store: Store, path: Path, entry: Entry) -> str | None:
    try:
        if entry.checksum is None:
            return "was deleted, and has come back changed" if path.exists() else None
        if (size := path.stat().st_size) != entry.size:
            return f"has {size:,} bytes instead of {entry.size:,}"
        return None if store.sums.of(path) == entry.checksum else "does not match its checksum"
    except (FileNotFoundError, NotADirectoryError):
        return "is missing"


def _read_through(folder: Path, rows: Counter[str]) -> Iterator[Damage]:
    for part in parts_in(folder):
        if (count := count_rows(part)) is None:
            yield Damage(part, "cannot be read")
        rows[part.parent.name] += count or 0


def _check_unlisted_load(store: Store, folder: Path) -> list[Damage]:
    """Without a manifest, the load's own counts of its files' records show whether a part is missing."""
    rows: Counter[str] = Counter()
    damage = list(_read_through(folder, rows))
    # While a deletion is unfinished, the counts lag behind the parts.
    if not damage and not store.erasure_file.exists():
        files = [read_part(part) for part in store.parts(int(folder.name), "files")]
        for name, column in _COUNTS.items():
            expected = sum(count or 0 for table in files for count in table[column].to_pylist())
            if rows[name] != expected:
                problem = f"holds {rows[name]:,} records, but {folder / 'files'} counts {expected:,}"
                damage.append(Damage(folder / name, problem))
    for name, kind in zip(SMALL_FILES, (Load, list[msgspec.Raw]), strict=True):
        try:
            content: object = read_json(folder / name, kind)
        except LlmtelError:
            damage.append(Damage(folder / name, "is damaged or missing"))
            continue
        if isinstance(content, Load) and content.has_manifest and not manifest_file(folder).exists():
            damage.append(Damage(manifest_file(folder), "is missing", is_mendable=True))
    return damage
