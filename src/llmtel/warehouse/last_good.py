"""The last good build: the published warehouse, as long as it is byte for byte what a run published.

DuckDB notices a damaged block only when a query happens to read it, so the whole file has a digest.
"""

import hashlib
import shutil
from pathlib import Path

import xxhash

from llmtel.durable import replacing
from llmtel.warehouse.draft import Draft


def keep_as_last_good(draft: Draft, file: Path) -> None:
    """`file` is about to become the warehouse."""
    with replacing(draft.last_good_digest_file) as scratch:
        scratch.write_bytes(_digest(file))


def copy_last_good(draft: Draft) -> bool:
    """Make it the draft's file. Returns False, and leaves no file, if there is no last good build."""
    if not (draft.last_good_digest_file.exists() and draft.workspace.warehouse_file.exists()):
        return False
    shutil.copyfile(draft.workspace.warehouse_file, draft.file)
    if _digest(draft.file) != draft.last_good_digest_file.read_bytes():
        draft.file.unlink()
    return draft.file.exists()


def abandon_last_good(draft: Draft) -> None:
    """The next build starts from nothing. The published warehouse stays until then, and its private copies go."""
    draft.last_good_digest_file.unlink(missing_ok=True)
    for folder in (draft.spark_folder, draft.sandbox_folder, draft.expiry_folder):
        if folder.exists():
            shutil.rmtree(folder)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).digest()  # type: ignore[arg-type]
