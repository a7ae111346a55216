"""Langfuse's observations: a downloaded trace, a page of its API, or the rows of a bulk export."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from llmtel.ingest.records.schema import Record
from llmtel.ingest.vendors import conventions, tool_spans
from llmtel.ingest.vendors.accessors import (
    elapsed_ms,
    first,
    flag,
    fold_keys,
    mapping,
    number,
    objects,
    parsed,
    text,
)
from llmtel.ingest.vendors.span_tree import Role, SpanNode, SpanTree
from llmtel.ingest.vendors.tool_messages import tool_fields
from llmtel.ingest.vendors.vendor import Item, Vendor, batch_items, unhashed

_ROLES = {
    "GENERATION": Role.MODEL,
    "EMBEDDING": Role.MODEL,
    **dict.fromkeys(["AGENT", "TOOL", "RETRIEVER", "EVALUATOR", "GUARDRAIL"], Role.BOUNDARY),
    **dict.fromkeys(["SPAN", "EVENT", "CHAIN"], Role.CHAIN),
}
_INPUT = ("input", "prompt_tokens", "input_tokens")
_OUTPUT = ("output", "completion_tokens", "output_tokens")
_TOTAL = ("total", "total_tokens")


def recognises(record: Record) -> bool:
    row = fold_keys(batch_items(record, "data")[0])
    return (
        (text(row, "type").upper() in _ROLES and "traceid" in row and "starttime" in row)
        or (isinstance(row.get("observations"), list) and ("trace" in row or "timestamp" in row))
        # A bulk export also holds traces and scores. Recognising them has them ignored, not rejected.
        or ("projectid" in row and ("bookmarked" in row or ("datatype" in row and "source" in row)))
    )


def prescan(records: Sequence[Record]) -> SpanTree:
    return SpanTree(_node(row, trace) for record in records for row, trace in _observations(record))


def read(record: Record, tree: SpanTree) -> Iterator[Item]:
    for row, trace in _observations(record):
        node = _node(row, trace)
        if tree.is_tool_run(node):
            yield tool_spans.run_of_observation(row, node.id, tree.labels(node))
            continue
        yield _call(row, node) | tree.labels(node) if tree.is_call(node) else None


def _observations(record: Record) -> Iterator[tuple[Record, Record]]:
    """Yield each observation with its trace, which is empty if the record does not include it."""
    for item in objects(batch_items(record, "data")):
        trace = mapping(item.get("trace")) or item
        observations = objects(item.get("observations")) or objects(trace.get("observations"))
        for observation in observations or [item]:
            yield fold_keys(observation), fold_keys(trace) if observations else {}


def _node(row: Record, trace: Record) -> SpanNode:
    trace_id = text(row, "traceid")
    labels = {
        "user_id": first(row, "userid") or first(trace, "userid"),
        "session_id": first(row, "sessionid") or first(trace, "sessionid"),
        **conventions.own_labels(mapping(trace.get("metadata"))),
        **conventions.own_labels(mapping(row.get("metadata"))),
    }
    return SpanNode(
        id=f"{trace_id}-{own_id}" if (own_id := text(row, "id")) else "",
        parent_id=f"{trace_id}-{text(row, 'parentobservationid')}",
        role=_ROLES.get(text(row, "type").upper(), Role.CHAIN),
        has_tokens=bool(_tokens(row)),
        is_failed=_is_failed(row),
        labels={name: value for name, value in labels.items() if value is not None},
        tool=text(row, "name") if text(row, "type").upper() == "TOOL" else None,
    )


def _is_failed(row: Record) -> bool:
    return text(row, "level").upper() == "ERROR"


def _call(row: Record, node: SpanNode) -> Record:
    start, end = first(row, "starttime"), first(row, "endtime")
    metadata, parameters = mapping(row.get("metadata")), mapping(row.get("modelparameters"))
    call = {
        "timestamp": start,
        "provider_request_id": node.id or None,
        "fallback_interaction_id": first(row, "traceid"),
        "provider": conventions.provider(text(metadata, "ls_provider")),
        "api": "embeddings" if text(row, "type").upper() == "EMBEDDING" else None,
        "model": first(row, "model", "providedmodelname"),
        "stream": flag(parameters.get("stream")),
        "latency_ms": elapsed_ms(start, end),
        "user_prompt": _prompt(parsed(first(row, "input"))),
    }
    output = parsed(first(row, "output"))
    call |= tool_fields(first(row, "input"), output, parameters)
    call |= unhashed(
        service_tier=first(parameters, "service_tier") or first(metadata, "service_tier"),
        max_tokens=conventions.max_tokens(parameters),
        cost_usd=None if node.is_failed else _cost(row),
        finish_reason=None
        if node.is_failed or conventions.is_response_body(output)
        else _finish(metadata, output),
    )
    if node.is_failed:
        return call | conventions.failure("", text(row, "statusmessage")) | _tokens(row)
    if end is None and output is None and not node.has_tokens:
        return call | {"unfinished": True}
    ttft_ms = elapsed_ms(start, first(row, "completionstarttime"))
    return call | {"status_code": 200, "ttft_ms": ttft_ms, **_tokens(row), **_response(output)}


def _cost(row: Record) -> float | None:
    total = first(mapping(row.get("costdetails")), "total")
    return number(total or first(row, "totalcost", "calculatedtotalcost"))


def _finish(metadata: Record, output: Any) -> str | None:
    """Langfuse's OpenAI client puts how a stream ended in the metadata, and LangChain in the message."""
    if reason := first(mapping(metadata.get("incomplete_details")), "reason"):
        return str(reason)
    holders = (metadata, mapping(output), mapping(mapping(output).get("response_metadata")))
    return next(filter(None, (text(holder, "finish_reason") for holder in holders)), None)


