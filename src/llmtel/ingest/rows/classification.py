"""Decides from its fields whether a record is a call, an event or neither."""

from typing import Any

import msgspec

from llmtel.ingest.records.schema import Body, Call, Record, Request
from llmtel.ingest.records.source_options import field_named
from llmtel.ingest.rows.bodies import APIS
from llmtel.ingest.rows.streams import is_sse

# Any of these makes a record a call, even if it has an `event` key, as all lines of some loggers do.
_SURE_SIGNS = frozenset({"request", "response", "choices", "usage", "prompt_tokens", "completion_tokens"})
_SIGNS = ("response_id", "response_text", "finish_reason", "user_prompt", "provider_request_id")
_TIMED_SIGNS = ("status_code", "error_code", "latency_ms", "ttft_ms")
_CONTEXT = frozenset({*_TIMED_SIGNS, "error", "user_id", "interaction_id", "feature", "deployment"})
_ERROR_KEYS = {"message", "type", "param", "code", "status", "details", "innererror", "inner_error"}
_WHOLE_BODIES = ("chat.completion", "response")
_CALL = frozenset(Call.__struct_fields__)
_MAX_LEARNT_KEYS = 100


def is_event(record: Record) -> bool:
    if record.get("event") is None:
        return False
    return _SURE_SIGNS.isdisjoint(record) or not _is_surely_call(record)


def is_call(record: Record, *, is_mostly_other: bool = False) -> bool:
    if _is_surely_call(record) or record.get("object") in _WHOLE_BODIES:
        return True
    if any(record.get(key) for key in _SIGNS):
        return True
    # A model alone is not enough among mostly unknown keys, since reports and settings name models too.
    if record.get("model") and not (is_mostly_other and _CONTEXT.isdisjoint(record)):
        return True
    if record.get("timestamp") and any(record.get(key) is not None for key in _TIMED_SIGNS):
        return True
    # Any program may log an `error`, so its text counts only in the form that OpenAI's SDK prints.
    error = record.get("error")
    if any(
        isinstance(text, str) and "Error code: " in text[:200] for text in (error, record.get("response"))
    ):
        return True
    return isinstance(error, dict) and ("code" in error or {"message", "type"} <= error.keys())


def is_bare_error(value: Any) -> bool:
    """Whether a record is the API's error object and nothing else."""
    return isinstance(value, dict) and {"code", "message"} <= value.keys() <= _ERROR_KEYS


def is_other_object(record: Record) -> bool:
    """Whether this is an API object but not a response, such as a file, a batch job or a model list."""
    kind = record.get("object")
    if not isinstance(kind, str) or _is_surely_call(record):
        return False
    return (kind == "list" and not record.get("model")) or (kind not in APIS and "id" in record)


def _is_surely_call(record: Record) -> bool:
    for key in _SURE_SIGNS.intersection(record):
        value = record[key]
        if key in ("request", "response") and isinstance(value, str):
            if value.lstrip().startswith(("{", "[")) or is_sse(value):
                return True
        elif value is not None:
            return True
    return False


class FastCallDecoder:
    """Decodes a line straight into a `Call`, without building a dict to classify first.

    It accepts only keys seen in records that were already classified as calls. A record of another format has
    other keys, so it fails here and takes the slow path.
    """

    def __init__(self) -> None:
        self._ignored: set[str] = set()
        self._decoder = self._make_decoder()

    def learn(self, call: Record) -> bool:
        """Accept this call's keys from now on. Return whether records like it can take the fast path."""
        new = call.keys() - _CALL - self._ignored
        # The slow path must rename variant spellings, and `event` and `custom_id` change what a record is.
        if any(
            key in ("event", "custom_id") or (field_named(key) or "").partition(".")[0] in _CALL
            for key in new
        ):
            return False
        if len(self._ignored) + len(new) > _MAX_LEARNT_KEYS or not all(map(_is_plain_key, new)):
            return False
        if new:
            self._ignored |= new
            self._decoder = self._make_decoder()
        return True

    def decode(self, data: bytes) -> Call | None:
        try:
            call: Call = self._decoder.decode(data)
        except ValueError:
            return None
        if call.object in _WHOLE_BODIES:
            return call
        if call.object is not None:
            return call if call.usage and call.object in ("list", "text_completion") else None
        if isinstance(call.type, str) and call.type.startswith(("response.", "error")):
            return None
        if type(call.request) is Request or isinstance(call.response, (Body, list)):
            return call
        is_stream = isinstance(call.response, str) and is_sse(call.response)
        return (
            call if is_stream or call.prompt_tokens is not None or (call.model and call.status_code) else None
        )

    def _make_decoder(self) -> "msgspec.json.Decoder[Any]":
        names = {f"ignored_{number}": key for number, key in enumerate(self._ignored)}
        fields = [(name, msgspec.Raw, msgspec.Raw()) for name in names]
        shape = msgspec.defstruct(
            "PlainCall", fields, bases=(Call,), rename=names, forbid_unknown_fields=True, gc=False
        )
        return msgspec.json.Decoder(shape)


def _is_plain_key(key: str) -> bool:
    return key.isprintable() and '"' not in key and "\\" not in key and not key.startswith("ignored_")
