"""Gathers chunks that were logged one to a line into their streams, which may be interleaved."""

from dataclasses import dataclass, field
from typing import Any

from llmtel.ingest.records.schema import Chunk, Record
from llmtel.ingest.rows.streams import TERMINAL_EVENTS


def is_chunk(record: Record) -> bool:
    kind = record.get("type")
    if isinstance(kind, str) and kind.startswith("response."):
        return True
    kind = record.get("object")
    if kind == "text_completion":  # A legacy chunk differs from a whole body only in having no usage.
        return not record.get("usage")
    return kind == "chat.completion.chunk" or (kind == "" and "choices" in record)


@dataclass
class Stream:
    line: int | None = None
    """That of its first chunk in this split; None while all of them came before the split."""
    first: Any = None
    """The first record with an id, which holds whatever the logger added to each chunk."""
    chunks: list[Chunk] = field(default_factory=list)
    is_done: bool = False
    is_ended: bool = False

    @property
    def has_begun(self) -> bool:
        """Azure's blank first chunk alone is no call yet. The split that has the rest reads it again."""
        return self.first is not None or any(c.choices or c.error or c.type for c in self.chunks)


class LooseStreams:
    def __init__(self) -> None:
        self.streams: list[Stream] = []
        self._by_id: dict[str, Stream] = {}
        self._current: Stream | None = None

    def add(self, line: int | None, record: Record, chunk: Chunk) -> None:
        stream_id = chunk.response.id if chunk.response else None if chunk.type else chunk.id
        stream = self._by_id.get(stream_id) if stream_id else self._current
        if stream is None and self._current and self._current.first is None and not self._current.is_ended:
            stream = self._current  # Azure's blank first chunk opened it.
        opens = bool(
            chunk.prompt_filter_results or chunk.prompt_annotations or chunk.type == "response.created"
        )
        if stream is None or (not stream_id and (opens or stream.is_done)):
            self.streams.append(stream := Stream())
        if stream_id and stream.first is None:
            stream.first = record
            self._by_id[stream_id] = stream
        stream.chunks.append(chunk)
        stream.line = stream.line or line
        has_finished = any(choice.finish_reason for choice in chunk.choices or ())
        stream.is_ended |= has_finished or chunk.type in TERMINAL_EVENTS or bool(chunk.error)
        self._current = stream

    def takes_error(self, record: Record) -> bool:
        """Whether a bare error on the next line belongs to the stream, and is no call of its own."""
        if self._current is None:
            return False
        return record.get("type") == "error" or (record.keys() == {"error"} and not self._current.is_ended)

    def end(self, line: int | None) -> None:
        """`data: [DONE]`."""
        if stream := self._current:
            stream.is_done = stream.is_ended = True
            stream.line = stream.line or (None if any(_is_last(c) for c in stream.chunks) else line)
            self._current = None


def _is_last(chunk: Chunk) -> bool:
    return chunk.type in TERMINAL_EVENTS or any(choice.finish_reason for choice in chunk.choices or ())