def _prompt(logged: Any) -> str | None:
    if isinstance(logged, str):
        return logged
    return conventions.last_user_text(logged.get("messages") if isinstance(logged, dict) else logged)


def _response(output: Any) -> Record:
    if conventions.is_response_body(output):
        return {"response": output}
    messages = [output] if isinstance(output, dict) else objects(output)
    if any(message.get("role") == "assistant" for message in messages):
        return {"response_text": conventions.answer_text(messages)}
    return {"response_text": output if isinstance(output, str) else None}


def _tokens(row: Record) -> Record:
    """Read the usage. Langfuse counts cached and reasoning tokens apart, but llmtel includes them."""
    # Where a call reported no usage, as most that fail do not, Langfuse's counts are estimates.
    if (_is_failed(row) or "providedusagedetails" in row) and not mapping(row.get("providedusagedetails")):
        return {}
    usage = mapping(row.get("usagedetails")) or mapping(row.get("usage"))
    usage = usage or {"input": row.get("prompttokens"), "output": row.get("completiontokens")}
    counts = {key: count for key, value in usage.items() if (count := number(value)) is not None}
    if not any(counts.values()) or first(usage, "unit") not in (None, "TOKENS"):
        return {}
    details = {key: count for key, count in counts.items() if key not in _INPUT + _OUTPUT + _TOTAL}
    of_input = _with_words(details, "input", "prompt", "cache")
    of_output = _with_words(details, "output", "completion", "reasoning")
    prompt, completion = first(counts, *_INPUT), first(counts, *_OUTPUT)
    # Some integrations do include the details in the main counts. Choose the reading that matches the total.
    readings = list(itertools.product(_additions(prompt, of_input), _additions(completion, of_output)))
    rest = (first(counts, *_TOTAL) or 0) - (prompt or 0) - (completion or 0)
    more_input, more_output = next((reading for reading in readings if sum(reading) == rest), readings[0])
    if prompt == 0 and more_input + more_output > rest > more_output:
        more_input = rest - more_output
    written = _with_words(of_input, "creation", "write")
    cached = {key: count for key, count in of_input.items() if "cache" in key and key not in written}
    reasoning = _with_words(of_output, "reasoning")
    return {
        "prompt_tokens": None if prompt is None else prompt + more_input,
        "completion_tokens": None if completion is None else completion + more_output,
        "cached_tokens": sum(cached.values()) if cached else None,
        "cache_write_tokens": sum(written.values()) if written else None,
        "reasoning_tokens": sum(reasoning.values()) if reasoning else None,
    }


def _additions(count: float | None, details: dict[str, float]) -> list[float]:
    """What may have to be added to a main count, the likeliest first.

    Langfuse subtracts every detail and stops at 0, though cached tokens are text or audio tokens too.
    """
    kinds = _with_words(details, "text", "audio", "image")
    by_kind = sum(count for key, count in kinds.items() if "cache" not in key)
    by_cache = sum(_with_words(details, "cache").values())
    plain = [sum(details.values()), 0]
    return [by_kind, *plain] if count == 0 and by_kind >= by_cache > 0 else [*plain, by_kind]


def _with_words(counts: dict[str, float], *words: str) -> dict[str, float]:
    return {key: count for key, count in counts.items() if any(word in key for word in words)}


VENDOR = Vendor(
    "langfuse", recognises, read, prescan, "traces, scores and observations that are not model calls"
)
