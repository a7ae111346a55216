"""A piece of a file that can be read on its own, in any process or on any machine."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import xxhash

from llmtel.ingest.records.source_options import Reading


class MovedOn(Exception):
    """The file no longer holds what was cut from it."""


@dataclass(frozen=True)
class Place:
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
    reading: Reading = field(default_factory=Reading)
    file_time: int = 0
    """Microseconds since 1970, for records that have no neighbour with a time."""
    before: bytes = b""
    """The lines just before, for a stream or a trace that began there. They give no rows."""
    rejects: tuple[tuple[int, str], ...] = ()
    """The line and reason of what could not even be cut into a record."""
    decimal: str | None = None
    """The decimal mark that a table seems to use."""
    place: Place | None = None


def light(split: Split) -> Split:
    """The split without its bytes, if a worker can read them itself. That is quicker than sending them."""
    if split.place is None:
        return split
    sizes = len(split.before), len(split.data)
    place = replace(split.place, sizes=sizes, digests=_digests(split.before, split.data))
    return replace(split, data=b"", before=b"", place=place)


def loaded(split: Split) -> Split:
    """The split with its bytes. Raises `MovedOn` unless they are the very ones that `light` left out."""
    place = split.place
    if place is None or not place.digests:
        return split
    try:
        with place.path.open("rb") as file:
            file.seek(place.offset)
            before, data = map(file.read, place.sizes)
    except OSError:
        raise MovedOn from None
    if _digests(before, data) != place.digests:
        raise MovedOn
    return replace(split, data=data, before=before)


def _digests(*pieces: bytes) -> tuple[int, ...]:
    return tuple(map(xxhash.xxh3_128_intdigest, pieces))
