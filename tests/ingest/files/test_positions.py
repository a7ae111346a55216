"""If what is saved about a file changed, every existing workspace would read its files again."""

import json

from llmtel.ingest.files.positions import Positions
from llmtel.ingest.records.source_options import SourceOptions
from tests.ingest.loading import call, lines, numbered


def test_saved_position_keeps_its_keys_and_hashes(loader):
    loader.write("a.jsonl", numbered(1))
    loader.load()
    (saved,) = json.loads((loader.store.folder(1) / "positions.json").read_text())
    del saved["file_id"], saved["signature"], saved["reader_version"]
    assert saved == {
        "name": "logs/a.jsonl",
        "reading": "1349cde127705c16",
        "offset": 101,
        "digest": "b07f02b660bdda34150a9488cdb0ce3b",
        "head": "467c2525f0c91c35",
        "has_logs": True,
        "source": "logs",
    }


def test_fingerprint_of_every_option_stays_the_same():
    options = SourceOptions(
        {"model": "m"},
        {"feature": "f"},
        "Europe/Berlin",
        {"latency_ms": 1e3},
        {"a": "b"},
        "dmy",
        ",",
        "cp1252",
    )
    assert options.fingerprint == "e6257dfd9b9f3387"


def test_a_file_is_not_compared_with_every_earlier_one_that_begins_alike(loader):
    def content(number):
        return lines({"system": "Answer briefly. " * 300} | call(number)).encode()

    for number in (1, 2, 30, 400):
        loader.write(f"{number}.json", content(number))
    loader.load()

    def found(head):
        return [position.name for position in Positions(loader.store).starting_like(head)]

    assert found(content(3)) == []
    assert found(content(2)) == ["logs/2.json"]
    assert found(content(30) + content(5)) == ["logs/30.json"]
