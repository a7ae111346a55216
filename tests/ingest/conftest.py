import pytest

from tests.ingest.loading import Loader


@pytest.fixture
def loader(tmp_path):
    return Loader(tmp_path / "workspace")


@pytest.fixture
def small_splits(monkeypatch):
    """A few records to a split, and a few to a batch, so that small files meet every boundary."""
    for module in ("decoding.split", "decoding.json_splitter", "decoding.csv_splitter", "load.workers"):
        monkeypatch.setattr(f"llmtel.ingest.{module}.SPLIT_BYTES", 700)
    for module in ("decoding.cursor", "files.positions"):
        monkeypatch.setattr(f"llmtel.ingest.{module}.HEAD_BYTES", 512)
    monkeypatch.setattr("llmtel.ingest.decoding.cursor._BLOCK_BYTES", 256)
    monkeypatch.setattr("llmtel.ingest.rows.reader._BATCH_ROWS", 2)
