"""Publishing: the draft replaces warehouse.duckdb in one step, whoever has the old file open."""

import glob
import shutil
import stat
from pathlib import Path

from llmtel.durable import replacing
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.last_good import keep_as_last_good
from llmtel.warehouse.published import identifier, quote

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def publish(draft: Draft) -> None:
    """Make the draft the warehouse, read-only, and so the last good build.

    The rename that readers see comes last, so an error means that nothing was published. After a kill just
    before it, the digest matches no file, and the next run builds everything again.
    """
    with draft.connect() as connection:
        # `store` points at this machine's files and at users' texts; `changes` is this run's journal.
        connection.execute("drop schema if exists store cascade; drop schema if exists changes cascade")
        connection.execute("checkpoint")
        has_lost_rows = draft.expiry_folder.exists() and bool(
            connection.execute("from inputs.build where is_incremental").fetchall()
        )

    target = draft.workspace.warehouse_file
    with replacing(target) as scratch:
        shutil.move(_without_deleted_rows(draft) if has_lost_rows else draft.file, scratch)
        scratch.chmod(scratch.stat().st_mode & ~_WRITABLE)
        keep_as_last_good(draft, scratch)
        # A notebook's leftover log belongs to the old file. Replayed onto the new one, it would lose rows.
        for log in target.parent.glob(f"{glob.escape(target.name)}.wal*"):
            log.unlink(missing_ok=True)
    draft.forgetting_marker.unlink(missing_ok=True)
    for folder in (draft.spark_folder / "changes.db", draft.expiry_folder, draft.folder):
        shutil.rmtree(folder, ignore_errors=True)


def _without_deleted_rows(draft: Draft) -> Path:
    """DuckDB keeps the bytes of deleted rows in its file, so the rows that are left are copied to a new one."""
    copy = draft.folder / "copy.duckdb"
    with draft.connect() as connection:
        connection.execute(f"attach {quote(str(copy))} as copy_of_draft")
        connection.execute(f"copy from database {identifier(draft.file.stem)} to copy_of_draft")
    return copy
