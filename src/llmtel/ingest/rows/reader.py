"""Reads a split: tells what each record is, and hands it to its reader."""

import io
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from xxhash import xxh3_128_hexdigest

from llmtel.ingest.decoding.split import Split
from llmtel.ingest.records.coercion import TOO_DEEP, Lenient, parse_json
from llmtel.ingest.records.schema import Call, Chunk, Event, Record, Unreadable
from llmtel.ingest.records.source_options import FIELDS, Reading, put, respelt, value_at
from llmtel.ingest.records.times import EARLIEST
from llmtel.ingest.rows import classification
from llmtel.ingest.rows.calls import read_call
from llmtel.ingest.rows.events import read_event
from llmtel.ingest.rows.loose import LooseStreams, is_chunk
from llmtel.ingest.rows.row_types import CallRow, EventRow, RejectRow
from llmtel.ingest.vendors import VENDORS
from llmtel.ingest.vendors.openai_batch import BATCH, LISTING, from_pair
from llmtel.ingest.vendors.vendor import Vendor

UNKNOWN_SHAPE = "This is neither a call nor an event. If it is one, name its fields in a [[sources]] block."

_BATCH_ROWS = 3000
_SSE_FRAMING = re.compile(rb"(event: ?[\w.]+|id: ?\S+|retry: ?\d+|:[\w -]*|(data: ?)?\[DONE\])\s*")
# Sorted keys and one spelling of each string, so that a record's hash does not depend on how it was saved.
_canonical = msgspec.json.Encoder(order="sorted").encode
# What a reader raises on a record whose parts are not of the types that its format gives them.
_MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


@dataclass
class Rows:
    calls: list[CallRow] = field(default_factory=list)
    events: list[EventRow] = field(default_factory=list)
    rejects: list[RejectRow] = field(default_factory=list)
    ignored: int = 0
    borrowed_times: int = 0
    formats: set[str] = field(default_factory=set)
    unusable: Counter[str] = field(default_factory=Counter)
    """Values left unknown, by field."""
    found_fields: set[str] = field(default_factory=set)
    """Those of the source's `fields` that some record had."""


def read_split(split: Split) -> Iterator[Rows]:
    """A few thousand rows at a time, so that their memory is reused once Arrow has taken them."""
    return _SplitReader(split).read(_BATCH_ROWS)


def read_records(records: Sequence[Any], reading: Reading | None = None) -> Rows:
    """Read records that are already in memory, as if they were the lines of a file."""
    data = msgspec.json.Encoder().encode_lines(records)
    split = Split(data, range(1, len(records) + 1), reading=reading or Reading(), file_time=EARLIEST)
    (rows,) = _SplitReader(split).read(len(records) + 1)
    return rows


