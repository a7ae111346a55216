"""Runs every evaluation measure, for the nightly tables `evaluations` and `calibration_bins` or for a card."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from itertools import combinations
from typing import Any

import duckdb
import pyarrow as pa

from llmtel.evaluation.catalog_metrics import catalog_results
from llmtel.evaluation.measures.calibration import Bin
from llmtel.evaluation.measures.disparity import agreement
from llmtel.evaluation.results import MEASURES, Result
from llmtel.evaluation.scores import calibration_bins, read_scores, score_results
from llmtel.evaluation.segments import Scope
from llmtel.evaluation.unlabelled import energy_results, latency_results, word_results
from llmtel.figures import percent
from llmtel.progress import Progress, unwatched
from llmtel.settings import Settings
from llmtel.settings.evaluation import Evaluation
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.tables import Columns, write_rows

MOST_BIAS_MEASURES = 20

_SEGMENT: Columns = {
    "dimension": (pa.string(), "all, feature, model, variant or tags.NAME; measures for `agreement`."),
    "segment": (pa.string(), "The dimension's value: all for totals, EXPERIMENT/VARIANT for a variant."),
}
_EVALUATIONS: Columns = {
    "metric": (pa.string(), "The measure. Names with a dot are details, such as gap.TAG.METRIC."),
    **_SEGMENT,
    "value": (pa.float64(), "NULL exactly when there is a reason."),
    "n": (pa.int64(), "The responses, prompt groups, calls or models behind the value."),
    "ci_low": (pa.float64(), "The lower end of a 95% interval. For a bias or gap, 0 means it may be chance."),
    "ci_high": (pa.float64(), "The upper end of the interval."),
    "p_value": (pa.float64(), "For `agreement`: two-sided, against no correlation, and unadjusted."),
    "n_excluded": (pa.int64(), "How many more were left out, as out of range, incomplete or unpaired."),
    "reason": (pa.string(), "Why there is no value."),
    "note": (pa.string(), "What to know when reading the value."),
    "family": (pa.string(), "The kind of measure, such as accuracy, calibration or word_bias."),
    "unit": (pa.string(), "Such as fraction, points, ms or Wh. Empty for a plain number."),
    "description": (pa.string(), "What the measure is."),
}
_BINS: Columns = {
    **_SEGMENT,
    "bin": (pa.int32(), "From 1, the least confident. Tied confidences share a bin."),
    "n": (pa.int64(), "Responses in the bin."),
    "confidence": (pa.float64(), "Their mean confidence."),
    "accuracy": (pa.float64(), "Their accuracy."),
    "ci_low": (pa.float64(), "The lower end of the accuracy's 95% interval."),
    "ci_high": (pa.float64(), "The upper end of that interval."),
}


@dataclass(frozen=True)
class Evaluated:
    results: list[Result]
    bins: list[tuple[str, str, list[Bin]]]
    warnings: list[str]


def evaluate(connection: duckdb.DuckDBPyConnection, settings: Settings, scope: Scope) -> Evaluated:
    evaluation = settings.evaluation
    results, warnings = catalog_results(connection, settings, scope)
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
    return Evaluated(results, bins, warnings)


def _agreements(results: list[Result]) -> list[Result]:
    """The correlation across models of each pair of bias measures."""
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


def write_evaluations(draft: Draft, progress: Progress = unwatched) -> list[str]:
    settings = draft.settings.evaluation
    with draft.connect() as connection:
        evaluated = evaluate(connection, draft.settings, _nightly_scope(connection, settings))
        period = f"the log's last {settings.days} days" if settings.days else "the whole log"
        description = (
            f"One row per evaluation measure and segment, over {period}. "
            "Shadow responses count only by model and variant. Never add rows up."
        )
        write_rows(connection, "main.evaluations", description, _EVALUATIONS, _evaluation_rows(evaluated))
        description = "One row per bin of the reliability diagram behind `ece` in `evaluations`."
        write_rows(connection, "main.calibration_bins", description, _BINS, _bin_rows(evaluated))
        connection.execute(
            "create or replace table internal.evaluation_inputs as select ? as inputs",
            [json.dumps(settings.model_inputs())],
        )
        warnings = evaluated.warnings + _unusable_scores(connection, settings)
    dimensions = {result.dimension for result in evaluated.results}
    return warnings + [
        f"'evaluation.tags': nothing that was evaluated has the tag '{tag}'. Check its spelling."
        for tag in settings.tags
        if f"tags.{tag}" not in dimensions and any(result.dimension == "all" for result in evaluated.results)
    ]


def _nightly_scope(connection: duckdb.DuckDBPyConnection, settings: Evaluation) -> Scope:
    if settings.days is None:
        return Scope()
    [(last_day,)] = connection.execute("select max(day) from main.interactions").fetchall()
    if last_day is None or settings.days >= last_day.toordinal():
        return Scope()
    return Scope(first_day=last_day - timedelta(settings.days - 1))


def _evaluation_rows(evaluated: Evaluated) -> list[dict[str, Any]]:
    rows = [
        {"metric": result.measure.name, "dimension": result.dimension, "segment": result.segment}
        | asdict(result.measure)
        | asdict(result.estimate)
        for result in evaluated.results
    ]
    return sorted(rows, key=lambda row: (row["family"], row["metric"], row["dimension"], row["segment"]))


def _bin_rows(evaluated: Evaluated) -> list[dict[str, Any]]:
    return [
        {"dimension": dimension, "segment": segment, "bin": number, "confidence": part.confidence}
        | {"accuracy": part.accuracy.value}
        | asdict(part.accuracy)
        for dimension, segment, bins in evaluated.bins
        for number, part in enumerate(bins, start=1)
    ]


def _unusable_scores(connection: duckdb.DuckDBPyConnection, settings: Evaluation) -> list[str]:
    """Warnings cover only the days that this run changed, so that they are not repeated every night."""
    [(orphans,)] = connection.execute(
        """
        select count(*) from main.events
        where interaction_id is null and day in (select day from changes.int_events)
            and (event = 'reference' or (event = 'measure' and name in (select unnest(?))))
        """,
        [[measure for measure, *_ in settings.logged_scores()]],
    ).fetchall()
    [(responses, problems)] = connection.execute("""
        select count(distinct interaction_id), string_agg(distinct problem, ', ' order by problem)
        from main.response_scores
        where problem <> 'no_response' and day in (select day from changes.response_scores)
    """).fetchall()
    warnings = []
    if orphans:
        warnings.append(
            f"`evaluations` leaves out the scores and references that have no interaction_id ({orphans:,}). "
            "Give each the id of the interaction that it judges."
        )
    if responses:
        warnings.append(
            f"Scores cannot be used ({problems}) in {responses:,} interaction{'s' * (responses > 1)}. "
            "See the column `problem` of the table response_scores."
        )
    return warnings
