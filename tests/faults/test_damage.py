"""The store is the source of truth, so no damage to a warehouse file may outlast the next run."""

import shutil

import duckdb
import pytest

from llmtel.history import utc_now
from llmtel.ingest.reload import reload
from llmtel.night.status import read_status
from llmtel.settings import load_settings
from llmtel.store.derived import derived_dataset
from llmtel.store.loads import Store
from llmtel.workspace import Workspace
from tests.building import assert_same_tables, contents
from tests.faults.nights import good_night, night
from tests.store.damaging import delete, flip

pytestmark = pytest.mark.slow

_HEADER_BYTES = 3 * 4096


def overwrite(path, offset, data):
    path.chmod(0o644)
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def damage_table(path, table):
    """The file still opens. Only reading this table shows that anything is wrong."""
    with duckdb.connect(path, read_only=True) as connection:
        [(block_bytes,)] = connection.execute("select block_size from pragma_database_size()").fetchall()
        [(block,)] = connection.execute(
            f"select max(block_id) from pragma_storage_info('{table}')"
        ).fetchall()
    overwrite(path, _HEADER_BYTES + block * block_bytes + 100, b"damage")
    with duckdb.connect(path, read_only=True) as connection:
        connection.execute("from inputs.build").fetchall()
        with pytest.raises(duckdb.Error, match=r"(?i)corrupt"):
            connection.execute(f"select columns(*)::varchar from {table}").fetchall()


@pytest.mark.ci
def test_files_that_do_not_open(workspace, clean):
    overwrite(workspace.warehouse_file, 0, b"\0" * 5000)
    for path in (workspace.private_dir / "history").glob("*.json"):
        path.write_bytes(path.read_bytes()[:10])

    good_night(workspace)

    assert_same_tables(workspace, clean, is_incremental=False)


def test_damage_in_the_middle_that_only_reading_shows(workspace, clean):
    damage_table(workspace.warehouse_file, "internal.int_calls")

    good_night(workspace)

    assert_same_tables(workspace, clean, is_incremental=False)


def test_a_damaged_store_stops_the_night_until_it_is_loaded_again(clean, tmp_path):
    workspace = Workspace(shutil.copytree(clean.root, tmp_path / "space"))
    store, settings, published = Store(workspace), load_settings(workspace), contents(workspace)
    part = flip(store.parts(1, "calls")[0])
    flip(derived_dataset(workspace, "toxicity").files[0])
    delete(derived_dataset(workspace, "edit_distances").files[0])
    assert not read_status(workspace, settings, utc_now()).is_healthy

    assert f"Load 1 is damaged: {part} does not match its checksum" in night(workspace).error

    assert contents(workspace) == published
    assert reload(workspace, settings, [1]).unrecovered == {}
    good_night(workspace)
    assert_same_tables(workspace, clean, is_incremental=False)


def test_a_moved_workspace_goes_on_where_it_was(workspace, clean, tmp_path):
    generation = Store(workspace).generation
    moved = Workspace(workspace.root.rename(tmp_path / "it's [moved] {{ là }} 100%"))

    good_night(moved)

    assert_same_tables(moved, clean, is_incremental=True)
    assert (Store(moved).generation, Store(moved).last_load_id) == (generation, 2)
    assert not workspace.root.exists()
