"""`[[sources]]`: where logs are, and how to read them."""

import codecs
import re
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from llmtel.errors import did_you_mean
from llmtel.settings.section import Section, TimeZone

CALL_FIELDS = (
    *("timestamp", "request", "response", "headers", "url", "status_code", "latency_ms", "ttft_ms"),
    *("user_id", "session_id", "conversation_id", "interaction_id", "feature", "tenant_id"),
    *("provider", "deployment", "region", "tags", "experiment", "variant", "experiments", "shadow"),
    *("user_prompt", "response_text", "model", "requested_model", "api", "service_tier", "usage"),
    *("prompt_tokens", "completion_tokens", "cached_tokens", "cache_write_tokens", "reasoning_tokens"),
    *("finish_reason", "error", "error_code", "error_type", "error_source", "connection_error"),
    *("response_id", "provider_request_id", "stream", "batch", "cache_hit", "unfinished"),
    *("tool_calls", "tool_results", "tool_choice", "total_tokens", "method", "max_tokens", "cost_usd"),
)
EVENT_FIELDS = (
    *("timestamp", "event", "event_id", "user_id", "session_id", "interaction_id", "feature", "document_id"),
    *("experiment", "variant", "name", "value", "text", "duration_ms", "editor", "artifacts", "chars"),
    *("tags", "tenant_id", "conversation_id"),
)
DURATION_FIELDS = ("latency_ms", "ttft_ms", "duration_ms")
MILLISECONDS_IN = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3, "min": 6e4}

# `error_message` is not among `CALL_FIELDS`, which tell calls from events, because an event can have one too.
_FIELDS = sorted({*CALL_FIELDS, *EVENT_FIELDS, "error_message"})
_IDS = ("response_id", "provider_request_id", "event_id")


def _paths_and_values(given: dict[str, object], prefix: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """TOML reads `log.kind = "x"` as a table inside a table."""
    for key, value in given.items():
        if isinstance(value, dict):
            yield from _paths_and_values(value, f"{prefix}{key}.")
            continue
        values = value if isinstance(value, list | tuple) else [value]
        if not values or not all(isinstance(item, str | int) and item != "" for item in values):
            raise ValueError(
                f"Give '{prefix}{key}' a text, a whole number, true or false, or a list of those."
            )
        yield prefix + key, tuple(map(str, values))


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)  # Unlike a look-up, this refuses codecs such as base64.
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"'{name}' is not an encoding. Use a name such as 'windows-1252'.") from None


Encoding = Annotated[str, AfterValidator(_known_encoding)]


class Source(Section):
    path: str = Field(min_length=1)
    fields: dict[str, str] = Field(default_factory=dict)
    defaults: dict[str, str | bool | int | float] = Field(default_factory=dict)
    timezone: TimeZone = "UTC"
    units: dict[str, Literal["ns", "us", "ms", "s", "min"]] = Field(default_factory=dict)
    events: dict[str, str] = Field(default_factory=dict)
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Encoding | None = None
    only: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For each column or path, the values of the records to read."""
    snapshot: bool = False
    until: date | None = None
    """The last day on which it delivered. Its silence after that is no gap."""

    @field_validator("fields", "defaults", mode="before")
    @classmethod
    def _flatten(cls, given: object) -> object:
        """TOML reads `tags.team = "x"` as a table inside a table."""
        if not isinstance(given, dict):
            return given
        flat = {}
        for name, value in given.items():
            if name in ("tags", "experiments") and isinstance(value, dict):
                flat.update({f"{name}.{key}": item for key, item in value.items()})
            else:
                flat[name] = value
        return flat

    @field_validator("fields", "defaults")
    @classmethod
    def _name_fields(cls, given: dict[str, object]) -> dict[str, object]:
        for name, value in given.items():
            if name in _FIELDS or re.fullmatch(r"(tags|experiments)\..+", name):
                continue
            hint = did_you_mean(name, _FIELDS) or f" The fields are {', '.join(_FIELDS)}."
            if value in _FIELDS:
                hint = f' llmtel\'s name goes first: {value} = "{name}".'
            raise ValueError(f"'{name}' is not a field of a call or an event.{hint}")
        return given

    @field_validator("only", mode="before")
    @classmethod
    def _list_values(cls, given: object) -> object:
        return dict(_paths_and_values(given, "")) if isinstance(given, dict) else given

    @field_validator("units")
    @classmethod
    def _name_durations(cls, units: dict[str, str]) -> dict[str, str]:
        for name in units.keys() - DURATION_FIELDS:
            raise ValueError(f"'{name}' takes no unit. Those that do are {', '.join(DURATION_FIELDS)}.")
        return units

    @model_validator(mode="after")
    def _no_default_id(self) -> Self:
        for name in self.defaults.keys() & _IDS:
            raise ValueError(f"A default '{name}' would merge all records into one. Remove it.")
        return self
