"""Reads and writes one Parquet part of a load."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from llmtel.store.schema import LOADED

_TEXTS = ("prompt_text", "response_text", "text")
# These columns hardly ever repeat a value, so a dictionary would only cost time.
_ENCODINGS = {
    **dict.fromkeys(("source_line", "started_at", "occurred_at"), "DELTA_BINARY_PACKED"),
    **dict.fromkeys(("content_hash", "response_id", "request_id", "event_id"), "DELTA_LENGTH_BYTE_ARRAY"),
    **dict.fromkeys(_TEXTS, "DELTA_LENGTH_BYTE_ARRAY"),
    **dict.fromkeys(("prompt_hash", "response_hash", "text_hash"), "PLAIN"),
}


def read_part(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    """A part's rows, with NULL in each column that its table has gained since the part was written."""
    with pq.ParquetFile(path) as file:
        rows = file.read(columns)
    for field in LOADED.get(path.parent.name, ()):
        if field.name not in rows.column_names and (columns is None or field.name in columns):
            rows = rows.append_column(field, pa.nulls(rows.num_rows, field.type))
    return rows


def write_part(rows: pa.Table, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    pq.write_table(
        rows,
        path,
        compression="zstd",
        # Ids have no repeats for a higher level to find, so level 1 makes them smaller, and is quicker.
        compression_level={name: 3 if name in _TEXTS else 1 for name in rows.column_names},
        data_page_size=8 * 2**20,  # Each page is compressed alone, and texts shrink more in large ones.
        use_dictionary=[name for name in rows.column_names if name not in _ENCODINGS],
        column_encoding={name: _ENCODINGS[name] for name in rows.column_names if name in _ENCODINGS},
        # Statistics of a text column would copy two of its values into the file's footer.
        write_statistics=[field.name for field in rows.schema if pa.types.is_primitive(field.type)],
    )
