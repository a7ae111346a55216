"""What was worked out from texts, keyed by their hashes. It outlives the texts, and a full refresh."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from llmtel.durable import replacing
from llmtel.store.manifests import describe, parts_in, read_manifest, start_manifest, update_manifest
from llmtel.store.schema import Dataset
from llmtel.workspace import Workspace

# Each table has `text_hash`; one about two texts also has `other_hash`.
DERIVED = {
    "edit_distances": pa.schema(
        [
            ("text_hash", pa.int64()),
            ("other_hash", pa.int64()),
            ("distance", pa.int32()),
            ("is_exact", pa.bool_()),
        ]
    ),
    "pattern_matches": pa.schema([("text_hash", pa.int64()), ("pattern", pa.string())]),
    "toxicity": pa.schema(
        [
            ("text_hash", pa.int64()),
            ("scorer", pa.string()),
            ("scorer_version", pa.string()),
            ("score", pa.float64()),
            ("category", pa.string()),
            ("piece", pa.int32()),
        ]
    ),
    "text_measures": pa.schema(
        [
            ("text_hash", pa.int64()),
            ("other_hash", pa.int64()),
            ("method", pa.string()),
            ("measure", pa.string()),
            ("value", pa.float64()),
        ]
    ),
}


def derived_folder(store_dir: Path, name: str) -> Path:
    return store_dir / "derived" / name


def derived_dataset(workspace: Workspace, name: str) -> Dataset:
    return Dataset(DERIVED[name], tuple(parts_in(derived_folder(workspace.store_dir, name))))


def append_derived(workspace: Workspace, name: str, rows: pa.Table) -> None:
    """Commit rows atomically. The caller holds the workspace's lock, and appends no key twice."""
    if rows.num_rows == 0:
        return
    schema = DERIVED[name]
    with _next_file(workspace, name) as scratch:
        texts = [field.name for field in schema if field.type == pa.string()]
        pq.write_table(
            rows.select(schema.names).cast(schema), scratch, compression="zstd", use_dictionary=texts
        )


def adopt_derived(workspace: Workspace, name: str, file: Path) -> int:
    """As `append_derived`, for rows that are in a Parquet file already. Returns how many there are."""
    if rows := pq.read_metadata(file).num_rows:
        with _next_file(workspace, name) as scratch:
            shutil.move(file, scratch)
    return int(rows)


@contextmanager
def _next_file(workspace: Workspace, name: str) -> Iterator[Path]:
    """Yields a scratch path. A number is never used twice, so that a backup's file is not taken for a new one."""
    folder = derived_folder(workspace.store_dir, name)
    files, manifest = parts_in(folder), read_manifest(folder)
    number = max((int(Path(it).stem) for it in [*files, *(manifest or ())]), default=0) + 1
    with replacing(path := folder / f"{number:08d}.parquet") as scratch:
        yield scratch
    if manifest is None and not files:
        start_manifest(folder)
    else:
        update_manifest(folder, {path: describe(path)})
