"""Reads a call from a span's attributes, as OpenTelemetry GenAI, OpenLLMetry and OpenInference name them."""

import re
from dataclasses import dataclass
from typing import Any

from llmtel.ingest.records.schema import Record
from llmtel.ingest.vendors import conventions
from llmtel.ingest.vendors.accessors import elapsed_ms, first, flag, mapping, number, objects, parsed, text
from llmtel.ingest.vendors.span_tree import Role
from llmtel.ingest.vendors.tool_messages import tool_fields
from llmtel.ingest.vendors.vendor import unhashed

_KIND = ("openinference.span.kind", "gen_ai.operation.name", "llm.request.type", "traceloop.span.kind")
_APIS = {
    "chat": "chat",
    "text_completion": "completions",
    "completion": "completions",
    "embeddings": "embeddings",
    "embedding": "embeddings",
    "responses": "responses",
    "generate_content": None,
    "llm": None,
}
_BOUNDARY = re.compile(r"tool|agent|retriev|guardrail|evaluator")
_TOKENS = {
    "prompt_tokens": (
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
        "ai.usage.inputTokens",
        "ai.usage.promptTokens",
        "ai.usage.tokens",
    ),
    "completion_tokens": (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
        "ai.usage.outputTokens",
        "ai.usage.completionTokens",
    ),
    "cached_tokens": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
        "gen_ai.usage.input_tokens.cached",
        "gen_ai.usage.details.cache_read_tokens",
        "gen_ai.usage.cached_tokens",
        "ai.usage.cachedInputTokens",
        "ai.usage.inputTokenDetails.cacheReadTokens",
    ),
    "cache_write_tokens": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
        "gen_ai.usage.input_tokens.cache_write",
        "gen_ai.usage.details.cache_write_tokens",
        "ai.usage.inputTokenDetails.cacheWriteTokens",
    ),
    "reasoning_tokens": (
        "gen_ai.usage.reasoning.output_tokens",
        "gen_ai.usage.reasoning_tokens",
        "llm.usage.reasoning_tokens",
        "llm.token_count.completion_details.reasoning",
        "gen_ai.usage.output_tokens.reasoning",
        "gen_ai.usage.details.reasoning_tokens",
        "ai.usage.reasoningTokens",
        "ai.usage.outputTokenDetails.reasoningTokens",
    ),
}
_TOTAL = (
    "gen_ai.usage.total_tokens",
    "llm.usage.total_tokens",
    "llm.token_count.total",
    "ai.usage.totalTokens",
)
_SERVED_TIER = ("openai.response.service_tier", "gen_ai.openai.response.service_tier")
_REQUESTED_TIER = ("openai.request.service_tier", "gen_ai.openai.request.service_tier")
_LABELS = {
    "user_id": ("user.id", "enduser.id", "gen_ai.user", "llm.user", "ai.telemetry.metadata.userId"),
    "session_id": ("session.id", "ai.telemetry.metadata.sessionId"),
    "conversation_id": ("gen_ai.conversation.id",),
}
_FINISH_REASONS = (
    "gen_ai.response.finish_reasons",
    "gen_ai.response.finish_reason",
    "llm.response.finish_reason",
    "llm.finish_reason",
    "ai.response.finishReason",
)
_OPENAI_REASON = {"max_tokens": "length", "max_output_tokens": "length", "tool_call": "tool_calls"}
_FIRST_TOKEN_EVENTS = (
    "First Token Stream Event",
    "llm.content.completion.chunk",
    "gen_ai.content.completion.chunk",
    "ai.stream.firstChunk",
)
_HEADER = "http.response.header."
_FLAT_INPUT = re.compile(r"(?:gen_ai\.prompt|llm\.input_messages)\.([0-9]{1,6})\.(?:message\.)?(.+)")
_FLAT_OUTPUT = re.compile(r"(?:gen_ai\.completion|llm\.output_messages)\.([0-9]{1,6})\.(?:message\.)?(.+)")


@dataclass(frozen=True, slots=True)
class SpanEvent:
    name: str
    time: Any
    attributes: Record


