"""`llmtel card`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from llmtel.cli.console import out, warn
from llmtel.cli.options import FromOption, ToOption, WorkspaceOption, check_output
from llmtel.durable import replacing
from llmtel.errors import LlmtelError, UsageError
from llmtel.workspace import Workspace


class Format(StrEnum):
    MARKDOWN = "markdown"
    HTML = "html"


def command(
    feature: Annotated[
        str | None, typer.Argument(help="The feature. Default: all together.", show_default=False)
    ] = None,
    workspace: WorkspaceOption = None,
    start: FromOption = None,
    end: ToOption = None,
    format: Annotated[
        Format | None,
        typer.Option(help="Default: html for a FILE named so, else markdown.", show_default=False),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", dir_okay=False, help="Write to a file.")
    ] = None,
) -> None:
    """Write a model card: what was measured for a feature and period, and what was not."""
    from llmtel.cli import card as card_text
    from llmtel.evaluation.card import build_card
    from llmtel.evaluation.segments import Scope
    from llmtel.report.page import render_document
    from llmtel.settings import load_settings
    from llmtel.warehouse import published

    if start and end and start > end:
        raise UsageError("--from is after --to. Swap them.")
    home = Workspace.locate(workspace)
    if output:
        check_output(output, home)
    scope = Scope(feature, start.date() if start else None, end.date() if end else None)
    with published.connect(home) as connection:
        if published.is_from_spark(connection):
            raise LlmtelError(
                "A card is computed from single calls, and those stay in Spark, which built this warehouse. "
                "The table `evaluations` and the report have the same measures."
            )
        card = build_card(connection, load_settings(home), scope)

    text = card_text.markdown(card, is_demo=home.demo_marker.exists())
    is_named_html = output is not None and output.suffix.lower() in (".html", ".htm")
    if format is Format.HTML or (format is None and is_named_html):
        text = render_document(card_text.title(card), card_text.html(text))
    if output:
        with replacing(output) as scratch:
            scratch.write_text(text, encoding="utf-8")
    else:
        out.file.write(text)
    for warning in card.warnings:
        warn(warning)
