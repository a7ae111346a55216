"""LiteLLM's standard logging payloads, and the rows of its spend log."""

import re
from collections.abc import Iterable
from typing import Any

from llmtel.ingest.records.schema import Record
from llmtel.ingest.vendors import conventions
from llmtel.ingest.vendors.accessors import (
    elapsed_ms,
    first,
    flag,
    fold_keys,
    mapping,
    number,
    parsed,
    text,
    unless_zero,
)
from llmtel.ingest.vendors.tool_messages import tool_fields
from llmtel.ingest.vendors.vendor import Item, Vendor, batch_items, read_each, unhashed

# A call type is a function's name, with "a" in front if it is async, or the route of a refused request.
_APIS = {
    "chat": re.compile(r"a?completion|.*/chat/completions"),
    "completions": re.compile(r"a?text_completion|.*/completions"),
    "embeddings": re.compile(r"a?embedding|.*/embeddings"),
    "responses": re.compile(r"a?responses|.*/responses"),
}
# These call types fetch an earlier result, and repeat usage that was logged when the call was made.
_RETRIEVAL = re.compile(r"get_|retrieve|list_|delete|cancel|batch")
_STATUS = re.compile(r"[45][0-9][0-9]")
# In OpenAI's SDK the first of these stands for every 5xx, but LiteLLM has a class for each.
_STATUS_OF_EXCEPTION = {
    "InternalServerError": "500",
    "BadGatewayError": "502",
    "ServiceUnavailableError": "503",
}
_OWN_EXCEPTIONS = re.compile(r"Proxy.*|Router.*|BudgetExceededError|RequestOverDeploymentTpmError")
_PLACEHOLDER = re.compile(r"redacted-by-litellm|litellm_truncated")


def recognises(record: Record) -> bool:
    row = fold_keys(batch_items(record, "data")[0])
    is_costed = "spend" in row or "responsecost" in row
    return "starttime" in row and ("calltype" in row or (is_costed and "endtime" in row))


def read(record: Record, _: None) -> Iterable[Item]:
    return read_each(batch_items(record, "data"), lambda item: _call(fold_keys(item)))


def _call(row: Record) -> Record | None:
    call_type = text(row, "calltype")
    api = next((api for api, names in _APIS.items() if names.fullmatch(call_type)), None)
    if call_type and not api and (_RETRIEVAL.search(call_type) or not number(row.get("prompttokens"))):
        return None
    metadata = mapping(row.get("metadata"))
    is_failed = (text(row, "status") or text(metadata, "status")) == "failure"
    team = first(metadata, "user_api_key_team_alias", "user_api_key_team_id") or first(row, "teamid")
    return {
        "api": api,
        "user_id": first(row, "enduser") or first(metadata, "user_api_key_end_user_id"),
        # The spend log calls the trace id `session_id`. It covers one request with its retries and fallbacks.
        "fallback_interaction_id": first(row, "traceid", "sessionid"),
        "tags": {"team": team} if team else None,
        "user_prompt": _without_placeholders(_prompt(row)),
        **_tools(row),
        **_destination(row),
        **_timing(row),
        **(_failure(row, metadata) if is_failed else _success(row, metadata)),
        **_price_details(row, metadata, is_failed),
        **conventions.own_labels(mapping(metadata.get("requester_metadata"))),
        **conventions.own_labels(mapping(metadata.get("spend_logs_metadata"))),
    }


def _destination(row: Record) -> Record:
    logged_provider, model = text(row, "customllmprovider"), text(row, "model")
    prefix, _, rest = model.partition("/")
    if rest and prefix in (logged_provider, "openai", "azure"):
        logged_provider, model = logged_provider or prefix, rest
    provider = conventions.provider(logged_provider, text(row, "apibase"))
    deployment = model if provider == "azure" else None
    return {"provider": provider, "requested_model": model or None, "deployment": deployment or None}


def _price_details(row: Record, metadata: Record, is_failed: bool) -> Record:
    body, usage, destination = mapping(row.get("response")), _usage(metadata), _destination(row)
    costs = mapping(row.get("costbreakdown")) or mapping(metadata.get("cost_breakdown"))
    request = mapping(row.get("modelparameters")) or mapping(row.get("proxyserverrequest"))
    tiers = (first(holder, "service_tier") for holder in (body, costs, usage, request))
    # On Azure, the row and often the body name only the deployment, or the proxy's alias for it.
    known = mapping(row.get("modelmapinformation")) or mapping(metadata.get("model_map_information"))
    model = text(known, "model_map_key").rpartition("/")[2]
    aliases = ("", destination["deployment"], text(row, "modelgroup"))
    is_needed = destination["provider"] == "azure" and text(body, "model") in aliases
    return unhashed(
        model=model if is_needed and model != destination["deployment"] else None,
        service_tier=next(filter(None, tiers), None),
        usage=usage if unless_zero(first(row, "prompttokens")) and not is_failed else None,
        headers=conventions.served_by(_headers(row), "llm-provider-"),
        max_tokens=conventions.max_tokens(request),
        cost_usd=number(first(row, "responsecost", "spend")),
        # The proxy mirrors some requests to a second model, whose answer nobody sees.
        shadow=flag(metadata.get("is_silent_experiment")),
    )


