"""Starts the draft: from the last good build where that still holds, else from nothing."""

import hashlib
import json
import shutil
from importlib.metadata import version

import duckdb

from llmtel.engines import engine_of
from llmtel.project import PROJECT_DIR
from llmtel.store.loads import Store
from llmtel.transform.inputs import dbt_variables
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.expired_ids import generation_before_expiry, write_expired_ids
from llmtel.warehouse.last_good import copy_last_good

_RESULT_SETTINGS = {"accept_events", "unactionable", "prices", "deployments", "adjustments", "tool_prices"}


def start_draft(draft: Draft, full_refresh: bool) -> int:
    """Returns the first load that the draft has yet to see, which `changes.store` then holds too."""
    store = Store(draft.workspace)
    engine, generation = engine_of(draft), store.generation
    seen = 0
    if not full_refresh and copy_last_good(draft):
        expected = _fingerprint(draft, generation_before_expiry(draft, generation))
        seen = _last_load_seen(draft, expected, engine.build_mark)
    if not 0 < seen <= store.last_load_id:
        seen = 0
        draft.clear()
    mark = engine.start_build(is_from_nothing=not seen)
    if not seen:
        shutil.rmtree(draft.expiry_folder, ignore_errors=True)
    with draft.connect() as connection:
        connection.execute("drop schema if exists changes cascade; create schema changes")
        connection.execute("create table changes.store as select ?::integer as load_id", [seen + 1])
        write_expired_ids(connection, draft, is_incremental=seen > 0)
        connection.execute("create schema if not exists inputs")
        connection.execute(
            "create or replace table inputs.build as "
            "select ? as fingerprint, ? as mark, ? as last_load_id, ? as timezone, ? as is_incremental",
            [_fingerprint(draft, generation), mark, store.last_load_id, draft.settings.timezone, seen > 0],
        )
    return seen + 1


def build_variables(draft: Draft) -> dict[str, bool]:
    """For dbt: whether the draft continues the last good build, and whether records have expired since."""
    with draft.connect() as connection:
        return {
            "incremental": bool(connection.execute("from inputs.build where is_incremental").fetchall()),
            "has_expired": bool(connection.execute("from changes.expired limit 1").fetchall()),
        }


def _last_load_seen(draft: Draft, fingerprint: str, mark: str) -> int:
    """0 where the copy of the last good build would give other results today."""
    try:
        with duckdb.connect(draft.file, read_only=True) as connection:
            query = "select last_load_id from inputs.build where fingerprint = ? and mark = ?"
            row = connection.execute(query, [fingerprint, mark]).fetchone()
    except duckdb.Error:
        return 0
    return int(row[0]) if row else 0


def _fingerprint(draft: Draft, generation: str) -> str:
    """A hash of everything that can change a result, apart from new records."""
    facts = [
        generation,
        dbt_variables(draft.settings),
        draft.settings.evaluation.model_inputs(),
        draft.settings.model_dump(mode="json", include=_RESULT_SETTINGS),
        {name: budget.scope for name, budget in draft.settings.budgets.items()},
        [version(package) for package in ("llmtel", "genai-prices")],
    ]
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    digest.update((PROJECT_DIR / "dbt_project.yml").read_bytes())
    for folder in ("models", "macros"):
        for path in sorted(path for path in (PROJECT_DIR / folder).rglob("*") if path.is_file()):
            digest.update(path.read_bytes())
    return digest.hexdigest()
