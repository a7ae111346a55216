"""What a reader of another product's log format must provide."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from llmtel.ingest.records.schema import Record, UnreadableRecord


@dataclass(frozen=True)
class Vendor:
    name: str
    """Shown as the file's format, such as "litellm"."""

    recognises: Callable[[Record], bool]
    """Asked of every record that is not plainly llmtel's own, so it has to be quick."""

    read: Callable[[Record, Any], Iterable[Record | UnreadableRecord | None]]
    """Turns a record into call records, with the fields of `shapes.Call`.

    Values are checked and converted afterwards, so numbers may be text, and None means absent. Where a
    record holds many items, yield None for one that is no call, and an `Unreadable` for one to reject.
    A record that yields nothing counts as a recognised non-call; one that raises is rejected.
    The second argument is what `survey` returned, else None.
    """

    prescan: Callable[[Sequence[Record]], Any] | None = None
    """For records that depend on each other. It sees every record of this format in the split about to be
    read, after those in the few megabytes before it. A file of up to 24 MB is a single split."""
