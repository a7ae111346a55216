"""Writes a dbt project that holds a team's files, either beside llmtel's models or beside stand-ins for them."""

import json
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from llmtel.catalog.macros import model_configs
from llmtel.engines.duckdb_engine import DuckDBEngine, literal
from llmtel.project import PROJECT_DIR
from llmtel.text_files import decode_text
from llmtel.warehouse.draft import Draft
from llmtel.workspace import Workspace

Files = dict[str, str]
"""The text of each file, by its path in the workspace."""

_SUFFIXES = {"models": (".sql", ".yml", ".yaml", ".md"), "macros": (".sql",), "tests": (".sql",)}
_COMMENT = re.compile(r"\{#.*?#\}|/\*.*?\*/|--[^\n]*", re.DOTALL)
# A model takes its settings from its folders, so theirs go one level down, where no folder's name is llmtel's.
_OWN_MODELS = "models/custom/"
SELECTION = (f"path:{_OWN_MODELS}", "path:tests", "source:custom")


def has_models(workspace: Workspace) -> bool:
    """A clone of llmtel can serve as a workspace, and its models are not the team's."""
    if (workspace.root / "models" / "staging" / "stg_call_records.sql").exists():
        return False
    return any(is_model(path) and _read(workspace, path) != "" for path in _paths(workspace))


def is_model(path: str) -> bool:
    return path.startswith("models/") and path.lower().endswith(".sql")


def read_files(workspace: Workspace, taken: Mapping[str, str]) -> tuple[Files, dict[str, str]]:
    """The usable files, and why each other one is not. `taken` says who has each name that no model can."""
    files: Files = {}
    unusable, owners = {}, dict(taken)
    for path in _paths(workspace):
        text, name = _read(workspace, path), Path(path).stem.lower()
        if text is None:
            unusable[path] = f"{path} cannot be read as UTF-8 text."
        elif text and is_model(path) and name in owners:
            unusable[path] = f"{path} has the same name as {owners[name]}. Rename the file."
            files.pop(owners[name], None)  # Of two such files, neither is known to be the one that is meant.
        elif text:
            files[path] = text
            owners |= {name: path} if is_model(path) else {}
    return files, unusable


def _paths(workspace: Workspace) -> Iterator[str]:
    """Hidden files and folders are an editor's own."""
    for folder, suffixes in _SUFFIXES.items():
        for path in sorted((workspace.root / folder).rglob("*")):
            inside = path.relative_to(workspace.root)
            is_hidden = any(part.startswith(".") for part in inside.parts)
            if path.suffix.lower() in suffixes and not is_hidden and not path.is_dir():
                yield inside.as_posix()


def _read(workspace: Workspace, path: str) -> str | None:
    """None if it is unreadable, and "" for SQL that is all comments, such as the example that `init` leaves."""
    try:
        text = decode_text((workspace.root / path).read_bytes())
    except (OSError, UnicodeDecodeError):
        return None
    if path.startswith("macros/") or not path.lower().endswith(".sql"):
        return text
    # dbt puts a model inside brackets, where a final semicolon is an error.
    return text.rstrip().removesuffix(";") if _COMMENT.sub("", text).strip() else ""


def names_in_use(public: Collection[str], tables: Collection[str]) -> dict[str, str]:
    own = dict.fromkeys([*built_in_models(), *public], "one of llmtel's tables")
    return own | {name: f"[tables.{name}] of llmtel.toml" for name in tables}


def built_in_models() -> set[str]:
    return {path.stem for path in (PROJECT_DIR / "models").rglob("*.sql")}


def in_project(path: str) -> str:
    stem, suffix = path.rsplit(".", 1)
    return re.sub("^models/", _OWN_MODELS, f"{stem}.{suffix.lower()}")


def as_in_workspace(message: str) -> str:
    return message.replace(_OWN_MODELS, "models/")


def dbt_output(draft: Draft) -> dict[str, Any]:
    """A file that a model reads is looked for in the workspace, wherever the command was started."""
    output = DuckDBEngine(draft).dbt_output
    settings = output["settings"] | {"file_search_path": literal(draft.workspace.root)}
    return output | {"settings": settings, "threads": 1}  # A team's model may need all the memory.


def write_project(
    folder: Path, files: Files, tables: Collection[str], public: Collection[str], *, is_whole: bool
) -> None:
    """Unless it `is_whole`, each public table has only a stand-in that is never built, so that `ref` finds it.

    That parses in a fraction of the time, and leaves out every model that is not public.
    """
    shutil.rmtree(folder, ignore_errors=True)
    project = yaml.safe_load((PROJECT_DIR / "dbt_project.yml").read_text(encoding="utf-8"))
    own = {"custom": {"+materialized": "table"}}
    project["models"]["llmtel"] = project["models"]["llmtel"] | own if is_whole else own
    written = {in_project(path): text for path, text in files.items()}
    written["dbt_project.yml"] = yaml.safe_dump(project, sort_keys=False)
    if undeclared := sorted(set(tables) - _declared_tables(files)):
        source = {"name": "custom", "tables": [{"name": name} for name in undeclared]}
        written["models/team_tables.yml"] = json.dumps({"sources": [source]})

    # Only the contents are copied: an installed package's files may be read-only.
    for path in (PROJECT_DIR / "macros").rglob("*.sql"):
        written[f"macros/llmtel/{path.relative_to(PROJECT_DIR / 'macros')}"] = path.read_text("utf-8")
    if is_whole:
        for path in filter(Path.is_file, (PROJECT_DIR / "models").rglob("*")):
            written[str(path.relative_to(PROJECT_DIR))] = path.read_text("utf-8")
        for name in set(public) - built_in_models():  # Python writes these, so dbt must not replace them.
            written[f"models/public/{name}.sql"] = (
                f"{{{{ config(materialized='ephemeral') }}}} from main.{name}"
            )
    else:
        written |= _stand_ins(public)
    for name, text in written.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def _stand_ins(public: Collection[str]) -> Files:
    """The macro `metric` reads the declarations of every model that has some, public or not."""
    private = {"access": "private", "group": "llmtel"}
    models = [
        {"name": name, "config": {"meta": config["meta"], **({} if name in public else private)}}
        for name, config in model_configs().items()
    ]
    described = {"models": models, "groups": [{"name": "llmtel", "owner": {"name": "llmtel"}}]}
    stand_ins = {f"models/public/{name}.sql": "select 1" for name in {*public, *model_configs()}}
    return stand_ins | {"models/public/metrics.yml": json.dumps(described)}


def _declared_tables(files: Files) -> set[str]:
    """Those that the team's YAML lists under the source `custom`, as it must to test them."""
    declared: set[str] = set()
    for text in (text for path, text in files.items() if path.lower().endswith((".yml", ".yaml"))):
        with suppress(yaml.YAMLError, AttributeError, KeyError, TypeError):  # dbt will say what is wrong.
            sources: list[Any] = yaml.safe_load(text).get("sources", [])
            declared.update(
                table["name"] for it in sources if it["name"] == "custom" for table in it["tables"]
            )
    return declared
