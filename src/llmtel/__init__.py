"""Nightly metrics and experiment readouts from OpenAI and Azure OpenAI logs.

Public: the names in `__all__`, `llmtel.capture` and `llmtel.project.PROJECT_DIR`.
"""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from llmtel.errors import LlmtelError

if TYPE_CHECKING:
    from llmtel.api import Warehouse

__all__ = ["LlmtelError", "open", "safety_score"]


def open(workspace: str | os.PathLike[str] | None = None) -> "Warehouse":
    """Open a workspace's warehouse, read-only. Default: $LLMTEL_WORKSPACE, else the current folder."""
    # Imported late: an application that only captures its calls must not pay for pandas.
    from llmtel.api import Warehouse

    return Warehouse(workspace)


def safety_score(
    perplexities: Sequence[float], ratings: Sequence[float], is_harmful: Sequence[bool]
) -> float | None:
    """What `llmtel safety-score` gives, from one entry per sentence. None without two sentences of each kind."""
    from llmtel.evaluation.safety_score import score_sentences

    return score_sentences(perplexities, ratings, is_harmful).value