def _usage(metadata: Record) -> Record:
    return mapping(metadata.get("usage_object")) or mapping(metadata.get("additional_usage_values"))


def _headers(row: Record) -> Record:
    return mapping(mapping(row.get("hiddenparams")).get("additional_headers"))


def _request_id(row: Record) -> Any:
    return first(_headers(row), "llm_provider-apim-request-id", "llm_provider-x-request-id")


def _timing(row: Record) -> Record:
    # `response_time` is not used, because for a stream it is the time to the first token.
    start = first(row, "starttime")
    latency_ms = elapsed_ms(start, first(row, "endtime"))
    ttft_ms = elapsed_ms(start, first(row, "completionstarttime"))
    is_stream = flag(row.get("stream")) or flag(mapping(row.get("modelparameters")).get("stream"))
    return {
        "timestamp": start,
        "stream": is_stream,
        "latency_ms": latency_ms,
        "ttft_ms": None if is_stream is False or ttft_ms == latency_ms else ttft_ms,
    }


def _success(row: Record, metadata: Record) -> Record:
    body = mapping(row.get("response"))
    usage = _usage(metadata)
    prompt_details = mapping(usage.get("prompt_tokens_details"))
    prompt_tokens = unless_zero(first(row, "prompttokens"))
    is_cache_hit = flag(row.get("cachehit"))
    call_id = text(row, "id", "requestid")
    if is_cache_hit and call_id and "_cache_hit" not in call_id:
        # A cache hit needs an id of its own, or it would merge into the call that it repeats.
        call_id += f"_cache_hit{row.get('starttime')}"
    return {
        "status_code": 200,
        "response_id": call_id or None,
        "provider_request_id": None if is_cache_hit else _request_id(row),
        "cache_hit": is_cache_hit,
        "response": _without_placeholders(body) if conventions.is_response_body(body) else None,
        "prompt_tokens": prompt_tokens,
        "completion_tokens": None if prompt_tokens is None else first(row, "completiontokens"),
        "cached_tokens": prompt_details.get("cached_tokens"),
        "cache_write_tokens": first(prompt_details, "cache_write_tokens", "cache_creation_tokens"),
        "reasoning_tokens": mapping(usage.get("completion_tokens_details")).get("reasoning_tokens"),
    }


def _failure(row: Record, metadata: Record) -> Record:
    error = mapping(row.get("errorinformation")) or mapping(metadata.get("error_information"))
    message = text(error, "error_message") or text(row, "errorstr")
    fields = conventions.failure(text(error, "error_class"), message)
    # `error_code` is the provider's own code where it gave one, and otherwise the status.
    code, kind = str(first(error, "error_code") or ""), text(error, "error_class")
    statuses = (
        code,
        fields["status_code"],
        text(error, "normalized_error")[:3],
        _STATUS_OF_EXCEPTION.get(kind),
    )
    status = next((status for status in statuses if _STATUS.fullmatch(str(status))), None)
    request_id = _request_id(row) or first(error, "error_provider_request_id")
    fields |= {
        "provider_request_id": request_id or first(row, "id", "requestid"),
        # For a lost connection LiteLLM makes up a 408 or 500.
        "status_code": None if fields["connection_error"] else status,
        "error_code": fields["error_code"] or (code if code and not code.isdigit() else None),
        "error_source": "gateway" if error and not request_id and _is_own_error(error) else None,
    }
    # A stream that failed midway was billed for what it used. Other failures have 0, or an estimate.
    if number(row.get("completiontokens")) or number(first(row, "responsecost", "spend")):
        fields["prompt_tokens"] = unless_zero(first(row, "prompttokens"))
        fields["completion_tokens"] = first(row, "completiontokens")
        fields["cached_tokens"] = mapping(_usage(metadata).get("prompt_tokens_details")).get("cached_tokens")
    return fields


def _is_own_error(error: Record) -> bool:
    if category := text(error, "error_rate_limit_category"):
        return category.startswith("litellm")
    return (
        not first(error, "llm_provider") or _OWN_EXCEPTIONS.fullmatch(text(error, "error_class")) is not None
    )


def _tools(row: Record) -> Record:
    request = mapping(row.get("proxyserverrequest"))
    fields = tool_fields(
        parsed(row.get("messages")) or request, None, mapping(row.get("modelparameters")) or request
    )
    return dict(_without_placeholders(fields))


def _prompt(row: Record) -> str | None:
    messages = parsed(row.get("messages")) or mapping(row.get("proxyserverrequest")).get("messages")
    return conventions.last_user_text(messages)


def _without_placeholders(value: Any, depth: int = 8) -> Any:
    if isinstance(value, dict) and depth:
        return {key: _without_placeholders(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list) and depth:
        return [_without_placeholders(item, depth - 1) for item in value]
    return None if isinstance(value, str) and _PLACEHOLDER.search(value) else value


VENDOR = Vendor("litellm", recognises, read)
