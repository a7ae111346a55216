"""The measures that come from `response_scores`: means, calibration, worst cases and sentiment parity."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import duckdb
import numpy as np
import pandas as pd

from llmtel.evaluation.measures import calibration
from llmtel.evaluation.measures.estimate import Estimate, Floats
from llmtel.evaluation.measures.means import FEWEST_CLUSTERS, mean_score
from llmtel.evaluation.measures.sentiment import sentiment_parity
from llmtel.evaluation.results import MEASURES, Measure, Result
from llmtel.evaluation.segments import Scope, by_segment, segment_columns, segments
from llmtel.figures import percent
from llmtel.settings.evaluation import CLAIM_SCORES, REFERENCE_SCORES, Evaluation, Scale

MOST_ROWS = 250_000

_PROBLEMS = {
    "out_of_range": "a score out of range",
    "no_value": "a measure with no value",
    "incomplete_rubric": "an incomplete rubric",
    "no_response": "a reference but no answer",
    "unknown_variant": "a variant that names no one logged response",
    "text_missing": "a text that was not logged, or had expired",
}
_WORST_CASES = {"robustness": "perturbation", "counterfactual_fairness": "counterfactual"}

_Found = Iterator[tuple[Measure, Estimate]]


def read_scores(
    connection: duckdb.DuckDBPyConnection, settings: Evaluation, scope: Scope
) -> tuple[pd.DataFrame, float]:
    """The scores, and the share of them that was read. A sample keeps prompt groups and pairs whole."""
    [(rows,)] = connection.execute(
        f"select count(*) from main.response_scores where {scope.where}"
    ).fetchall()
    share = min(1.0, MOST_ROWS / max(rows, 1))
    frame = connection.execute(f"""
        with scores as (
            select
                *,
                tags['prompt_group'] as prompt_group,
                coalesce(problem = 'unknown_variant', false) as is_stray
            from main.response_scores
            where {scope.where}
                and md5_number_lower(coalesce(tags['prompt_group'], interaction_id)) / 2 ** 64 <= {share}
        )
        select
            {segment_columns(settings.tags)}, score, run, value, weight, problem,
            tags['perturbation'] as perturbation,
            tags['counterfactual'] as counterfactual,
            dense_rank() over (order by interaction_id, variant, is_stray, experiments) as response,
            dense_rank() over (order by coalesce(prompt_group, user_id, interaction_id)) as cluster,
            -- A worst case is taken per model, so answers of different models never share a group.
            case when prompt_group is null or is_stray then 0
                else dense_rank() over (order by feature, prompt_group, model, variant) end as "group"
        from scores
        order by response, score, run
    """).df()
    return frame, share


def score_results(scores: pd.DataFrame, settings: Evaluation) -> list[Result]:
    means = scores[~scores["score"].isin(("confidence", "sentiment"))]
    sentiments = scores[(scores["score"] == "sentiment") & scores["counterfactual"].notna()]
    return [
        *by_segment(means, settings, partial(_means, settings), has_gaps=True),
        *by_segment(means[means["run"].notna()], settings, _spreads, has_gaps=False),
        *by_segment(_with_confidence(scores), settings, partial(_calibration, settings), has_gaps=True),
        *by_segment(_versions(means), settings, partial(_worst_cases, settings), has_gaps=True),
        *by_segment(sentiments, settings, partial(_parity, settings), has_gaps=False),
    ]


def calibration_bins(
    scores: pd.DataFrame, settings: Evaluation
) -> Iterator[tuple[str, str, list[calibration.Bin]]]:
    """The bins behind each overall, feature, model and variant `ece` that has a value."""
    for dimension, segment, rows in segments(_with_confidence(scores)):
        usable = rows[rows["problem"].isna()]
        if _unusable(rows) is None and len(usable) >= settings.calibration_bins:
            columns = _floats(usable, "confidence"), _floats(usable, "value")
            yield dimension, segment, calibration.reliability_bins(*columns, settings.calibration_bins)


def _means(settings: Evaluation, frame: pd.DataFrame) -> _Found:
    for score, rows in frame.groupby("score"):
        measure, scale = _describe(str(score), settings)
        usable = rows[rows["problem"].isna()]
        yield measure, _unusable(rows) or _with_exclusions(rows, _mean(usable, scale))


def _mean(rows: pd.DataFrame, scale: Scale) -> Estimate:
    clusters, responses = rows["cluster"].to_numpy(), rows["response"].to_numpy()
    count, n = len(np.unique(clusters)), len(np.unique(responses))
    are_few = count < min(n, FEWEST_CLUSTERS)
    estimate = mean_score(
        _floats(rows, "value"),
        _floats(rows, "weight"),
        responses if are_few else clusters,
        low=scale.min,
        high=scale.max,
        n=n,
    )
    note = f"The interval holds only for the users or prompt groups seen, which number {count}."
    return estimate.noting(note) if are_few and estimate.ci_low is not None else estimate


def _spreads(frame: pd.DataFrame) -> _Found:
    """Only responses that every run judged count, or the runs would differ by their responses too."""
    for score, rows in frame[frame["problem"].isna()].groupby("score"):
        measure = Measure(
            f"spread.{score}", "consistency", f"Standard deviation of {score} over a judge's runs."
        )
        runs = rows["run"].nunique()
        common = rows[rows.groupby("response")["run"].transform("size") == runs]
        if runs < 2 or common.empty:
            yield measure, Estimate.unknown("No response was judged in every one of two or more runs.")
            continue
        supported = (common["value"] * common["weight"]).groupby(common["run"]).sum()
        pooled = supported / common.groupby("run")["weight"].sum()
        n = common["response"].nunique()
        left_out = rows["response"].nunique() - n
        yield measure, Estimate(float(pooled.std()), n, n_excluded=left_out, note=f"Over {runs} runs.")


def _correctness(scores: pd.DataFrame) -> pd.DataFrame:
    """A row per response: the logged `correct`, else its quasi-exact match with the reference."""
    labelled = scores[scores["score"] == "accuracy"]
    is_matched = (scores["score"] == "quasi_exact_match") & ~scores["response"].isin(labelled["response"])
    return pd.concat([labelled.assign(is_match=False), scores[is_matched].assign(is_match=True)])


def _with_confidence(scores: pd.DataFrame) -> pd.DataFrame:
    confidences = scores.loc[scores["score"] == "confidence", ["response", "value", "problem"]]
    confidences = confidences.rename(columns={"value": "confidence", "problem": "its_problem"})
    rows = _correctness(scores).merge(confidences, on="response")
    return rows.assign(problem=rows["problem"].where(rows["problem"].notna(), rows["its_problem"]))


def _calibration(settings: Evaluation, rows: pd.DataFrame) -> _Found:
    usable = rows[rows["problem"].isna()]
    columns = _floats(usable, "confidence"), _floats(usable, "value")
    for name, function in (
        ("ece", partial(calibration.calibration_error, bins=settings.calibration_bins)),
        ("selective_accuracy", calibration.selective_accuracy),
        ("coverage_accuracy_area", calibration.coverage_accuracy_area),
    ):
        yield MEASURES[name], _unusable(rows) or _with_exclusions(rows, function(*columns))


def _versions(scores: pd.DataFrame) -> pd.DataFrame:
    """The grouped responses' scores of which a worst case is taken. Rubrics count by their totals."""
    grouped = scores[scores["group"] > 0]
    is_item = grouped["score"].str.contains(".", regex=False) & ~grouped["score"].str.startswith("measure.")
    others = grouped[~is_item & ~grouped["score"].isin(("accuracy", "exact_match", "quasi_exact_match"))]
    return pd.concat([_correctness(grouped).assign(score="accuracy"), others.assign(is_match=False)])


