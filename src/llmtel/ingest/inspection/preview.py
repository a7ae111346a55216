"""Reads a file as a load would, and writes nothing."""

import io
import itertools
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from llmtel.ingest.decoding.cursor import Cursor, Stop
from llmtel.ingest.decoding.formats import NoLogs, splits
from llmtel.ingest.decoding.split import Split
from llmtel.ingest.files import log_files
from llmtel.ingest.files.log_files import LogFile
from llmtel.ingest.load.summary import FileSummary
from llmtel.ingest.records.coercion import parse_json
from llmtel.ingest.records.schema import Record, Unreadable
from llmtel.ingest.rows.reader import read_split
from llmtel.ingest.rows.row_types import cleaned, to_table
from llmtel.store.schema import LOADED

_SAMPLES = 200


@dataclass(frozen=True)
class Preview:
    """One split. Summaries add up with `+`. A file in no known form gives one reject, which says why."""

    calls: pa.Table
    events: pa.Table
    rejects: pa.Table
    summary: FileSummary
    samples: tuple[Record, ...]
    """Its first records, as they were logged."""


def preview(file: LogFile) -> Iterator[Preview]:
    with log_files.reaching(file.name) if file.is_remote else nullcontext(), file.open() as raw:
        cursor = Cursor(raw, file.size, file.reading.encoding)
        try:
            for split in splits(cursor, file, file.name):
                yield _preview(split)
        except Stop as stop:
            line = 1 if isinstance(stop, NoLogs) else cursor.line
            yield _preview(Split(b"", (), file.name, file.name, rejects=((line, str(stop)),)))


def _preview(split: Split) -> Preview:
    batches = list(read_split(split))
    samples: list[Any] = []
    for data in itertools.islice(io.BytesIO(split.data), _SAMPLES):
        with suppress(Unreadable):
            value = parse_json(data)
            samples += value if isinstance(value, list) else [value]

    def table(name: str) -> pa.Table:
        tables = [
            to_table(getattr(rows, name), LOADED[name], 0, split.file_id, split.source_file)
            for rows in batches
        ]
        return cleaned(pa.concat_tables(tables))

    return Preview(
        table("calls"),
        table("events"),
        table("rejects"),
        sum((FileSummary.of(split.source_file, rows) for rows in batches), FileSummary(split.source_file)),
        tuple(sample for sample in samples[:_SAMPLES] if isinstance(sample, dict)),
    )
