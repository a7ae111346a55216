"""`llmtel dbt`."""

from typing import Annotated

import typer

from llmtel.cli.options import WorkspaceOption
from llmtel.errors import UsageError
from llmtel.workspace import Workspace

# Every option that is not declared below, --help included, is dbt's.
CONTEXT_SETTINGS = {"ignore_unknown_options": True, "help_option_names": []}


def command(
    context: typer.Context,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ARGS...",
            help="dbt's command and options, as in `build -s usage_daily`.",
            show_default=False,
        ),
    ] = None,
    workspace: WorkspaceOption = None,
    variables: Annotated[
        str,
        typer.Option("--vars", metavar="YAML", help="dbt variables, beside those that the settings give."),
    ] = "",
) -> None:
    """Run dbt on a private copy of the warehouse. The copy is deleted afterwards, and nothing is published."""
    import yaml

    from llmtel.settings import load_settings
    from llmtel.transform.sandbox import run_in_sandbox

    if not arguments or arguments == ["--help"]:
        return typer.echo(context.get_help())
    try:
        own_variables = dict(yaml.safe_load(variables) or {})
    except (yaml.YAMLError, TypeError, ValueError):
        raise UsageError("--vars takes a YAML mapping, as in --vars '{timezone: Asia/Tokyo}'.") from None
    home = Workspace.locate(workspace)
    raise typer.Exit(run_in_sandbox(home, load_settings(home), arguments, own_variables))
