"""`llmtel capacity`."""

from typing import Annotated

import typer

from llmtel.cli.formats import Format, write_rows
from llmtel.cli.options import FromOption, ToOption, WorkspaceOption
from llmtel.cli.sections import print_sections
from llmtel.errors import UsageError
from llmtel.figures import figure, percent
from llmtel.night.sections import Section
from llmtel.workspace import Workspace


def command(
    workspace: WorkspaceOption = None,
    target: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of requests that may be refused: 0.01 is 1%.")
    ] = 0.01,
    deployment: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this deployment, or on OpenAI this model.")
    ] = None,
    start: FromOption = None,
    end: ToOption = None,
    format: Annotated[Format, typer.Option(help="How to print it.")] = Format.TABLE,
) -> None:
    """Say how much quota each deployment needs, by replaying the logged demand through a rate limiter.

    By default it replays the log's last 28 days.
    """
    from dataclasses import astuple, fields

    from llmtel.capacity.advice import Advice, advise
    from llmtel.capacity.attempts import read_pools
    from llmtel.warehouse import published

    if not 0 <= target < 1:
        raise UsageError("--target is a share, from 0 to under 1. For 1% of requests, write 0.01.")
    with published.connect(Workspace.locate(workspace)) as connection:
        pools = read_pools(connection, start and start.date(), end and end.date(), deployment)
        found = [advise(pool, attempts, target) for pool, attempts in pools]
    if format is not Format.TABLE:
        return write_rows([field.name for field in fields(Advice)], map(astuple, found), format)

    days = f"{min(it.first_day for it in found)} to {max(it.last_day for it in found)}"
    doubtful = [it for it in found if (it.unexplained_share or 0) > target]
    footnotes = {
        "* Its 429s came with room to spare, so this quota will not meet the target.": doubtful,
        "Where the headers give no limit, set `limit_tpm` under [deployments.NAME].": [
            it for it in found if it.limit_tpm is None
        ],
    }
    table = Section(
        f"The least quota that would have refused at most {percent(target)} of requests, {days}",
        lines=[note for note, concerned in footnotes.items() if concerned],
        header=["Deployment", "Requests", "Throttled", "TPM now", "TPM needed", "RPM now", "RPM needed"],
        rows=[
            [
                (it.deployment or "(no name)") + (" *" if it in doubtful else ""),
                figure(it.requests),
                percent(it.throttled_share),
                *map(figure, (it.limit_tpm, it.needed_tpm, it.limit_rpm, it.needed_rpm)),
            ]
            for it in found
        ],
        is_numeric=True,
    )
    shared = [line for line in found[0].assumptions if all(line in it.assumptions for it in found)]
    shared.append("Demand stays as it was: add your own margin for growth.")
    own = [
        Section(f"For {it.deployment or '(no name)'}", lines)
        for it in found
        if (lines := [line for line in it.assumptions if line not in shared])
    ]
    return print_sections([table, Section("Assumptions", shared), *own])