class _SplitReader:
    def __init__(self, split: Split) -> None:
        self.split, self.reading = split, split.reading
        self.zone = UTC if split.reading.timezone == "UTC" else ZoneInfo(split.reading.timezone)
        self.lenient = Lenient(split.reading.decimal or split.decimal)
        self.rows = Rows(unusable=self.lenient.unusable)
        self.is_reshaped = bool(self.reading.fields or self.reading.defaults or self.reading.scales)
        self.shortcut = classification.Shortcut()
        self.expects_call = False
        self.last_timed: list[tuple[int, int]] = []
        self.loose: LooseStreams | None = None
        self.waiting: dict[Vendor, list[tuple[int, Record]]] = defaultdict(list)

    def read(self, batch_rows: int) -> Iterator[Rows]:
        for count, (line, data) in enumerate(
            zip(self.split.lines, io.BytesIO(self.split.data), strict=False), 1
        ):
            try:
                if self.expects_call and (call := self.shortcut.decode(data)):
                    self._add_call(line, call, data)
                else:
                    self._read_line(line, data)
            except (Unreadable, RecursionError, *_MISSHAPEN) as error:
                self._reject(line, error)
            if count % batch_rows == 0 and self._borrow_times(None):
                yield self.rows
                self.lenient.unusable = Counter()
                self.rows = Rows(unusable=self.lenient.unusable)
        for vendor, records in self.waiting.items():
            self._read_related(vendor, records)
        for stream in self.loose.streams if self.loose else ():
            if stream.line and not stream.has_begun:
                self.rows.ignored += 1
            elif stream.line:
                self._guarded(
                    stream.line, self._add_stream, stream.first or {}, stream.chunks, stream.is_done
                )
        for line, reason in self.split.rejects:
            self._reject(line, Unreadable(reason))
        self._borrow_times(self.split.file_time)
        yield self.rows

    def _read_line(self, line: int, data: bytes) -> None:
        self.expects_call = False
        if not data.startswith(b"{"):
            # Files that were joined end to end keep their byte order marks.
            data = data.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n\0")
            if _SSE_FRAMING.fullmatch(data):
                if data.endswith(b"[DONE]"):
                    self._streams().end(line)
                return
            if not (data := data.removeprefix(b"data:")):
                return
        value = parse_json(data)
        if not isinstance(value, list) or (value and not any(isinstance(item, dict) for item in value)):
            self._read_record(line, value, data)
        elif pair := from_pair(value):
            self._read_own(line, pair, value, value)
        else:
            for record in value:
                self._guarded(line, self._read_record, record, None)

    def _read_record(self, line: int, record: Any, data: bytes | None) -> None:
        if not isinstance(record, dict):
            raise Unreadable("This is not a JSON object.")
        is_plain = record.keys() <= FIELDS
        if is_plain and not self.is_reshaped and classification.is_event(record):
            self._add_event(line, record, record)
        elif is_chunk(record) or (self.loose and self.loose.takes_error(record)):
            self._streams().add(line, record, self.lenient.convert(record, Chunk))
        elif vendor := None if is_plain else _vendor_of(record):
            if vendor.survey:
                self.waiting[vendor].append((line, record))
            else:
                self._read_vendor(line, vendor, record, None)
        else:
            self._read_own(line, record if is_plain else respelt(record), record, data or record)

    def _read_own(self, line: int, record: Record, original: Any, content: Any) -> None:
        is_mapped, is_mostly_other = False, len(original) > 2 * len(record)
        if self.is_reshaped:
            record, is_mapped = self._mapped(record, original, self.reading.scales)
        # Settled before the defaults, which must not make a call out of a line that is none.
        is_call = is_mapped or classification.is_call(record, is_mostly_other=is_mostly_other)
        if self.reading.defaults:
            record = self._with_defaults(record)
        if classification.is_event(record):
            self._add_event(line, record, original)
        elif classification.is_other_object(record):
            self.rows.ignored += 1
        elif is_call:
            self._add_call(line, self.lenient.convert(record, Call), content)
            self.rows.formats.add("calls")
            if not self.is_reshaped and isinstance(original, dict):
                self.expects_call = self.shortcut.learn(original)
        elif classification.is_bare_error(original):
            self._add_call(line, Call(error=original), content)
            self.rows.formats.add("calls")
        else:
            raise Unreadable(UNKNOWN_SHAPE)

    def _mapped(self, record: Record, original: Any, scales: dict[str, float]) -> tuple[Record, bool]:
        """The record with its source's fields and units, and whether it had any of those fields."""
        record, is_mapped = dict(record), False
        for name, path in self.reading.fields.items():
            if (value := value_at(original, path)) is not None:
                put(record, name, value, overwrite=True)
                self.rows.found_fields.add(name)
                is_mapped = True
        for name, scale in scales.items():
            value = record.get(name)
            number = self.lenient.number(value, name) if isinstance(value, str) else value
            if isinstance(number, int | float) and not isinstance(number, bool):
                record[name] = round(number * scale, 6)
        return record, is_mapped

    def _with_defaults(self, record: Record) -> Record:
        for name, value in self.reading.defaults.items():
            put(record, name, value, overwrite=False)
        return record

    def _read_related(self, vendor: Vendor, records: list[tuple[int, Record]]) -> None:
        look_over = vendor.survey
        assert look_over
        earlier = [record for record in self._earlier_records() if _vendor_of(record) is vendor]
        try:
            survey = look_over([*earlier, *(record for _, record in records)])
        except (Unreadable, RecursionError, *_MISSHAPEN):
            # Find the records at fault, so that they take no others with them.
            records = [(n, r) for n, r in records if self._guarded(n, lambda _, r: look_over([r]), r)]
            survey = look_over([record for _, record in records])
        for line, record in records:
            self._guarded(line, self._read_vendor, vendor, record, survey)

    def _read_vendor(self, line: int, vendor: Vendor, record: Record, survey: Any) -> None:
        self.rows.formats.add(vendor.name)
        for item in list(vendor.read(record, survey)) or [None]:
            if item is None:
                self.rows.ignored += 1
            elif isinstance(item, Unreadable):
                self._reject(line, item)
            else:
                self._guarded(line, self._add_vendor_call, item, record)

    def _add_vendor_call(self, line: int, item: Record, original: Record) -> None:
        scales = {name: scale for name, scale in self.reading.scales.items() if name in self.reading.fields}
        record = self._with_defaults(self._mapped(item, original, scales)[0]) if self.is_reshaped else item
        self._add_call(line, self.lenient.convert(record, Call), item)

    def _add_stream(self, line: int, first: Record, chunks: list[Chunk], is_done: bool) -> None:
        context = {key: value for key, value in respelt(first).items() if key not in Chunk.__struct_fields__}
        if self.is_reshaped:
            context = self._with_defaults(self._mapped(context, first, self.reading.scales)[0])
        call = self.lenient.convert(context, Call)
        call.response = chunks
        if is_done:
            call.unfinished = False
        self._add_call(line, call, msgspec.json.encode([first, [_said(chunk) for chunk in chunks]]))
        self.rows.formats.add("streams")

    def _add_call(self, line: int, call: Call, content: Any) -> None:
        """`content` is the record as it was logged: its bytes where they are at hand, else its value."""
        row = read_call(call, self.lenient, self.zone, self.reading.date_order)
        if not isinstance(content, bytes):
            content = _canonical(content)
        elif not (row.response_id or row.request_id):
            content = _canonical(parse_json(content))
        # With an id, the hash only breaks ties, and is not worth parsing the record again.
        row.content_hash = xxh3_128_hexdigest(content.rstrip())
        row.source_line = line
        self.rows.calls.append(row)

    def _add_event(self, line: int, record: Record, original: Any) -> None:
        try:
            event = msgspec.convert(record, Event)
        except msgspec.ValidationError:
            event = self.lenient.convert(record, Event)
        row = read_event(event, self.reading.events, self.zone, self.reading.date_order)
        row.content_hash = xxh3_128_hexdigest(_canonical(original))
        row.source_line = line
        self.rows.events.append(row)
        self.rows.formats.add("events")

    def _guarded(self, line: int, read: Callable[..., object], *arguments: Any) -> bool:
        try:
            read(line, *arguments)
        except (Unreadable, RecursionError, *_MISSHAPEN) as error:
            self._reject(line, error)
            return False
        return True

    def _reject(self, line: int, error: Exception) -> None:
        # Another exception's message could quote the record.
        reason = f"The record is not in the form of its format ({type(error).__name__})."
        reason = TOO_DEEP if isinstance(error, RecursionError) else reason
        self.rows.rejects.append(RejectRow(line, str(error) if isinstance(error, Unreadable) else reason))

    def _streams(self) -> LooseStreams:
        if self.loose is None:
            self.loose = LooseStreams()
            for record in self._earlier_records():
                if is_chunk(record):
                    with suppress(Unreadable, RecursionError, *_MISSHAPEN):
                        self.loose.add(None, record, Lenient().convert(record, Chunk))
        return self.loose

    def _earlier_records(self) -> Iterator[Record]:
        for data in self.split.before.split(b"\n"):
            with suppress(Unreadable):
                value = parse_json(data.removeprefix(b"data:"))
                yield from (r for r in (value if isinstance(value, list) else [value]) if isinstance(r, dict))

    def _borrow_times(self, fallback: int | None) -> bool:
        """From the nearest earlier record that has a time, else the first later one. Whether all have one."""
        rows: list[CallRow | EventRow] = [*self.rows.calls, *self.rows.events]
        timed = sorted(
            self.last_timed + [(row.source_line, row.time) for row in rows if row.time is not None]
        )
        if not timed and fallback is None:
            return False
        for row in [row for row in rows if row.time is None]:
            index = max(bisect_right(timed, row.source_line, key=lambda pair: pair[0]) - 1, 0)
            row.time, row.is_time_borrowed = timed[index][1] if timed else fallback, True
            self.rows.borrowed_times += 1
        self.last_timed = timed[-1:]
        return True


def _vendor_of(record: Record) -> Vendor | None:
    for vendor in (BATCH, LISTING, *VENDORS):
        try:
            if vendor.recognises(record):
                return vendor
        except _MISSHAPEN:
            continue
    return None


def _said(chunk: Chunk) -> Any:
    """What tells one stream from another where they have no ids."""
    return [
        chunk.type,
        chunk.delta,
        chunk.error,
        chunk.usage,
        [(c.delta, c.text) for c in chunk.choices or ()],
    ]
