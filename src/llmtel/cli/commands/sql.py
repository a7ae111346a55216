"""`llmtel sql`."""

import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from llmtel.cli.console import err
from llmtel.cli.formats import Format, write_rows
from llmtel.cli.options import WorkspaceOption, check_output
from llmtel.errors import UsageError
from llmtel.workspace import Workspace


def command(
    query: Annotated[str, typer.Argument(help="One query, or - to read it from standard input.")],
    workspace: WorkspaceOption = None,
    format: Annotated[
        Format | None,
        typer.Option(help="Default: table; with -o, as the file's name ends.", show_default=False),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Save the result: .csv, .json or .parquet."),
    ] = None,
) -> None:
    """Run read-only SQL on the warehouse."""
    from llmtel.warehouse import published
    from llmtel.warehouse.query import check_is_query, explained_errors

    home = Workspace.locate(workspace)
    query = sys.stdin.read() if query == "-" else query
    if output:
        check_output(output, home)
        if output.suffix.lower() in (".xlsx", ".xls"):
            raise UsageError(
                f"llmtel writes no Excel files. Save it as {output.with_suffix('.csv')}, which Excel opens."
            )
    with published.connect(home) as connection, explained_errors():
        check_is_query(connection, query)
        if output and output.suffix.lower() == ".parquet":
            connection.sql(query).to_parquet(str(output))
        else:
            result = connection.execute(query)
            columns = [column[0] for column in result.description]
            rows = chain.from_iterable(iter(lambda: result.fetchmany(10_000), []))
            if output is None:
                return write_rows(columns, rows, format or Format.TABLE)
            by_name = Format.JSON if output.suffix.lower() == ".json" else Format.CSV
            with output.open("w", encoding="utf-8", newline="") as file:
                write_rows(columns, rows, format or by_name, file)
    err.print(f"Wrote {output}.", soft_wrap=True)
    return None