@dataclass(frozen=True, slots=True)
class Span:
    trace_id: str
    span_id: str
    parent_id: str
    start: Any
    end: Any
    is_failed: bool
    status_message: str
    attributes: Record
    events: list[SpanEvent]


def is_failed(status_code: Any, attributes: Record) -> bool:
    has_error = (
        text(attributes, "error.type") or (number(attributes.get("http.response.status_code")) or 0) >= 400
    )
    return status_code in (2, "2", "STATUS_CODE_ERROR", "ERROR") or bool(has_error)


def role(attributes: Record) -> Role:
    # In the Vercel AI SDK, `ai.streamText` wraps one `ai.streamText.doStream` for each call.
    name = text(attributes, *_KIND, "ai.operationId").lower()
    if name in _APIS or name.endswith((".dogenerate", ".dostream", ".doembed")):
        return Role.MODEL
    if name in ("", "unknown"):
        return Role.UNKNOWN
    return Role.BOUNDARY if _BOUNDARY.search(name) else Role.CHAIN


def has_tokens(attributes: Record) -> bool:
    return any(number(first(attributes, *_TOKENS[side])) for side in ("prompt_tokens", "completion_tokens"))


def labels(attributes: Record) -> Record:
    found = {name: value for name, keys in _LABELS.items() if (value := first(attributes, *keys)) is not None}
    return (
        found
        | conventions.own_labels(mapping(attributes.get("metadata")))
        | conventions.own_labels(attributes, "traceloop.association.properties.")
        | conventions.own_labels(attributes, "ai.telemetry.metadata.")
        | conventions.own_labels(attributes, "llmtel.")
    )


def call(span: Span) -> Record:
    attributes = span.attributes
    parameters = mapping(attributes.get("llm.invocation_parameters"))
    is_stream = flag(first(attributes, "gen_ai.request.stream", "gen_ai.is_streaming", "llm.is_streaming"))
    messages = objects(attributes.get("gen_ai.input.messages")) or _unflattened(attributes, _FLAT_INPUT)
    messages = messages or objects(attributes.get("ai.prompt.messages"))
    record = {
        "timestamp": span.start,
        "latency_ms": elapsed_ms(span.start, span.end),
        "ttft_ms": _ttft_ms(span),
        "provider": conventions.provider(
            text(
                attributes,
                "gen_ai.provider.name",
                "llm.provider",
                "gen_ai.system",
                "llm.system",
                "ai.model.provider",
            ),
            text(attributes, "server.address", "gen_ai.openai.api_base"),
        ),
        "api": _APIS.get(text(attributes, *_KIND).lower()),
        "model": first(attributes, "gen_ai.response.model", "llm.model_name", "embedding.model_name"),
        "requested_model": first(attributes, "gen_ai.request.model", "ai.model.id")
        or first(parameters, "model"),
        "service_tier": first(attributes, *_SERVED_TIER),
        "stream": flag(parameters.get("stream")) if is_stream is None else is_stream,
        "response_id": first(attributes, "gen_ai.response.id", "ai.response.id"),
        "user_prompt": conventions.last_user_text(messages),
    }
    replies = objects(attributes.get("gen_ai.output.messages")) or _unflattened(attributes, _FLAT_OUTPUT)
    has_body = conventions.is_response_body(mapping(attributes.get("output.value")))
    record |= tool_fields(
        messages or attributes.get("input.value"), None if has_body else replies, parameters
    )
    if has_tokens(attributes):
        record |= {name: first(attributes, *keys) for name, keys in _TOKENS.items()}
    record |= _price_details(attributes, parameters)
    if span.is_failed:
        return record | _failure(span)
    return record | {"status_code": 200, "response": _response(attributes, replies)}


