"""The columns of the store. Readers write facts here; dbt turns them into outcomes and metrics.

NULL always means that the record does not say. Times are UTC, with no zone attached.
"""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import xxhash

_TEXT_MAP = pa.map_(pa.string(), pa.string())

_PROVENANCE = [
    ("load_id", pa.int32()),
    # Stays the same while a file grows, so that identical lines can be numbered across loads.
    ("file_id", pa.string()),
    ("source_file", pa.string()),
    ("source_line", pa.int64()),
    # 128 bits in hex. It is the identity of a record that has no id, and breaks ties in a merge.
    ("content_hash", pa.string()),
]

VERDICT = pa.struct(
    [
        ("side", pa.string()),
        ("category", pa.string()),
        ("severity", pa.string()),
        ("is_filtered", pa.bool_()),
        ("choice_index", pa.int32()),
    ]
)

CALLS = pa.schema(
    [
        *_PROVENANCE,
        ("response_id", pa.string()),
        ("request_id", pa.string()),
        ("started_at", pa.timestamp("us")),
        ("is_time_borrowed", pa.bool_()),
        ("provider", pa.string()),  # openai, azure, or as logged
        ("api", pa.string()),  # chat, completions, embeddings, responses, ...
        ("model", pa.string()),  # the one that answered
        ("requested_model", pa.string()),
        ("deployment", pa.string()),
        ("region", pa.string()),
        ("service_tier", pa.string()),  # the one served
        ("is_batch", pa.bool_()),
        ("feature", pa.string()),
        ("tenant_id", pa.string()),
        ("user_id", pa.string()),
        ("session_id", pa.string()),
        ("conversation_id", pa.string()),
        ("interaction_id", pa.string()),
        ("is_interaction_from_trace", pa.bool_()),  # a trace's id, for want of the application's own
        ("experiments", _TEXT_MAP),
        ("is_shadow", pa.bool_()),
        ("is_stream", pa.bool_()),
        ("is_cache_hit", pa.bool_()),  # answered from an app's or proxy's own cache, at no provider cost
        ("status_code", pa.int32()),
        ("has_error", pa.bool_()),  # an error anywhere: the body, the stream or the wrapper
        ("is_connection_error", pa.bool_()),  # a timeout or a lost connection
        ("error_code", pa.string()),
        ("error_type", pa.string()),
        ("error_source", pa.string()),  # gateway, where it is known not to be the provider
        ("finish_reason", pa.string()),  # the first choice's; for Responses the incomplete reason or status
        ("other_finish_reasons", pa.string()),  # the further choices', joined by commas
        ("has_refusal", pa.bool_()),
        ("is_unfinished", pa.bool_()),
        ("prompt_tokens", pa.int64()),
        ("completion_tokens", pa.int64()),
        ("cached_tokens", pa.int64()),
        ("cache_write_tokens", pa.int64()),
        ("reasoning_tokens", pa.int64()),
        ("latency_ms", pa.float64()),
        ("ttft_ms", pa.float64()),
        ("tags", _TEXT_MAP),
        ("verdicts", pa.list_(VERDICT)),  # only those filtered, detected or above safe
        ("is_filter_checked", pa.bool_()),  # true: it gave verdicts; false: it said that it did not run
        ("first_token_logprob", pa.float64()),
        ("prompt_text", pa.string()),
        ("prompt_hash", pa.int64()),
        ("prompt_chars", pa.int32()),
        ("response_text", pa.string()),  # the first choice's
        ("response_hash", pa.int64()),
        ("response_chars", pa.int32()),
        ("other_texts", pa.list_(pa.string())),  # the further choices', where not empty or filtered
        ("other_hashes", pa.list_(pa.int64())),
    ]
)

EVENTS = pa.schema(
    [
        *_PROVENANCE,
        ("event_id", pa.string()),
        ("occurred_at", pa.timestamp("us")),
        ("is_time_borrowed", pa.bool_()),
        ("event", pa.string()),
        ("user_id", pa.string()),
        ("session_id", pa.string()),
        ("interaction_id", pa.string()),
        ("feature", pa.string()),
        ("document_id", pa.string()),
        ("experiment", pa.string()),
        ("variant", pa.string()),
        ("name", pa.string()),
        ("value", pa.float64()),
        ("duration_ms", pa.float64()),
        ("editor", pa.string()),
        ("artifacts", pa.int64()),
        ("chars", pa.int64()),
        ("tags", _TEXT_MAP),
        ("text", pa.string()),
        ("text_hash", pa.int64()),
        ("text_chars", pa.int32()),  # 0 for an empty text, which is not the same as none
    ]
)

REJECTS = pa.schema([*_PROVENANCE[:-1], ("reason", pa.string())])

# One row per file and load. records = call_records + event_records + ignored_records + rejected_records.
FILES = pa.schema(
    [
        *_PROVENANCE[:-2],
        ("loaded_at", pa.timestamp("us")),
        ("format", pa.string()),
        ("records", pa.int64()),
        ("call_records", pa.int64()),
        ("event_records", pa.int64()),
        ("ignored_records", pa.int64()),
        ("rejected_records", pa.int64()),
        ("borrowed_times", pa.int64()),
    ]
)

LOADED = {"calls": CALLS, "events": EVENTS, "rejects": REJECTS, "files": FILES}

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
