"""Goes through the files, and gives the splits that the store has not seen.

One process reads each file from start to end through a single handle, and workers get the bytes. So a file
that is rotated, deleted or cut short in mid-run cannot give two workers two different views of itself.
"""

import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import msgspec

from llmtel.ingest.decoding.cursor import Cursor, Cut, Stop
from llmtel.ingest.decoding.formats import NoLogs, is_table, splits
from llmtel.ingest.decoding.split import Split
from llmtel.ingest.files import log_files
from llmtel.ingest.files.log_files import LogFile, local_file
from llmtel.ingest.files.positions import Position, Positions, head_key
from llmtel.ingest.records.source_options import READER_VERSION, Reading
from llmtel.progress import Progress

_SETTLED_SECONDS = 24 * 3600
"""A file unchanged for this long is no longer growing, and half a record at its end is rejected."""


@dataclass
class Visit:
    """What happened to one file."""

    file: LogFile
    position: Position | None = None
    """None if the file could not be opened."""
    is_read_again: bool = False
    problem: str | None = None
    is_growing: bool = False
    last_line: int = 0
    no_logs_reason: str | None = None


@dataclass
class Feed:
    root: Path
    positions: Positions
    progress: Progress
    visits: list[Visit] = field(default_factory=list)
    unchanged: list[Visit] = field(default_factory=list)
    held_back: Counter[int] = field(default_factory=Counter)
    """Files that would be read again but for a load that is set aside, by that load."""
    _claimed: set[str] = field(default_factory=set)

    def plan(self, files: list[LogFile]) -> None:
        for file in [*files, *self._given_earlier({file.name for file in files})]:
            known = self.positions.by_name.get(file.name)
            if known and known.signature == file.signature:
                self._claimed.add(known.file_id)
                if not self._must_read_again(known, file):
                    self.unchanged.append(Visit(file, known))
                    continue
            self.visits.append(Visit(file))
        # A file keeps its own position, if it can, before a copy of it may take that for a rename.
        self.visits.sort(key=lambda visit: visit.file.name not in self.positions.by_name)

    def splits(self) -> Iterator[Split]:
        done, total = 0, sum(visit.file.size for visit in self.visits)
        for visit in self.visits:
            file = visit.file
            try:
                with log_files.reaching(file.name) if file.is_remote else nullcontext(), file.open() as raw:
                    for split in self._read(visit, raw):
                        yield split
                        self.progress(done + min(raw.tell(), file.size), total)
            except OSError as error:
                is_gone = isinstance(error, FileNotFoundError)
                why = "it was gone when its turn came" if is_gone else error.strerror or type(error).__name__
                visit.problem = f"{file.name} could not be read: {why}."
            done += file.size

    def _read(self, visit: Visit, raw: BinaryIO) -> Iterator[Split]:
        file = visit.file
        cursor, position = self._resume(visit, raw)
        visit.position = position
        self._claimed.add(position.file_id)
        start = cursor.offset
        try:
            for split in splits(cursor, file, position.file_id):
                _advance(position, cursor)
                yield split
        except Stop as stop:
            line = cursor.line + cursor.buffer.count(b"\n", 0, _blank_length(cursor.buffer))
            if isinstance(stop, NoLogs):
                visit.no_logs_reason = str(stop)
            elif isinstance(stop, Cut) and time.time() - file.modified < _SETTLED_SECONDS:
                visit.is_growing, visit.last_line = True, line
            elif position.rejected_at != cursor.offset:
                position.rejected_at = cursor.offset
                visit.problem = f"{file.name} could not be read from line {line} on. {stop}"
                yield Split(b"", (), position.file_id, file.name, rejects=((line, str(stop)),))
        _advance(position, cursor)
        if cursor.offset > start:
            position.is_in_row = not cursor.before.endswith(b"\n") and is_table(cursor, file)
        position.signature = "" if visit.is_growing else file.signature

    def _resume(self, visit: Visit, raw: BinaryIO) -> tuple[Cursor, Position]:
        """A cursor on the first record to read, and the position that goes with it."""
        file = visit.file
        cursor = Cursor(raw, file.size, file.reading.encoding)
        known = self.positions.by_name.get(file.name)
        if not known or known.signature != file.signature:
            known = self._recognise(cursor, known)
            if known:
                has_row_grown = known.is_in_row and _has_row_grown(cursor, known)
                if not has_row_grown and not self._must_read_again(known, file):
                    if cursor.offset != known.offset:
                        cursor = Cursor(raw, file.size, file.reading.encoding)
                        cursor.move_to(known.offset)
                    return cursor, msgspec.structs.replace(known, name=file.name, signature="")
        if cursor.offset:
            cursor = Cursor(raw, file.size, file.reading.encoding)
        visit.is_read_again = known is not None
        file_id = known.file_id if known else uuid.uuid4().hex[:16]
        return cursor, Position(file_id, file.name, READER_VERSION, file.reading.fingerprint)

    def _recognise(self, cursor: Cursor, own: Position | None) -> Position | None:
        """The furthest position whose contents this file starts with."""
        if own and own.file_id in self._claimed:
            own = None
        alike = self.positions.starting_like(cursor.head)
        candidates = [p for p in alike if p is own or (p.file_id not in self._claimed and self._has_moved(p))]
        found = own if own and not own.offset else None
        for position in sorted(candidates, key=lambda position: (position.offset, position is own)):
            if cursor.move_to(position.offset) and cursor.digest == position.digest:
                found = position
        return found

    def _must_read_again(self, known: Position, file: LogFile) -> bool:
        if known.manner == (READER_VERSION, file.reading.fingerprint):
            return False
        if known.file_id in self.positions.set_aside:
            self.held_back[self.positions.set_aside[known.file_id]] += 1
            return False
        return True

    def _has_moved(self, position: Position) -> bool:
        file = self._local(position.name)
        return file is None or file.signature != position.signature

    def _given_earlier(self, names: set[str]) -> Iterator[LogFile]:
        """Files once named on the command line, which an older version read."""
        plain = Reading().fingerprint
        for name, known in self.positions.by_name.items():
            is_due = name not in names and known.reader_version != READER_VERSION and known.reading == plain
            if is_due and (file := self._local(name)) and file.signature == known.signature:
                yield file

    def _local(self, name: str) -> LogFile | None:
        try:
            return local_file(self.root / name, self.root, (self.root / name).stat())
        except OSError:
            return None


def _advance(position: Position, cursor: Cursor) -> None:
    position.offset, position.digest = cursor.offset, cursor.digest
    position.head = head_key(cursor.head, cursor.offset)


def _blank_length(data: bytes) -> int:
    return len(data[:1000]) - len(data[:1000].lstrip(b" \t\r\n,[]"))


def _has_row_grown(cursor: Cursor, known: Position) -> bool:
    """Where the cursor has gone past the row, reading the file again is the safe answer."""
    cursor.fill(1)
    return cursor.offset != known.offset or cursor.buffer[:1] not in (b"", b"\r", b"\n")
