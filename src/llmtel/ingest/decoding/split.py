"""A piece of a file that can be read on its own, in any process or on any machine."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import xxhash

from llmtel.ingest.records.source_options import SourceOptions

# A split is cut at whichever of these comes first, which bounds the memory that a worker needs.
SPLIT_BYTES = 24 * 2**20
SPLIT_RECORDS = 100_000
MAX_RECORD_BYTES = 100 * 2**20
TOO_LARGE = f"The record is larger than {MAX_RECORD_BYTES // 2**20} MB."


class FileChanged(Exception):
    """The file no longer holds what was cut from it."""


@dataclass(frozen=True)
class ByteRange:
    """Where a split's bytes, and those before them, stand in a plain file."""

    path: Path
    offset: int
    sizes: tuple[int, int] = (0, 0)
    digests: tuple[int, ...] = ()


@dataclass(frozen=True)
class Split:
    data: bytes
    """JSON Lines, whatever the file's own form."""
    lines: Sequence[int]
    """The line in the file on which each of those starts."""
    file_id: str = ""
    source_file: str = ""
    options: SourceOptions = field(default_factory=SourceOptions)
    file_time: int = 0
    """Microseconds since 1970, for records that have no neighbour with a time."""
    before: bytes = b""
    """The lines just before, for a stream or a trace that began there. They give no rows."""
    rejects: tuple[tuple[int, str], ...] = ()
    """The line and reason of what could not even be cut into a record."""
    decimal: str | None = None
    """The decimal mark that a table seems to use."""
    byte_range: ByteRange | None = None


def without_bytes(split: Split) -> Split:
    """The split without its bytes, if a worker can read them itself. That is quicker than sending them."""
    if split.byte_range is None:
        return split
    sizes = len(split.before), len(split.data)
    byte_range = replace(split.byte_range, sizes=sizes, digests=_digests(split.before, split.data))
    return replace(split, data=b"", before=b"", byte_range=byte_range)


def with_bytes(split: Split) -> Split:
    """The split with its bytes. Raises `MovedOn` unless they are the very ones that `light` left out."""
    byte_range = split.byte_range
    if byte_range is None or not byte_range.digests:
        return split
    try:
        with byte_range.path.open("rb") as file:
            file.seek(byte_range.offset)
            before, data = map(file.read, byte_range.sizes)
    except OSError:
        raise FileChanged from None
    if _digests(before, data) != byte_range.digests:
        raise FileChanged
    return replace(split, data=data, before=before)


def _digests(*pieces: bytes) -> tuple[int, ...]:
    return tuple(map(xxhash.xxh3_128_intdigest, pieces))
