"""The columns of the store. Readers write facts here; dbt turns them into outcomes and metrics.

Each field of a row is a column, in the order in which they are stored. NULL always means that the record
does not say. Times are UTC, with no zone attached.

To add a column, add a field: older parts read as NULL in it. To add a kind of part, add it to `LOADED`.
Never rename a column or change its type.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import pyarrow as pa
import xxhash

Int32 = Annotated[int, "32 bits"]
Time = Annotated[int, "microseconds since 1970"]
Pairs = tuple[tuple[str, str], ...]
Verdict = tuple[str, str, str | None, bool, int | None]
"""A content filter's verdict, with the fields of `_VERDICT`."""

_VERDICT = {
    "side": pa.string(),
    "category": pa.string(),
    "severity": pa.string(),
    "is_filtered": pa.bool_(),
    "choice_index": pa.int32(),
}


class ToolCall(NamedTuple):
    """A tool that a response called. The last three fields are known where the same record has its result."""

    id: str | None
    name: str | None
    kind: str | None  # function, mcp or built_in
    server: str | None  # an MCP server's label
    choice_index: Int32 | None
    arguments_hash: int | None
    result_chars: Int32 | None
    duration_ms: float | None
    is_failed: bool | None


class ToolResult(NamedTuple):
    """What a request says that an earlier tool call returned."""

    id: str | None
    name: str | None  # only where there is no id, as with the old `function_call`
    result_chars: Int32 | None
    is_failed: bool | None


_ARROW_TYPES: dict[Any, pa.DataType] = {
    str | None: pa.string(),
    bool | None: pa.bool_(),
    int | None: pa.int64(),
    Int32 | None: pa.int32(),
    float | None: pa.float64(),
    Time | None: pa.timestamp("us"),
    Pairs | None: pa.map_(pa.string(), pa.string()),
    list[str] | None: pa.list_(pa.string()),
    list[int] | None: pa.list_(pa.int64()),
    list[Verdict] | None: pa.list_(pa.struct(_VERDICT)),
}


def _list_of(item: type) -> pa.DataType:
    return pa.list_(pa.struct({name: _ARROW_TYPES[kind] for name, kind in item.__annotations__.items()}))


_ARROW_TYPES |= {list[ToolCall] | None: _list_of(ToolCall), list[ToolResult] | None: _list_of(ToolResult)}

# Every table starts with these. A file keeps its id while it grows, so that identical lines can be numbered
# across loads.
_PROVENANCE = [("load_id", pa.int32()), ("file_id", pa.string()), ("source_file", pa.string())]


class Row(msgspec.Struct, gc=False):
    source_line: int = 0


class RejectRow(Row, gc=False):
    reason: str = ""


class CallRow(Row, gc=False):
    # 128 bits in hex. It is the identity of a record that has no id, and breaks ties in a merge.
    content_hash: str = ""
    response_id: str | None = None
    request_id: str | None = None
    time: Time | None = msgspec.field(default=None, name="started_at")
    is_time_borrowed: bool = False
    provider: str | None = None  # openai, azure, or as logged
    api: str | None = None  # chat, completions, embeddings, responses, ...
    model: str | None = None  # the one that answered
    requested_model: str | None = None
    deployment: str | None = None
    region: str | None = None
    service_tier: str | None = None  # the one served
    is_batch: bool | None = None
    feature: str | None = None
    tenant_id: str | None = None
    user_id: str | None = None
    session_id: str | None = None
    conversation_id: str | None = None
    interaction_id: str | None = None
    is_interaction_from_trace: bool = False  # a trace's id, for want of the application's own
    experiments: Pairs | None = None
    is_shadow: bool | None = None
    is_stream: bool | None = None
    is_cache_hit: bool | None = None  # answered from an app's or proxy's own cache, at no provider cost
    status_code: Int32 | None = None
    has_error: bool = False  # an error anywhere: the body, the stream or the wrapper
    is_connection_error: bool = False  # a timeout or a lost connection
    error_code: str | None = None
    error_type: str | None = None
    error_source: str | None = None  # gateway, where it is known not to be the provider
    finish_reason: str | None = None  # the first choice's; for Responses the incomplete reason or status
    other_finish_reasons: str | None = None  # the further choices', joined by commas
    has_refusal: bool | None = None
    is_unfinished: bool | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    long_cache_write_tokens: int | None = None  # the part that is kept for longer, at a higher price
    reasoning_tokens: int | None = None
    unexplained_tokens: int | None = None  # the logged total less the prompt and completion, where not 0
    latency_ms: float | None = None
    ttft_ms: float | None = None
    tags: Pairs | None = None
    verdicts: list[Verdict] | None = None  # only those filtered, detected or above safe
    is_filter_checked: bool | None = None  # true: it gave verdicts; false: it said that it did not run
    first_token_logprob: float | None = None
    prompt_text: str | None = None
    prompt_hash: int | None = None
    prompt_chars: Int32 | None = None
    response_text: str | None = None  # the first choice's
    response_hash: int | None = None
    response_chars: Int32 | None = None
    other_texts: list[str] | None = None  # the further choices', where not empty or filtered
    other_hashes: list[int] | None = None
    trace_id: str | None = None
    tool_calls: list[ToolCall] | None = None  # empty where the response shows that it has none
    tool_results: list[ToolResult] | None = None  # the newest of those in the request
    awaits_tools: bool | None = None  # the response asks the application to run or approve a tool
    is_tool_forced: bool | None = None  # the request's `tool_choice` allowed no other answer
    max_tokens: int | None = None  # the most output that the request allowed, over all its choices
    limit_tpm: int | None = None  # the rate limits in the response's headers, per minute
    limit_rpm: int | None = None
    spilled_from: str | None = None  # the provisioned deployment that passed the call on
    shows_spillover: bool | None = None  # the log keeps headers of the kind that a spillover would show in
    logged_cost_usd: float | None = None


