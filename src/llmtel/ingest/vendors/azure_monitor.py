"""Azure OpenAI's diagnostic logs. A call may have two RequestResponse rows and a usage row.

Each row becomes a record of its own, and they merge later on their correlation id.
"""

import re
from collections.abc import Iterable
from typing import Any

from llmtel.ingest.records.schema import Record
from llmtel.ingest.vendors import api_management
from llmtel.ingest.vendors.accessors import first, number, parsed, text, unless_zero
from llmtel.ingest.vendors.azure_rows import api_of_operation, columns, flattened, logged_time
from llmtel.ingest.vendors.vendor import Item, Vendor, batch_items, read_each

_REQUESTS, _USAGE = "requestresponse", "azureopenairequestusage"
_SERVICES = re.compile(r"/providers/microsoft\.(cognitiveservices|apimanagement)/", re.IGNORECASE)
_TICKS_AT_1970 = 621_355_968_000_000_000


def recognises(record: Record) -> bool:
    item = batch_items(record, "records")[0]
    row = columns(item)
    return (
        text(row, "category").lower() in (_REQUESTS, _USAGE)
        or ("operationname" in row and "resultsignature" in row and "category" not in row)
        # Audit rows and metrics share these exports. Recognising them has them ignored, not rejected.
        or (("category" in row or "metricname" in row) and bool(_SERVICES.search(text(row, "resourceid"))))
        or api_management.recognises(item)
    )


def read(record: Record, logged_calls: set[str]) -> Iterable[Item]:
    def read_item(item: Record) -> Record | None:
        # One event hub can carry the logs of both services.
        if api_management.recognises(item):
            return api_management.call(item, logged_calls)
        return _call(flattened(item))

    return read_each(batch_items(record, "records"), read_item)


def _call(row: Record) -> Record | None:
    category = text(row, "category").lower() or _REQUESTS
    operation = text(row, "operationname")
    api = api_of_operation(operation)
    deployment = first(row, "modeldeploymentname")
    is_inference = api is not None or (not operation and deployment is not None)
    if category != _USAGE and not (category == _REQUESTS and is_inference):
        return None
    # A failed call, and the nearly empty second row that some calls get, have zeros for unknown counts.
    prompt_tokens = unless_zero(_count(first(row, "prompttokens")))
    has_usage = prompt_tokens is not None
    stream_type = text(row, "streamtype").lower()
    return {
        "timestamp": _request_time(row) or logged_time(row),
        "provider_request_id": first(row, "correlationid"),
        "provider": "azure",
        "api": api,
        "model": _model(row),
        "deployment": deployment,
        "region": first(row, "location"),
        "status_code": first(row, "resultsignature") if category == _REQUESTS else None,
        "stream": {"streaming": True, "non-streaming": False}.get(stream_type),
        "latency_ms": unless_zero(first(row, "durationms" if category == _REQUESTS else "timetolasttokenms")),
        "ttft_ms": unless_zero(first(row, "timetofirsttokenms")),
        "prompt_tokens": prompt_tokens,
        "completion_tokens": _count(first(row, "generatedtokens", "completiontokens")) if has_usage else None,
        "cached_tokens": _count(first(row, "cachedtokens")) if has_usage else None,
    }


def _request_time(row: Record) -> int | None:
    """Return the call's start in microseconds, from .NET ticks. The row's own time is after its end."""
    ticks = str(first(row, "requesttime"))
    return (int(ticks) - _TICKS_AT_1970) // 10 if re.fullmatch(r"6[3-6][0-9]{16}", ticks) else None


def _model(row: Record) -> str | None:
    """Append the version, on which the price depends, unless it is a serial number such as "1"."""
    name, version = text(row, "modelname"), text(row, "modelversion").lower()
    if name and len(version) > 3 and not name.lower().endswith(version):
        return f"{name}-{version}"
    return name or None


def _count(value: Any) -> Any:
    """The usage log wraps each count in an array."""
    counts = parsed(value)
    if not isinstance(counts, list):
        return value
    known = [count for count in map(number, counts) if count is not None and count >= 0]
    return sum(known) if known and len(known) == len(counts) else None


VENDOR = Vendor("azure-monitor", recognises, read, api_management.prescan)