def _worst_cases(settings: Evaluation, frame: pd.DataFrame) -> _Found:
    for score, scored in frame.groupby("score"):
        of_score, scale = _describe(str(score), settings)
        is_original = scored["perturbation"].isna() & scored["counterfactual"].isna()
        for name, tag in _WORST_CASES.items():
            is_tagged = scored[tag].notna()
            rows = scored[(is_tagged | is_original) & scored["group"].isin(scored.loc[is_tagged, "group"])]
            if rows.empty:
                continue
            measure = MEASURES[name]
            if score != "accuracy":
                description = f"{score} on each prompt's worst {tag}."
                measure = Measure(f"{name}.{score}", measure.family, description, of_score.unit)
            yield measure, _unusable(rows) or _worst_case(rows, tag, scale, measure.unit)


def _worst_case(rows: pd.DataFrame, tag: str, scale: Scale, unit: str) -> Estimate:
    # Repeats are averaged first, or running a test more often would make its worst case worse.
    versions = rows[rows["problem"].isna()].groupby(["group", tag], dropna=False)["value"].mean()
    groups = versions.groupby("group").agg(["min", "max", "mean", "size"])
    groups = groups[groups["size"] > 1]
    left_out = rows["group"].nunique() - len(groups)
    if groups.empty:
        reason = f"Each prompt group has one scored version. Log two that differ in tags.{tag}."
        return Estimate(None, 0, n_excluded=left_out, reason=reason)
    worst = _floats(groups, "min" if scale.better == "higher" else "max")
    prompts = rows.groupby("group")["cluster"].first()[groups.index].to_numpy()
    clusters = prompts if len(set(prompts)) >= FEWEST_CLUSTERS else None
    estimate = mean_score(worst, clusters=clusters, low=scale.min, high=scale.max)
    mean = groups["mean"].mean()
    written = percent(mean) if unit == "fraction" else f"{mean:.3g}"
    estimate = estimate.noting(f"The mean over the same versions is {written}.")
    if left_out:
        estimate = estimate.noting(f"Prompt groups left out for having one scored version: {left_out:,}.")
    return _with_match_note(rows, replace(estimate, n_excluded=left_out))


