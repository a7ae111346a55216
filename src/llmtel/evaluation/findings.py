"""Every measure for one scope: the whole log each night, or a card's feature and period."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations

import duckdb

from llmtel.evaluation.declared import declared_results
from llmtel.evaluation.measures.calibration import Bin
from llmtel.evaluation.measures.disparity import agreement
from llmtel.evaluation.results import MEASURES, Result
from llmtel.evaluation.scope import Scope
from llmtel.evaluation.scores import calibration_bins, read_scores, score_results
from llmtel.evaluation.traffic import energy_results, latency_results, word_results
from llmtel.figures import percent
from llmtel.settings import Settings

MOST_BIAS_MEASURES = 20


@dataclass(frozen=True)
class Findings:
    results: list[Result]
    bins: list[tuple[str, str, list[Bin]]]
    warnings: list[str]


def evaluate(connection: duckdb.DuckDBPyConnection, settings: Settings, scope: Scope) -> Findings:
    evaluation = settings.evaluation
    results, warnings = declared_results(connection, settings, scope)
    bins = []
    scores, share = read_scores(connection, evaluation, scope)
    if len(scores):
        note = f"From a {percent(share)} sample of the scored responses."
        for result in score_results(scores, evaluation):
            results.append(replace(result, estimate=result.estimate.noting(note)) if share < 1 else result)
        bins = list(calibration_bins(scores, evaluation))
    results += word_results(connection, evaluation, scope)
    results += latency_results(connection, scope)
    results += energy_results(connection, evaluation, scope)
    results += _agreements(results)
    return Findings(results, bins, warnings)


def _agreements(results: list[Result]) -> list[Result]:
    """Between each two bias measures that more than one model has."""
    by_model: dict[str, dict[str, float]] = defaultdict(dict)
    for result in results:
        name, value = result.measure.name, result.estimate.value
        is_bias = result.measure.family == "word_bias" or name.endswith("sentiment_parity")
        is_gap = name.startswith("gap.") and (name.count(".") == 2 or ".measure." in name)
        if result.dimension == "model" and value is not None and (is_bias or is_gap):
            by_model[name][result.segment] = value
    names = sorted(by_model, key=lambda name: (name.startswith("gap."), name))[:MOST_BIAS_MEASURES]
    found = []
    for first, second in combinations(names, 2):
        models = sorted(by_model[first].keys() & by_model[second].keys())
        if len(models) > 1:
            values = ([by_model[name][model] for model in models] for name in (first, second))
            found.append(Result(MEASURES["agreement"], "measures", f"{first} ~ {second}", agreement(*values)))
    return found
