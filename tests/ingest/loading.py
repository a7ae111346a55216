"""Small logs, and a workspace to load them into."""

import json
from pathlib import Path

import duckdb
import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from llmtel.ingest.decoding.split import Split
from llmtel.ingest.records.times import EARLIEST
from llmtel.ingest.rows.labels import clean_labels
from llmtel.ingest.rows.reader import read_split
from llmtel.ingest.step import ingest
from llmtel.settings.file import parse_settings
from llmtel.store.loads import Store
from llmtel.store.schema import CALLS, to_table
from llmtel.workspace import Workspace

TIME = "2026-03-02T09:00:00Z"
EPOCH = 1772442000
SAFE = {name: {"filtered": False, "severity": "safe"} for name in ("hate", "self_harm", "sexual", "violence")}


def call(number=0, **fields):
    """A call with no id, told from others by its prompt tokens."""
    return {"timestamp": TIME, "model": "gpt-4o", "prompt_tokens": number, "completion_tokens": 1, **fields}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def numbered(*numbers):
    return lines(*map(call, numbers))


def chat(text="Lima", **fields):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    body = {"id": "chatcmpl-1", "object": "chat.completion", "created": EPOCH, "model": "gpt-4o-2024-08-06"}
    return body | {"choices": [choice], "usage": {"prompt_tokens": 12, "completion_tokens": 3}} | fields


def chunk(text=None, finish=None, *, index=0, **fields):
    choices = (
        [{"index": index, "delta": {"content": text}, "finish_reason": finish}] if text or finish else []
    )
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": EPOCH, "model": "gpt-4o"}
    return head | {"choices": choices} | fields


def sse(*chunks, done=True):
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + (
        "data: [DONE]\n\n" if done else ""
    )


def read_records(records):
    """Read records that are already in memory, as if they were the lines of a file."""
    data = msgspec.json.Encoder().encode_lines(records)
    (rows,) = read_split(Split(data, range(1, len(records) + 1), file_time=EARLIEST), len(records) + 1)
    return rows


def calls_of(*records):
    rows = read_records(records)
    assert rows.rejects == []
    return clean_labels(to_table(rows.calls, CALLS)).to_pylist()


def assert_call(record, **expected):
    """The record is given twice, since the second of its kind takes the reader's shortcut."""
    first, second = calls_of(record, record)
    assert {name: first[name] for name in expected} == expected
    assert second == first | {"source_line": 2}


class Loader:
    def __init__(self, root: Path):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.workspace = Workspace.locate(root)

    @property
    def store(self):
        return Store(self.workspace)

    def write(self, name, content, mode="wb"):
        path = self.root / "logs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return path

    def append(self, name, content):
        return self.write(name, content, "ab")

    def load(self, settings="", **options):
        """Load the folder `logs`. `settings` continues its [[sources]] block."""
        options.setdefault("map_tasks", map)
        return ingest(self.workspace, parse_settings(f'[[sources]]\npath = "logs"\n{settings}'), **options)

    def load_paths(self, *paths, settings=""):
        return ingest(self.workspace, parse_settings(settings), paths)

    def table(self, name="calls"):
        dataset = self.store.datasets()[name]
        rows = pa.concat_tables(
            [dataset.schema.empty_table(), *(pq.ParquetFile(f).read() for f in dataset.files)]
        )
        if dataset.where == "true":
            return rows
        return duckdb.from_arrow(rows).filter(dataset.where).to_arrow_table()

    def column(self, column, name="calls"):
        return self.table(name)[column].to_pylist()

    def numbers(self):
        return sorted(self.column("prompt_tokens"))

    def rejects(self):
        return sorted(
            zip(self.column("source_line", "rejects"), self.column("reason", "rejects"), strict=True)
        )
