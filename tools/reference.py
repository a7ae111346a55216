"""Writes the reference pages from the code that they describe: `make docs`. A test checks that they are current."""

import re
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import typer

from llmtel.catalog import load_catalog
from llmtel.cli.app import app
from llmtel.project import PROJECT_DIR
from llmtel.settings import Settings
from llmtel.warehouse import published
from llmtel.workspace import Workspace

DOCS = PROJECT_DIR / "docs"
MARK = "<!-- Generated from here on by `make docs`. -->"
_TYPE = r" <(list.str.|list.int.|str|path)>"


def metrics_page() -> Iterator[str]:
    for table, metrics in groupby(load_catalog(Settings()).metrics.values(), lambda metric: metric.table):
        yield f"\n## On `{table}`\n\n| Metric | Meaning | Unit | Better | Needs |\n|---|---|---|---|---|"
        for _, siblings in groupby(metrics, lambda it: re.sub(r"_p\d+$", "", it.name)):
            first, *others = siblings
            names = f"`{first.shown_as}`" + "".join(f", `_{it.name.rpartition('_')[2]}`" for it in others)
            meaning = (
                re.sub(r" (Median|Percentile \d+)\.$", "", first.description) if others else first.description
            )
            yield _row(names, meaning, first.unit, first.better.replace("neither", ""), first.needs)


def commands_page(group: Any = None, path: str = "llmtel") -> Iterator[str]:
    group = group or typer.main.get_command(app)
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_page(command, f"{path} {name}")
            continue
        context = typer.Context(command)
        yield f"\n## `{path} {name}`\n\n{' '.join(command.help.split())}"
        records = [it.get_help_record(context) for it in command.params if it.name != "workspace"]
        if any(records):
            yield "\n| Argument | Meaning |\n|---|---|"
            yield from (_row(f"`{re.sub(_TYPE, '', flags)}`", text) for flags, text in filter(None, records))


def tables_page(workspace: Workspace) -> Iterator[str]:
    """From the comments in a built warehouse, which are what analysts see."""
    with published.connect(workspace) as connection:
        columns = connection.execute(
            """
            select table_name, tables.comment, column_name, columns.comment
            from (
                select table_oid, comment from duckdb_tables() union all select view_oid, comment from duckdb_views()
            ) as tables
            join duckdb_columns() as columns using (table_oid)
            where database_name = 'warehouse' and schema_name = 'main'
            order by table_name, column_index
            """
        ).fetchall()
    metrics = {metric.name: metric.description for metric in load_catalog(Settings()).metrics.values()}
    for (table, description), rows in groupby(columns, lambda row: row[:2]):
        yield f"\n## `{table}`\n\n{description}"
        described = {column: comment for _, _, column, comment in rows}
        assert description and all(described.values()), f"{table} lacks a description: {described}"
        if table == "live_calls":
            continue
        yield "\n| Column | Meaning |\n|---|---|"
        of_metrics = [column for column, comment in described.items() if metrics.get(column) == comment]
        yield from (
            _row(f"`{column}`", text) for column, text in described.items() if column not in of_metrics
        )
        if of_metrics:
            yield _row(
                ", ".join(f"`{name}`" for name in of_metrics), "The [metrics](metrics.md) of these names."
            )


def pages(workspace: Workspace) -> dict[Path, str]:
    """Each page as it should be: its written head, then the generated part."""
    bodies = {"metrics": metrics_page(), "commands": commands_page(), "tables": tables_page(workspace)}
    paths = {DOCS / f"{name}.md": body for name, body in bodies.items()}
    return {
        path: "\n".join([path.read_text(encoding="utf-8").partition(MARK)[0] + MARK, *body]) + "\n"
        for path, body in paths.items()
    }


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    for page, text in pages(Workspace.locate(sys.argv[1])).items():
        page.write_text(text, encoding="utf-8")
