"""The last good build: the published warehouse, as long as it is byte for byte what a run published.

DuckDB notices a damaged block only when a query happens to read it, so the whole file has a digest.
"""

import hashlib
import shutil
from pathlib import Path

import xxhash

from llmtel.durable import fsync, replacing
from llmtel.warehouse.draft import Draft

_ROOM_FOR_LOGS = 2**30


def keep_as_last_good(draft: Draft, file: Path) -> None:
    """`file` is about to become the warehouse."""
    with replacing(draft.last_good_digest_file) as scratch:
        scratch.write_bytes(_digest(file))


def copy_ahead(draft: Draft) -> None:
    """Do the slow part of `copy_last_good` while logs are read, unless that could leave them no room on the disk."""
    warehouse = draft.workspace.warehouse_file
    room = shutil.disk_usage(draft.workspace.root).free - _ROOM_FOR_LOGS
    if _has_last_good(draft) and room > 2 * warehouse.stat().st_size:
        draft.clear()
        shutil.copyfile(warehouse, draft.file)
        fsync(draft.file)  # Otherwise DuckDB's first commit would wait for it.


def copy_last_good(draft: Draft) -> bool:
    """Make it the only file of the draft. Returns False, and leaves none, if there is no last good build."""
    # Beside any other file, such as a killed run's write-ahead log, even a true copy could not be trusted.
    if list(draft.folder.glob("*")) == [draft.file] and _is_last_good(draft):
        return True
    draft.clear()
    if _has_last_good(draft):
        shutil.copyfile(draft.workspace.warehouse_file, draft.file)
        if not _is_last_good(draft):
            draft.file.unlink()
    return draft.file.exists()


def abandon_last_good(draft: Draft) -> None:
    """The next build starts from nothing. The published warehouse stays until then, and its private copies go."""
    draft.last_good_digest_file.unlink(missing_ok=True)
    for folder in (draft.spark_folder, draft.sandbox_folder, draft.expiry_folder):
        if folder.exists():
            shutil.rmtree(folder)


def _has_last_good(draft: Draft) -> bool:
    return draft.last_good_digest_file.exists() and draft.workspace.warehouse_file.exists()


def _is_last_good(draft: Draft) -> bool:
    return _has_last_good(draft) and _digest(draft.file) == draft.last_good_digest_file.read_bytes()


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).digest()
