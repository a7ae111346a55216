"""How far each file has been read. Files are identified by their contents, so they may grow or be renamed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path

import msgspec
import xxhash

from llmtel.errors import LlmtelError
from llmtel.ingest.records.source_options import SourceOptions
from llmtel.store.loads import Store

HEAD_BYTES = 2**20
"""How much of a file's start is read to tell its format, and to find its position."""
_FILE = "positions.json"
_PLAIN = SourceOptions().fingerprint
_HEAD_LENGTHS = [2**power for power in range(12, -1, -1)]


class Position(msgspec.Struct, omit_defaults=True):
    file_id: str
    name: str
    reader_version: int
    options_fingerprint: str = msgspec.field(name="reading")
    """The fingerprint of the source's options. Existing stores hold it under the name "reading"."""
    signature: str = ""
    """The file's signature when it was read to its end, or empty if it must be opened again."""
    offset: int = 0
    """How many bytes were read, counted as uncompressed UTF-8 so that it survives compressing the file."""
    digest: str = ""
    """The hash of the contents up to `offset`."""
    head: str = ""
    is_in_row: bool = False
    """Whether the last CSV row had no line break, in which case its last cell may have been incomplete."""
    rejected_at: int = -1
    """Where the unreadable rest of the file was rejected, so that a later run does not reject it again."""
    has_logs: bool = False
    source: str | None = None
    """The `path` of the source whose options it was read with."""
    options: SourceOptions | None = None
    """Those options, for when the source is gone. None if it had none, and in positions of store format 1."""
    is_moved: bool = False
    """Whether it has been moved out of that source."""
    columns: tuple[str, ...] = ()
    """A table's columns at `offset`, if a later header has changed them."""
    date_order: str | None = None
    """What the dates so far show of the order of day and month."""

    @property
    def is_plain(self) -> bool:
        return self.options_fingerprint == _PLAIN

    @property
    def read_with(self) -> tuple[int, str]:
        """The reader version and the options. If either changes, the file is read again."""
        return self.reader_version, self.options_fingerprint


def head_key(head: bytes, offset: int) -> str:
    return next(_head_keys(head[:offset]), "")


def _head_keys(head: bytes) -> Iterator[str]:
    """Hash the file's first 4096, 2048, ... bytes, so that one hash matches even if it has since grown."""
    return (xxhash.xxh3_64_hexdigest(head[:length]) for length in _HEAD_LENGTHS if length <= len(head))


class Positions:
    """The latest position of every file that the store has read."""

    def __init__(self, store: Store, reloading: Collection[int] = ()) -> None:
        self.by_id: dict[str, Position] = {}
        self.set_aside: dict[str, int] = {}
        """Maps the id of each file with rows in a load that is set aside to that load's id."""
        self.to_read_again: set[str] = set()
        """The ids of the files to read from their start, for the damaged loads in `reloading`."""
        skipped = store.skipped
        for load_id in store.load_ids():
            try:
                positions = positions_of(store, load_id)
            except LlmtelError:
                if load_id not in skipped and load_id not in reloading:
                    raise
                continue
            for position in positions:
                self.by_id.pop(position.file_id, None)
                self.by_id[position.file_id] = position
                if load_id in skipped and load_id not in reloading:
                    self.set_aside[position.file_id] = load_id
        self.by_name = {position.name: position for position in self.by_id.values()}
        self._by_head: dict[str, dict[int, dict[str, list[Position]]]] = defaultdict(dict)
        """The positions by their `head`, then by `offset` in rising order, then by `digest`."""
        for position in sorted(self.by_id.values(), key=lambda position: position.offset):
            by_digest = self._by_head[position.head].setdefault(position.offset, {})
            by_digest.setdefault(position.digest, []).append(position)

    def starting_like(self, head: bytes) -> Iterator[Position]:
        """Yield the positions that may lie in a file whose first `HEAD_BYTES` are `head`.

        Thousands of small files can begin alike, as with a system prompt. So a position within `head` is
        looked up by its digest, and only those beyond it are left for the caller to compare.
        """
        for key in _head_keys(head):
            digest, hashed = xxhash.xxh3_128(), 0
            for offset, by_digest in self._by_head.get(key, {}).items():
                if offset <= len(head):
                    digest.update(head[hashed:offset])
                    hashed = offset
                    yield from by_digest.get(digest.hexdigest(), ())
                elif len(head) < HEAD_BYTES:
                    break  # The file ends here.
                else:
                    yield from chain.from_iterable(by_digest.values())


def positions_of(store: Store, load_id: int) -> list[Position]:
    return store.read_small_file(load_id, _FILE, list[Position])


def write_positions(incoming: Path, positions: Iterable[Position]) -> None:
    (incoming / _FILE).write_bytes(msgspec.json.encode(list(positions)))
