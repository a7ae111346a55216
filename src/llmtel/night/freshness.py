"""When each source last brought a record, whether a night or `llmtel ingest` loaded it."""

import glob
import os
import re
from datetime import datetime
from pathlib import Path

from fsspec.utils import glob_translate

from llmtel.ingest.files import log_files
from llmtel.warehouse.draft import Draft


def last_loads(draft: Draft) -> dict[str, datetime]:
    """By the source's path; with no sources, under "" for all logs. One that never brought any is absent."""
    with draft.connect() as connection:
        files = connection.execute(
            "select source_file, max(loaded_at) from main.loads where records > rejected "
            "group by source_file order by 2 desc"
        ).fetchall()
    if not draft.settings.sources:
        return {"": files[0][1]} if files else {}
    root = draft.workspace.root
    found = {}
    for source in draft.settings.sources:
        names = _names_of(source.path, root)
        for name, loaded_at in files:
            if names.match(name if log_files.is_url(name) else str(root / name)):
                found[log_files.without_credentials(source.path)] = loaded_at
                break
    return found


def _names_of(path: str, root: Path) -> re.Pattern[str]:
    """A pattern for the names of a source's files. They cannot be listed, since old ones may be deleted."""
    if log_files.is_url(path):
        pattern = log_files.without_credentials(path).rstrip("/")
    else:
        given = Path(os.path.expanduser(path))  # noqa: PTH111 - Path would fail on "~name" of no user.
        parts = given.parts
        plain = len(parts) if (root / given).exists() else _first_glob(parts)
        folder = os.path.realpath(root.joinpath(*parts[:plain]))
        pattern = "/".join([glob.escape(folder), *parts[plain:]])
    return re.compile(f"{glob_translate(pattern)}|{glob_translate(f'{pattern}/**')}")


def _first_glob(parts: tuple[str, ...]) -> int:
    return next((n for n, part in enumerate(parts) if glob.escape(part) != part), len(parts))
