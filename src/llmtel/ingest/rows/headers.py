"""Reads what response headers and the URL say. Neither is stored, because both can hold credentials."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from llmtel.ingest.records.schema import MAX_LABEL_CHARS, MAX_MILLISECONDS
from llmtel.ingest.rows.labels import real_id
from llmtel.store.schema import CallRow

# Where two headers give one fact, the later in this list wins.
_HEADER_COLUMNS = {
    "x-request-id": "request_id",
    "apim-request-id": "request_id",
    "x-ms-region": "region",
    "x-ms-deployment-name": "deployment",
    "x-ms-served-model": "model",
    "azureai-processed-tier": "service_tier",
    "x-ms-spillover-from-deployment": "spilled_from",
}
_SPILLOVER_HEADERS = {"x-ms-deployment-name", "x-ms-is-spilled-over", "x-ms-spillover-from-deployment"}
_MOST_LIMIT = 10**13
_LIMIT_COLUMNS = {"tokens": "limit_tpm", "requests": "limit_rpm"}
_DEPLOYMENT = re.compile(r"/deployments/([^/?#]{1,200})")
_API = re.compile(r"/(chat/completions|completions|embeddings|responses)/?(?:[?#]|$)")
_HOST = re.compile(r"https?://[^/]*?(?:(api\.openai\.com)|\.(?:openai|cognitiveservices|ai)\.azure\.com)\b")


class _Plan(NamedTuple):
    """What a set of headers can tell, with each header named as the log spells it."""

    provider: str | None
    columns: tuple[tuple[str, str], ...]
    """Each header to copy, and its column."""
    limits: tuple[tuple[str, str, str], ...]
    """Each rate limit's header, the header of its period, and its column."""
    processing: str | None
    spilled: str | None
    shows_spillover: bool


def read_headers(row: CallRow, headers: dict[str, Any]) -> None:
    """The deployment in a header is the one that served, which after a spillover is not the one asked for."""
    plan = _header_plan(tuple(headers))
    asked_for = row.deployment or row.requested_model
    row.provider = row.provider or plan.provider
    for name, column in plan.columns:
        value = headers[name]
        if not (type(value) is str and len(value) <= MAX_LABEL_CHARS):
            value = _header_text(value)
        if column == "request_id":
            value = real_id(value)
        if value and not (column == "service_tier" and row.service_tier):
            setattr(row, column, value)
    for name, period, column in plan.limits:
        # Azure says how many seconds a limit is for. Where there is none, it sends 0 or -1.
        if limit := _whole_number(headers[name], _MOST_LIMIT):
            setattr(row, column, limit * 60 // (_whole_number(headers.get(period), 86400) or 60) or None)
    if plan.shows_spillover:
        row.shows_spillover = True
    if plan.spilled and not row.spilled_from and _header_text(headers[plan.spilled]).lower() == "true":
        row.spilled_from = asked_for if asked_for != row.deployment else None
    # A stream's headers are sent before its first token, so its processing time is not its latency.
    if plan.processing and row.is_stream is False:
        row.latency_ms = _whole_number(headers[plan.processing], MAX_MILLISECONDS)


def server_date(headers: dict[str, Any]) -> str:
    return next((_header_text(value) for name, value in headers.items() if name.lower() == "date"), "")


@lru_cache(maxsize=256)
def _header_plan(names: tuple[str, ...]) -> _Plan:
    """Few sets of names occur, so the plans are cached."""
    by_lower_name = {name.lower(): name for name in names}
    provider = None
    if any(name == "apim-request-id" or name.startswith(("x-ms-", "azureai-")) for name in by_lower_name):
        provider = "azure"
    elif any(name.startswith("openai-") for name in by_lower_name):
        provider = "openai"
    columns = tuple(
        (by_lower_name[name], column) for name, column in _HEADER_COLUMNS.items() if name in by_lower_name
    )
    limits = tuple(
        (name, by_lower_name.get(f"x-ratelimit-renewalperiod-{kind}", ""), column)
        for kind, column in _LIMIT_COLUMNS.items()
        if (name := by_lower_name.get(f"x-ratelimit-limit-{kind}"))
    )
    processing, spilled = map(by_lower_name.get, ("openai-processing-ms", "x-ms-is-spilled-over"))
    return _Plan(
        provider, columns, limits, processing, spilled, not _SPILLOVER_HEADERS.isdisjoint(by_lower_name)
    )


def _whole_number(value: Any, most: int) -> int | None:
    text = _header_text(value)
    return int(text) if text.isdecimal() and int(text) <= most else None


def _header_text(value: Any) -> str:
    """Return a header's value as text. Some HTTP libraries give each header as a list."""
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
