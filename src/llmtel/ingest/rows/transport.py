"""What a call's headers and URL say. Neither is stored, since both can hold credentials."""

import re
from functools import lru_cache
from typing import Any

from llmtel.ingest.records.limits import MAX_LABEL_CHARS, MAX_MILLISECONDS
from llmtel.ingest.rows.labels import real_id
from llmtel.ingest.rows.row_types import CallRow

# Where two headers give one fact, the later in this list wins.
_COLUMNS = {
    "x-request-id": "request_id",
    "apim-request-id": "request_id",
    "x-ms-region": "region",
    "x-ms-deployment-name": "deployment",
    "x-ms-served-model": "model",
}
_DEPLOYMENT = re.compile(r"/deployments/([^/?#]{1,200})")
_API = re.compile(r"/(chat/completions|completions|embeddings|responses)/?(?:[?#]|$)")
_HOST = re.compile(r"https?://[^/]*?(?:(api\.openai\.com)|\.(?:openai|cognitiveservices|ai)\.azure\.com)\b")


def read_headers(row: CallRow, headers: dict[str, Any]) -> None:
    row.provider, columns, processing = _plan(tuple(headers))
    for name, column in columns:
        value = headers[name]
        if not (type(value) is str and len(value) <= MAX_LABEL_CHARS):
            value = _text(value)
        if value := real_id(value) if column == "request_id" else value:
            setattr(row, column, value)
    # A stream's headers leave before its first token, so there this one says nothing of the latency.
    if processing and row.is_stream is False:
        text = _text(headers[processing])
        row.latency_ms = int(text) if text.isdecimal() and int(text) <= MAX_MILLISECONDS else None


def server_date(headers: dict[str, Any]) -> str:
    return next((_text(value) for name, value in headers.items() if name.lower() == "date"), "")


@lru_cache(maxsize=256)
def _plan(names: tuple[str, ...]) -> tuple[str | None, tuple[tuple[str, str], ...], str | None]:
    """The provider, the headers to copy, and the one with the duration. Logs repeat a few sets of names."""
    spelt = {name.lower(): name for name in names}
    provider = None
    if any(name == "apim-request-id" or name.startswith(("x-ms-", "azureai-")) for name in spelt):
        provider = "azure"
    elif any(name.startswith("openai-") for name in spelt):
        provider = "openai"
    columns = tuple((spelt[name], column) for name, column in _COLUMNS.items() if name in spelt)
    return provider, columns, spelt.get("openai-processing-ms")


def _text(value: Any) -> str:
    """Some HTTP libraries give each header as a list."""
    value = value[0] if isinstance(value, list) and value else value
    return str(value)[:MAX_LABEL_CHARS] if isinstance(value, str | int) else ""


def read_url(row: CallRow, url: str) -> None:
    url = url[:2000]
    if deployment := _DEPLOYMENT.search(url):
        row.deployment, row.provider = deployment[1], "azure"
    elif host := _HOST.match(url):
        row.provider = "openai" if host[1] else "azure"
    if not row.api and (api := _API.search(url)):
        row.api = api[1].partition("/")[0]
