"""`llmtel forget`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from llmtel.cli.console import progress_bar, say, warn
from llmtel.cli.options import WorkspaceOption
from llmtel.errors import LlmtelError, UsageError
from llmtel.figures import counted
from llmtel.text_files import read_text
from llmtel.workspace import Workspace

if TYPE_CHECKING:
    from llmtel.privacy.forgetting import Forgetting

_LISTED_USERS = 5


def command(
    user: Annotated[
        list[str] | None,
        typer.Option("--user", metavar="ID", help="A user id, as the logs have it. May be repeated."),
    ] = None,
    users_file: Annotated[
        Path | None, typer.Option("--users-file", metavar="FILE", help="A file with one user id a line.")
    ] = None,
    workspace: WorkspaceOption = None,
    skip_load: Annotated[
        list[int] | None,
        typer.Option(
            "--skip-load", metavar="ID", help="Set a damaged load aside, so that the rebuild can go on."
        ),
    ] = None,
) -> None:
    """Remove people from the store and the warehouse, and from every later load. It cannot be undone."""
    from llmtel.cli.night import run_night
    from llmtel.privacy.forgetting import forget, require_store
    from llmtel.settings import load_settings

    users = _users(user or [], users_file)
    here = Workspace.locate(workspace)
    settings = load_settings(here)
    require_store(here)
    with here.lock(), progress_bar("Deleting their records"):
        done = forget(here, settings, users)
    _print_outcome(done, len(users))
    try:
        run_night(here, skip_loads=skip_load or ())
    except LlmtelError as error:
        raise LlmtelError(
            f"They are gone from the store, but stay in {here.warehouse_file.name} until `llmtel run` "
            f"succeeds. {error}"
        ) from error
    say(
        "\nThe warehouse is a new file, built without them. Your source logs are untouched, and so are "
        "backups and copies of the warehouse or the report.",
    )


def _users(given: list[str], file: Path | None) -> list[str]:
    if any(not user.strip() for user in given):
        raise UsageError("--user is empty. Give the id as the logs have it.")
    if any("\ud800" <= character <= "\udfff" for user in given for character in user):
        raise UsageError("--user is not valid text. Put the id in a UTF-8 file, and give --users-file.")
    lines = read_text(file).replace("\r", "\n").split("\n") if file else []
    listed = [line for line in lines if line.strip()]
    if file and not listed:
        raise UsageError(f"{file} is empty. Write one user id on each line.")
    if not given and not listed:
        raise UsageError("Say whom to forget, with --user ID or --users-file FILE.")
    # Stripped, as the readers strip them.
    return list(dict.fromkeys(user.strip() for user in [*given, *listed]))


def _print_outcome(done: "Forgetting", asked: int) -> None:
    say(
        f"Deleted {counted(done.call_records, 'call record')} and "
        f"{counted(done.event_records, 'event record')} of {counted(asked - len(done.unknown_users), 'user')}. "
        f"Later loads will leave out {'this user' if asked == 1 else f'all {asked:,} users'}.\n",
    )
    if unknown := done.unknown_users:
        names = ", ".join(f"'{user}'" for user in unknown[:_LISTED_USERS])
        more = f" or {len(unknown) - _LISTED_USERS:,} more" if len(unknown) > _LISTED_USERS else ""
        warn(
            f"No record in the store names {names}{more}. Unless they were forgotten before, check the "
            "spelling: an id must match exactly, in case too."
        )
    for warning in done.warnings:
        warn(warning)
