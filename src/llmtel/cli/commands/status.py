"""`llmtel status`."""

from typing import Annotated, Literal

import typer

from llmtel.cli.options import WorkspaceOption
from llmtel.workspace import Workspace


def command(
    workspace: WorkspaceOption = None,
    format: Annotated[Literal["table", "json"], typer.Option(help="How to print it.")] = "table",
) -> None:
    """Show the last runs, freshness, rejects, failed checks and open alerts.

    The exit status is 1 if the pipeline needs attention: the last run failed, the warehouse is missing or
    overdue, a load is damaged, a source is stale, one of your models is broken, the export failed, or an
    alert could not be sent. Alerts on metrics leave it at 0.
    """
    import json
    from dataclasses import asdict
    from datetime import datetime

    from llmtel.cli.sections import print_sections
    from llmtel.history import utc_now
    from llmtel.night.status import read_status, sections
    from llmtel.settings import load_settings

    def as_text(when: object) -> str:
        return f"{when:%Y-%m-%dT%H:%M:%SZ}" if isinstance(when, datetime) else str(when)

    place = Workspace.locate(workspace)
    status = read_status(place, load_settings(place), utc_now())
    if format == "json":
        print(json.dumps(asdict(status), indent=2, default=as_text))
    else:
        print_sections(sections(status))
    if not status.is_healthy:
        raise typer.Exit(1)
