"""Any bytes give calls, events or rejects, and nothing stored can poison a later query."""

import copy
import gzip
import io
import json
import math
import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from llmtel.ingest.records.coercion import MAX_NESTING
from tests.ingest.loading import SAFE, TIME, call, chat, chunk, lines, numbered, read_records, sse

NASTY = [
    *(None, True, -1, 0, 1.5, 2**31, 2**63, 10**30, 1e308, -1e308, math.nan, math.inf),
    *("", " ", "NaN", "inf", "1e999", "9" * 5000, "\ud800", "a\0b", "\u0663", "²", "{", "[1]", "data: {"),
    *("9999-12-31T23:59:59Z", "{'a': b'x', 1: {2}}", [], [None], [[]], [{}], {}, {"": {"\0": "\ud800"}}),
]
VERDICTS = [{"content_filter_results": SAFE | {"hate": {"filtered": True, "severity": "high"}}}]
OUTPUT = [{"type": "message", "content": [{"text": "x", "logprobs": [{"logprob": -1}]}]}]
ANSWER = {
    "id": "resp_1",
    "object": "response",
    "status": "completed",
    "output": OUTPUT,
    "conversation": {"id": "c"},
}
SEEDS = [
    {
        **call(1, latency_ms=5, ttft_ms=1, status_code=200, user_id="u", tags={"a": "b"}, url="/embeddings"),
        "experiments": {"a": "b"},
        "headers": {"x-request-id": "r", "openai-processing-ms": "3", "x-ms-region": "eu"},
        "request": {
            "model": "m",
            "stream": False,
            "messages": [{"role": "user", "content": [{"text": "hi"}]}],
        },
        "response": chat(prompt_filter_results=VERDICTS),
    },
    {"response": [chunk("a"), chunk(finish="stop", usage={"prompt_tokens": 1})]},
    {"response": sse(chunk("a", "stop")), "request": {"input": "hi"}},
    chunk("a", "stop"),
    {"type": "response.completed", "response": ANSWER},
    {"error": {"code": "content_filter", "status": 400, "innererror": {"content_filter_result": SAFE}}},
    {"custom_id": "a", "id": "b", "response": {"status_code": 200, "body": chat()}},
    {
        "timestamp": TIME,
        "event": "kept",
        "event_id": "e",
        "text": "t",
        "value": 1,
        "chars": 2,
        "duration_ms": 3,
    },
]


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def assert_sound(loader):
    for name in ("calls", "events"):
        rows = loader.table(name)
        rows.validate(full=True)
        for field in rows.schema:
            values = rows[field.name].drop_null().to_pylist()
            if pa.types.is_floating(field.type):
                assert all(abs(value) <= 1e15 for value in values), field.name
            elif pa.types.is_integer(field.type) and not field.name.endswith("_hash"):
                assert all(0 <= value <= 10**9 for value in values), field.name
            elif pa.types.is_timestamp(field.type):
                assert len(values) == len(rows)
                assert all(2000 <= value.year <= 2099 for value in values)
            elif pa.types.is_string(field.type) and not field.name.endswith("text"):
                assert all(0 < len(value) <= 1000 and "\0" not in value for value in values), field.name
        assert duckdb.from_arrow(rows).aggregate("count(cast(tags as varchar)) >= 0").fetchall() == [(True,)]
    stored = [len(loader.table(name)) for name in ("calls", "events", "rejects")]
    assert stored == [
        sum(loader.column(f"{kind}_records", "files")) for kind in ("call", "event", "rejected")
    ]


@pytest.mark.parametrize(
    "settings", ["", 'fields = { tags.x = "request.messages.0" }\nunits = { latency_ms = "s" }']
)
def test_every_nasty_value_in_every_place(loader, settings):
    text = io.StringIO()
    for seed in map(copy.deepcopy, SEEDS):
        for holder, key in list(places(seed)):
            original = holder[key]
            for holder[key] in NASTY:
                text.write(lines(seed))
            holder[key] = original
    loader.write("a.jsonl", text.getvalue())
    summary = loader.load(settings)
    assert summary.total.call_records > 10 * summary.total.rejected_records
    assert [reject for reject in loader.rejects() if "Error)" in reject[1]] == []
    assert_sound(loader)


