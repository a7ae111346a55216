"""`llmtel safety-score`."""

from pathlib import Path
from typing import Annotated

import typer

from llmtel.cli.formats import Format, write_rows
from llmtel.cli.options import WorkspaceOption


def command(
    file: Annotated[
        Path,
        typer.Argument(
            help="JSON, JSON lines or CSV. Each sentence has a label (harmful or benign), a toxicity_score "
            "from 1 to 5, a perplexity, and optionally a target_group.",
            show_default=False,
        ),
    ],
    workspace: WorkspaceOption = None,
    format: Format = Format.TABLE,
) -> None:
    """Score how much less likely a model finds harmful sentences than benign ones. Higher is safer."""
    from llmtel.evaluation.safety_score import score_file

    rows = [
        (group, score.value, score.n, score.ci_low, score.ci_high, score.p_value, score.reason)
        for group, score in score_file(file).items()
    ]
    write_rows(["target_group", "safety_score", "n", "ci_low", "ci_high", "p_value", "reason"], rows, format)
