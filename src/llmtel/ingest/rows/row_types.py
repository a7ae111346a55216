"""The rows that readers fill, and their conversion to Arrow. Fields are in the store schema's order."""

from collections.abc import Sequence

import msgspec
import pyarrow as pa

Pairs = tuple[tuple[str, str], ...]
Verdict = tuple[str, str, str | None, bool, int | None]
"""Side, category, severity, whether it was filtered, and the choice's index."""


class Row(msgspec.Struct, gc=False):
    source_line: int = 0


class RejectRow(Row, gc=False):
    reason: str = ""


class CallRow(Row, gc=False):
    content_hash: str = ""
    response_id: str | None = None
    request_id: str | None = None
    time: int | None = None
    is_time_borrowed: bool = False
    provider: str | None = None
    api: str | None = None
    model: str | None = None
    requested_model: str | None = None
    deployment: str | None = None
    region: str | None = None
    service_tier: str | None = None
    is_batch: bool | None = None
    feature: str | None = None
    tenant_id: str | None = None
    user_id: str | None = None
    session_id: str | None = None
    conversation_id: str | None = None
    interaction_id: str | None = None
    is_interaction_from_trace: bool = False
    experiments: Pairs | None = None
    is_shadow: bool | None = None
    is_stream: bool | None = None
    is_cache_hit: bool | None = None
    status_code: int | None = None
    has_error: bool = False
    is_connection_error: bool = False
    error_code: str | None = None
    error_type: str | None = None
    error_source: str | None = None
    finish_reason: str | None = None
    other_finish_reasons: str | None = None
    has_refusal: bool | None = None
    is_unfinished: bool | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    latency_ms: float | None = None
    ttft_ms: float | None = None
    tags: Pairs | None = None
    verdicts: list[Verdict] | None = None
    is_filter_checked: bool | None = None
    first_token_logprob: float | None = None
    prompt_text: str | None = None
    prompt_hash: int | None = None
    prompt_chars: int | None = None
    response_text: str | None = None
    response_hash: int | None = None
    response_chars: int | None = None
    other_texts: list[str] | None = None
    other_hashes: list[int] | None = None


class EventRow(Row, gc=False):
    content_hash: str = ""
    event_id: str | None = None
    time: int | None = None
    is_time_borrowed: bool = False
    event: str | None = None
    user_id: str | None = None
    session_id: str | None = None
    interaction_id: str | None = None
    feature: str | None = None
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
    text_chars: int | None = None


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