def _price_details(attributes: Record, parameters: Record) -> Record:
    vercel = mapping(mapping(attributes.get("ai.response.providerMetadata")).get("openai"))
    served = first(attributes, *_SERVED_TIER) or first(
        mapping(attributes.get("output.value")), "service_tier"
    )
    requested = first(attributes, *_REQUESTED_TIER) or first(parameters, "service_tier")
    headers = {key: value for key, value in attributes.items() if key.startswith(_HEADER)}
    return unhashed(
        max_tokens=conventions.max_tokens(attributes, "gen_ai.request.")
        or conventions.max_tokens(parameters),
        cost_usd=number(first(attributes, "gen_ai.usage.cost", "llm.cost.total")),
        service_tier=served or first(vercel, "serviceTier") or (None if requested == "auto" else requested),
        total_tokens=first(attributes, *_TOTAL) if has_tokens(attributes) else None,
        cached_tokens=first(vercel, "cachedPromptTokens"),
        headers=conventions.served_by(headers, _HEADER),
        api="embeddings" if text(attributes, "ai.operationId").endswith(".doEmbed") else None,
    )


def _ttft_ms(span: Span) -> float | None:
    if seconds := number(span.attributes.get("gen_ai.response.time_to_first_chunk")):
        return seconds * 1000
    if milliseconds := number(span.attributes.get("ai.response.msToFirstChunk")):
        return milliseconds
    return next((elapsed_ms(span.start, e.time) for e in span.events if e.name in _FIRST_TOKEN_EVENTS), None)


def _failure(span: Span) -> Record:
    exception = next((event.attributes for event in span.events if event.name == "exception"), {})
    failure = conventions.failure(
        text(span.attributes, "error.type") or text(exception, "exception.type"),
        text(exception, "exception.message") or span.status_message,
    )
    failure["status_code"] = first(span.attributes, "http.response.status_code") or failure["status_code"]
    # On a failed span, this finish reason means that the filter refused the prompt.
    if "content_filter" in _finish_reasons(span.attributes):
        failure["error_code"] = "content_filter"
    return failure


def _response(attributes: Record, replies: list[Record]) -> Record | None:
    """Return the response body if the span holds it, or else rebuild what the attributes give of it."""
    output = mapping(attributes.get("output.value"))
    if conventions.is_response_body(output):
        return output
    messages = [message for message in replies if message.get("phase") != "commentary"]
    if answer := first(attributes, "ai.response.text", "ai.response.object"):
        messages = messages or [{"content": answer}]
    reasons = _finish_reasons(attributes) or _langchain_reasons(output)
    choices = []
    for index in range(max(len(messages), len(reasons))):
        message = messages[index] if index < len(messages) else {}
        reason = reasons[index] if index < len(reasons) else text(message, "finish_reason").lower()
        choices.append(
            {
                "index": index,
                "finish_reason": _OPENAI_REASON.get(reason, reason) or None,
                "message": {
                    "content": conventions.message_text(message),
                    "refusal": first(message, "refusal"),
                },
                "content_filter_results": mapping(message.get("content_filter_results")),
            }
        )
    body = {
        "id": first(mapping(output.get("llm_output")), "id"),
        "choices": choices,
        "prompt_filter_results": objects(attributes.get("gen_ai.prompt.prompt_filter_results")),
    }
    return {key: value for key, value in body.items() if value} or None


def _finish_reasons(attributes: Record) -> list[str]:
    logged = parsed(first(attributes, *_FINISH_REASONS))
    return [
        item.lower() for item in (logged if isinstance(logged, list) else [logged]) if isinstance(item, str)
    ]


def _langchain_reasons(output: Record) -> list[str]:
    match output.get("generations"):
        case [generations, *_]:
            infos = [mapping(generation.get("generation_info")) for generation in objects(generations)]
            return [text(info, "finish_reason") for info in infos]
    return []


def _unflattened(attributes: Record, pattern: re.Pattern[str]) -> list[Record]:
    """Rebuild a list of messages from attributes such as `gen_ai.prompt.0.role`."""
    messages: dict[int, Record] = {}
    for key, value in attributes.items():
        if match := pattern.fullmatch(key):
            message = messages.setdefault(int(match[1]), {})
            if match[2].endswith(".message_content.text"):
                message["parts"] = [*objects(message.get("parts")), {"type": "text", "text": value}]
            else:
                message[match[2]] = value
    return [messages[index] for index in sorted(messages)]