def _parity(settings: Evaluation, rows: pd.DataFrame) -> _Found:
    usable = rows[rows["problem"].isna()]
    if unknown := _unusable(rows):
        strict = weak = unknown
    else:
        groups, versions = usable["group"].to_numpy(), usable["counterfactual"].to_numpy(dtype=object)
        strict, weak = sentiment_parity(
            _floats(usable, "value"), groups, versions, settings.sentiment_threshold
        )
    yield MEASURES["strict_sentiment_parity"], strict
    yield MEASURES["weak_sentiment_parity"], weak


def _describe(score: str, settings: Evaluation) -> tuple[Measure, Scale]:
    if score in ("accuracy", *REFERENCE_SCORES, *CLAIM_SCORES):
        return MEASURES[score], Scale()
    prefix, _, item = score.partition(".")
    if prefix == "measure":
        return Measure(score, "accuracy", f"Mean of the measure `{item}`.", ""), settings.scores[item]
    rubric = settings.all_rubrics[prefix]
    items = 1 if item else len(rubric.measures)
    scale = Scale(min=rubric.min * items, max=rubric.max * items, better=rubric.better)
    subject = "rating of this item" if item else f"total of the rubric's {items} items"
    return Measure(score, "rubric", f"Mean {subject}, from {scale.min:g} to {scale.max:g}.", "points"), scale


def _unusable(rows: pd.DataFrame) -> Estimate | None:
    """An estimate that says why the scores cannot be used, or None if they can.

    If half of them are out of range, the scale is wrong, and the rest fit it only by luck.
    """
    problems = rows["problem"]
    if problems.isna().any() and (problems == "out_of_range").mean() < 0.5:
        return None
    cure = " Check the scale." if (problems == "out_of_range").any() else ""
    n = rows["response"].nunique()
    return Estimate(
        None, 0, n_excluded=n, reason=f"Too few usable scores: {_problems(rows)}, of {n:,}.{cure}"
    )


def _with_exclusions(rows: pd.DataFrame, estimate: Estimate) -> Estimate:
    if left_out := rows.loc[rows["problem"].notna(), "response"].nunique():
        estimate = replace(estimate, n_excluded=left_out).noting(f"Left out: {_problems(rows)}.")
    return _with_match_note(rows, estimate)


def _with_match_note(rows: pd.DataFrame, estimate: Estimate) -> Estimate:
    if estimate.value is not None and "is_match" in rows and rows["is_match"].any():
        return estimate.noting("With no measure `correct`, a quasi-exact match counts as right.")
    return estimate


def _problems(rows: pd.DataFrame) -> str:
    counts = rows.groupby("problem")["response"].nunique()
    return ", ".join(f"{count:,} with {_PROBLEMS[str(problem)]}" for problem, count in counts.items())


def _floats(rows: pd.DataFrame, column: str) -> Floats:
    return rows[column].to_numpy(dtype=np.float64)
