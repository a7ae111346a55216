import gzip
import json
import os
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from tests.ingest.loading import EPOCH, TIME, Loader, call, lines, numbered

RECORDS = [call(n, user_id="zoë", user_prompt='a "}]" \\ 🙂\u2028') for n in range(9)] + [
    {"timestamp": TIME, "event": "accepted", "tags": {"b": 1, "a": "é"}}
]
PLAIN = lines(*RECORDS)
FORMS = {
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line break": PLAIN.rstrip(),
    "blank lines": "\n \n" + PLAIN.replace("\n", "\n\n"),
    "bom": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "utf-16 without bom": PLAIN.encode("utf-16-be"),
    "unescaped and sorted": "\n".join(json.dumps(r, ensure_ascii=False, sort_keys=True) for r in RECORDS),
    "array": json.dumps(RECORDS),
    "array with line break": json.dumps(RECORDS) + "\n",
    "pretty array": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "array of lines": "[" + PLAIN.rstrip().replace("\n", ",\n") + "]",
    "pretty documents": "\n".join(json.dumps(record, indent="\t") for record in RECORDS),
    "run together": PLAIN.replace("\n", ""),
    "gzip": gzip.compress(PLAIN.encode()),
    "joined gzip": gzip.compress(PLAIN[:99].encode()) + gzip.compress(PLAIN[99:].encode()) + b"\0\0",
    "zstd": zstandard.compress(PLAIN.encode()),
    "joined zstd": zstandard.compress(PLAIN[:99].encode()) + zstandard.compress(PLAIN[99:].encode()),
}


def facts(loader):
    tables = [loader.table(name).drop_columns(["file_id", "source_line"]) for name in ("calls", "events")]
    return [table.to_pylist() for table in tables]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("is_split", [False, True])
def test_every_form_gives_the_same_rows_and_hashes(loader, tmp_path, request, form, is_split):
    clean = Loader(tmp_path / "clean")
    clean.write("log", PLAIN)
    clean.load()
    if is_split:
        request.getfixturevalue("small_splits")
    loader.write("log", FORMS[form])
    assert loader.load().warnings == ()
    assert loader.numbers() == list(range(9))
    assert facts(loader) == facts(clean)


def test_broken_lines_are_rejected_while_the_rest_loads(loader, small_splits):
    broken = ['end of a line"}\n', '{"secret": \n', "42\n", lines(call(timestamp="secret"))]
    loader.write("a.jsonl", "".join(text + numbered(n, n) for n, text in enumerate(broken)))
    summary = loader.load()
    assert loader.numbers() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert [line for line, _ in loader.rejects()] == [1, 4, 7, 10]
    assert "secret" not in str(loader.rejects())
    assert set(loader.column("source_file", "rejects")) == {"logs/a.jsonl"}
    assert summary.warnings[0].startswith("logs/a.jsonl: 4 records rejected. Line ")
    (counts,) = loader.table("files").to_pylist()
    assert (counts["records"], counts["call_records"], counts["rejected_records"]) == (12, 8, 4)


def test_broken_element_of_an_array(loader):
    text = json.dumps([call(1), call(2, tags={"a": {}}), call(3)], indent=2)
    loader.write("a.json", text.replace('"prompt_tokens": 2', '"prompt_tokens": two'))
    loader.load()
    assert loader.numbers() == [1, 3]
    assert loader.column("source_line") == [2, 17]
    assert loader.rejects() == [(8, "This is not valid JSON.")]


def test_untimed_records_borrow_from_neighbours_else_from_the_file(loader, small_splits):
    untimed = {"model": "m"}
    loader.write("a.jsonl", lines(*[untimed] * 3, call(), call(timestamp=EPOCH + 60), *[untimed] * 3))
    os.utime(loader.write("b.jsonl", lines(untimed)), (0, EPOCH + 120))
    summary = loader.load()
    assert [time.minute for time in loader.column("started_at")] == [0, 0, 0, 0, 1, 1, 1, 1, 2]
    assert loader.column("is_time_borrowed") == [True] * 3 + [False] * 2 + [True] * 4
    assert summary.warnings[0].startswith("7 records in 2 files had no time")


def test_parquet(loader):
    table = pa.table(
        {
            "Timestamp": pa.array([EPOCH * 10**9 + 1500, EPOCH * 10**9], pa.timestamp("ns", "Asia/Tokyo")),
            "user_id": [7.0, float("nan")],
            "usage": [{"prompt_tokens": 5}, None],
            "model": pa.array(["m", "m"]).dictionary_encode(),
            "latency_ms": pa.array([2, None], pa.duration("s")),
            "tags": pa.array([[("plan", "pro")], None], pa.map_(pa.string(), pa.string())),
        }
    )
    pq.write_table(table, loader.write("a.parquet", ""))
    assert loader.load('timezone = "Europe/Berlin"').warnings == ()
    columns = ["source_line", "started_at", "user_id", "prompt_tokens", "latency_ms", "tags"]
    assert [tuple(row.values()) for row in loader.table().select(columns).to_pylist()] == [
        (1, datetime(2026, 3, 2, 9, 0, 0, 1), "7", 5, 2000, [("plan", "pro")]),
        (2, datetime(2026, 3, 2, 9), None, None, None, None),
    ]