class EventRow(Row, gc=False):
    content_hash: str = ""
    event_id: str | None = None
    time: Time | None = msgspec.field(default=None, name="occurred_at")
    is_time_borrowed: bool = False
    event: str | None = None
    user_id: str | None = None
    session_id: str | None = None
    conversation_id: str | None = None
    interaction_id: str | None = None
    feature: str | None = None
    tenant_id: str | None = None
    document_id: str | None = None
    experiment: str | None = None
    variant: str | None = None
    name: str | None = None
    value: float | None = None
    duration_ms: float | None = None
    editor: str | None = None
    artifacts: int | None = None
    chars: int | None = None
    tags: Pairs | None = None
    text: str | None = None
    text_hash: int | None = None
    text_chars: Int32 | None = None  # 0 for an empty text, which is not the same as none


class ToolRunRow(Row, gc=False):
    """The span in which a tool ran. It is no call, so its file counts it among the ignored records."""

    content_hash: str = ""  # of the span's id, so that it is the same in every export
    time: Time | None = msgspec.field(default=None, name="started_at")
    user_id: str | None = None
    session_id: str | None = None
    conversation_id: str | None = None
    interaction_id: str | None = None  # the application's own, else the trace's id
    trace_id: str | None = None
    is_shadow: bool | None = None
    tool_call_id: str | None = None
    name: str | None = None
    kind: str | None = None
    arguments_hash: int | None = None
    result_chars: Int32 | None = None
    duration_ms: float | None = None
    is_failed: bool | None = None


def _schema(row: type[Row]) -> pa.Schema:
    columns = [(field.encode_name, _ARROW_TYPES[field.type | None]) for field in msgspec.structs.fields(row)]
    return pa.schema(_PROVENANCE + columns)


CALLS, EVENTS, REJECTS = _schema(CallRow), _schema(EventRow), _schema(RejectRow)

# One row per file and load. records = call_records + event_records + ignored_records + rejected_records.
FILES = pa.schema(
    [
        *_PROVENANCE,
        ("loaded_at", pa.timestamp("us")),
        ("format", pa.string()),
        ("records", pa.int64()),
        ("call_records", pa.int64()),
        ("event_records", pa.int64()),
        ("ignored_records", pa.int64()),
        ("rejected_records", pa.int64()),
        ("borrowed_times", pa.int64()),
        ("ignored_because", pa.string()),
    ]
)

LOADED = {
    "calls": CALLS,
    "events": EVENTS,
    "tool_runs": _schema(ToolRunRow),
    "rejects": REJECTS,
    "files": FILES,
}

# The columns that hold what people wrote or read. None of them may reach the warehouse.
TEXT_COLUMNS = {"calls": ("prompt_text", "response_text", "other_texts"), "events": ("text",)}


def text_hash(text: str) -> int:
    """What stands for a text outside the store: 64 bits, signed so that every engine can hold it."""
    return xxhash.xxh3_64_intdigest(text.encode()) - (1 << 63)


@dataclass(frozen=True)
class Dataset:
    """One table of the store, described so that any engine can read it."""

    schema: pa.Schema
    files: tuple[Path, ...]
    where: str = "true"
    """Portable SQL that leaves out the rows which a later reading of their file has replaced."""


def to_table(
    rows: Sequence[Row], schema: pa.Schema, load_id: int = 0, file_id: str = "", source_file: str = ""
) -> pa.Table:
    if not rows:
        return schema.empty_table()
    shared = (load_id, file_id, source_file)
    fields = list(schema)
    arrays = [pa.repeat(pa.scalar(value, fields[n].type), len(rows)) for n, value in enumerate(shared)]
    columns = zip(*map(msgspec.structs.astuple, rows), strict=True)
    arrays += [_column(values, field) for values, field in zip(columns, fields[len(shared) :], strict=True)]
    return pa.Table.from_arrays(arrays, schema=schema)


def _column(values: tuple[object, ...], field: pa.Field) -> pa.Array:
    if values[0] is None and values.count(None) == len(values):
        return pa.nulls(len(values), field.type)
    return pa.array(values, field.type)