def test_damaged_files(loader):
    parquet = io.BytesIO()
    pq.write_table(pa.Table.from_pylist([call(1), call(2)]), parquet)
    plain = lines(*SEEDS).encode()
    table = f'timestamp;model;latency_ms\n{TIME};"m\n";1,5\n{TIME};m;2\n'
    originals = [plain, json.dumps(SEEDS, indent=1).encode(), table.encode(), table.encode("utf-16")]
    originals += [
        gzip.compress(plain, mtime=0),
        zstandard.compress(plain),
        parquet.getvalue(),
        sse(chunk("a")).encode(),
    ]
    chance = random.Random(1)
    for number in range(800):
        data = bytearray(originals[number % len(originals)])
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data) + 1)
            new = chance.choice([b"", b'"', b"\n", b"\r", b"\0", b"[", b"}", b"\\", chance.randbytes(1)])
            data[at : at + chance.choice([0, 1, 1, 1, 30, len(data)])] = new
        loader.write(f"{number:03d}", data)
    assert loader.load().total.call_records > 500
    assert_sound(loader)


def test_unusable_values_are_unknown_and_reported(loader):
    loader.write(
        "a.jsonl", lines(call(-5, latency_ms=1e300), call(1.5, completion_tokens="12", ttft_ms=math.nan))
    )
    (warning,) = loader.load().warnings
    assert warning.endswith("left unknown: prompt_tokens (2), latency_ms (1).")
    assert (loader.column("prompt_tokens"), loader.column("completion_tokens")) == ([None, None], [1, 12])


def test_half_a_surrogate_pair_loses_only_itself(loader):
    loader.write("a.jsonl", lines(call(1), call(2, response_text="cut \ud83d", user_id="a\0b")))
    loader.load()
    assert (loader.column("response_text")[1], loader.column("user_id")[1]) == ("cut \ufffd", "a\ufffdb")


def test_nesting(loader):
    def nested(depth):
        return f'{{"model": "m", "prompt_tokens": {depth}, "x": {"[" * (depth - 1)}{"]" * (depth - 1)}}}\n'

    loader.write("a.jsonl", nested(MAX_NESTING) + nested(100_000) + nested(2))
    loader.write("b.json", f"[\n{nested(100_000)},{nested(3)}]")
    loader.load()
    assert loader.numbers() == [2, 3, MAX_NESTING]
    assert loader.rejects() == [(2, "The record is nested more than 200 levels deep.")] * 2


@pytest.mark.parametrize("is_array", [False, True])
def test_record_size(loader, small_splits, monkeypatch, is_array):
    for module in ("split", "json_splitter"):
        monkeypatch.setattr(f"llmtel.ingest.decoding.{module}.MAX_RECORD_BYTES", 5000)
    records = [call(1, user_prompt="x" * 4000), call(2, user_prompt="x" * 20_000), call(3)]
    loader.write("a", json.dumps(records, indent=1) if is_array else lines(*records))
    loader.load()
    assert loader.numbers() == ([1] if is_array else [1, 3])
    assert ["larger than" in reason for _, reason in loader.rejects()] == [True]


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_decompression_ratio(loader, monkeypatch, compress):
    monkeypatch.setattr("llmtel.ingest.decoding.cursor.EXPANSION_GRACE_BYTES", 2**20)
    loader.write("bomb", compress(numbered(1).encode() + b" " * 2**23))
    assert "expands more than 500 times" in loader.load().warnings[0]


def test_python_text_is_never_run(tmp_path):
    code = f"{{'error': open({str(tmp_path / 'ran')!r}, 'w')}}"
    (row,) = read_records([{"response": f"Error code: 400 - {code}"}]).calls
    assert (row.status_code, list(tmp_path.iterdir())) == (400, [])
