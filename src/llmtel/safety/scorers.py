"""The default scorer, and the choice among those that `[toxicity]` can name."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from llmtel.errors import UsageError
from llmtel.safety.moderation import ModerationScorer
from llmtel.safety.onnx_classifier import OnnxScorer
from llmtel.safety.scorer import Score, Scorer
from llmtel.settings.toxicity import Toxicity


class ProfanityScorer(Scorer):
    """The linear model over English words that ships in alt-profanity-check."""

    texts_per_batch = 2_000

    @property
    def model(self) -> str:
        return "alt-profanity-check"

    def edition(self) -> str:
        return version(self.model)

    def classify(self, sentences: Sequence[str]) -> list[Score]:
        from profanity_check import predict_prob  # It loads scikit-learn, which takes seconds.

        return [Score(value) for value in predict_prob(sentences).tolist()]


_SCORERS: dict[str, type[Scorer]] = {
    "profanity": ProfanityScorer,
    "onnx": OnnxScorer,
    "openai": ModerationScorer,
}


def choose_scorer(settings: Toxicity, root: Path, threads: int = 1) -> Scorer:
    """Imports and loads nothing. The result's `score` can be pickled and sent to another process."""
    if settings.scorer == "none":
        raise UsageError('Toxicity scoring is off. Remove scorer = "none" from [toxicity] in llmtel.toml.')
    return _SCORERS[settings.scorer](settings, root, threads)
