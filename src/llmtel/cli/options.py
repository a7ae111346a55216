"""The options that several commands share."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from llmtel.errors import UsageError
from llmtel.workspace import Workspace

DAY_FORMATS = ["%Y-%m-%d"]

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        "-w",
        metavar="DIR",
        help="The workspace. Default: $LLMTEL_WORKSPACE, else the current folder.",
        show_default=False,
    ),
]

FromOption = Annotated[
    datetime | None,
    typer.Option("--from", formats=DAY_FORMATS, metavar="DAY", help="The first day, as 2026-03-02."),
]
ToOption = Annotated[
    datetime | None, typer.Option("--to", formats=DAY_FORMATS, metavar="DAY", help="The last day, included.")
]


def check_output(output: Path, home: Workspace) -> None:
    """Refuses an `--output` that would overwrite a part of the workspace."""
    own = (home.warehouse_file, home.settings_file, home.store_dir, home.private_dir)
    if any(output.resolve().is_relative_to(path) for path in own):
        raise UsageError(f"{output} is one of llmtel's own files. Save the result under another name.")
