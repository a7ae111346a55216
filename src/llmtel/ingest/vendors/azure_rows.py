"""Reads a row of an Azure resource log alike, whether it came from a blob, an event hub or Log Analytics."""

import re
from functools import lru_cache
from typing import Any

from llmtel.ingest.records.schema import Record, UnreadableRecord
from llmtel.ingest.vendors.accessors import first, mapping

_TYPE_SUFFIX = re.compile(r"_[sdbg]$")
_NOT_INFERENCE = re.compile(r"list|delete|update|cancel|retriev|stored|get(chat)?completion$|getresponse")


def columns(record: Record) -> Record:
    """Normalise the keys: `properties_s` gives "properties", `TimeGenerated [UTC]` "timegenerated[utc]"."""
    return dict(zip(_names(tuple(record)), record.values(), strict=True))


@lru_cache(maxsize=256)
def _names(keys: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(re.sub(r"[_\s]", "", _TYPE_SUFFIX.sub("", str(key).lower())) for key in keys)


def flattened(record: Record) -> Record:
    """Return the columns together with the service's own properties, which exports nest in several ways."""
    row = columns(record)
    for holder in ("additionalfields", "properties"):
        for name, value in columns(mapping(row.get(holder))).items():
            if first(row, name) is None:
                row[name] = value
    return row


def logged_time(row: Record) -> Any:
    time = first(row, "time", "timegenerated", "timegenerated[utc]", "enqueuetime", "fluentdingesttimestamp")
    if time is None and any(name.startswith("timegenerated[") and "[utc]" not in name for name in row):
        raise UnreadableRecord(
            "TimeGenerated is in a local time zone. Export it again with the portal set to UTC."
        )
    return time


def api_of_operation(operation: str) -> str | None:
    """Name the API of an operation such as ChatCompletions_Create, or return None if it is no model call."""
    name = re.sub(r"[^a-z]", "", operation.lower())
    if _NOT_INFERENCE.search(name):
        return None
    if "embedding" in name:
        return "embeddings"
    if "completion" in name:
        return "chat" if "chat" in name else "completions"
    return "responses" if "response" in name and "create" in name else None
