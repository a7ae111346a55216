"""What a reader of another product's log format must provide."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from llmtel.ingest.records.schema import Record, UnreadableRecord

Item = Record | UnreadableRecord | None
"""A call record, the reason to reject an item, or None for an item that is not a call."""


@dataclass(frozen=True)
class Vendor:
    name: str
    """Shown as the file's format, such as "litellm"."""

    recognises: Callable[[Record], bool]
    """Asked of every record that is not plainly llmtel's own, so it has to be quick."""

    read: Callable[[Record, Any], Iterable[Item]]
    """Turns a record into call records, with the fields of `shapes.Call`.

    Values are checked and converted afterwards, so numbers may be text, and None means absent. Where a
    record holds many items, yield None for one that is no call, and an `Unreadable` for one to reject.
    A record that yields nothing counts as a recognised non-call; one that raises is rejected.
    The second argument is what `survey` returned, else None.
    """

    prescan: Callable[[Sequence[Record]], Any] | None = None
    """For records that depend on each other. It sees every record of this format in the split about to be
    read, after those in the few megabytes before it. A file of up to 24 MB is a single split."""


def batch_items(record: Record, key: str) -> list[Any]:
    """The items of a page or batch such as {"data": [...]}, else the record itself."""
    items = record.get(key)
    return items if isinstance(items, list) and items and isinstance(items[0], dict) else [record]


def read_each(items: list[Any], read: Callable[[Record], Record | None]) -> Iterator[Item]:
    """Read the items of a batch one by one, so that a bad item does not reject the others."""
    for item in items:
        try:
            if not isinstance(item, dict):
                raise UnreadableRecord("An item of the batch is not a JSON object.")
            yield read(item)
        except UnreadableRecord as reason:
            yield reason
