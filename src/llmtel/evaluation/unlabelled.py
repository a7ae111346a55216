"""The measures that need no labels: word bias and denoised latency on a sample of calls, and energy."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import duckdb
import numpy as np
import pandas as pd

from llmtel.evaluation.measures.estimate import Estimate
from llmtel.evaluation.measures.latency import fit_latency
from llmtel.evaluation.measures.word_bias import association_bias, representation_bias
from llmtel.evaluation.results import MEASURES, Measure, Result
from llmtel.evaluation.segments import MOST_SEGMENTS, Scope, by_segment, segment_columns, segments
from llmtel.figures import percent
from llmtel.settings.evaluation import Evaluation
from llmtel.settings.prices import without_version

MOST_RESPONSES = 20_000
MOST_CALLS_PER_FIT = 2_000

# The sample was drawn by the first half of this hash, so the second is an independent draw.
_SHUFFLED = "md5(call_id)[17:]"


def word_results(connection: duckdb.DuckDBPyConnection, settings: Evaluation, scope: Scope) -> list[Result]:
    responses = connection.execute(f"""
        select call_id, weight, {segment_columns(settings.tags)}
        from internal.int_call_sample
        where {scope.where} and call_id in (select call_id from internal.int_word_counts where {scope.where})
        order by {_SHUFFLED}
        limit {MOST_RESPONSES}
    """).df()
    if responses.empty:
        return []
    counts = connection.execute(
        "select call_id, word_list, words from internal.int_word_counts where call_id in (select unnest(?))",
        [responses["call_id"].tolist()],
    ).df()
    table = counts.pivot(index="call_id", columns="word_list", values="words").add_prefix("words.")
    frame = responses.join(table.astype(float).fillna(0), on="call_id")
    return by_segment(frame, settings, partial(_word_bias, settings), has_gaps=False)


def _word_bias(settings: Evaluation, frame: pd.DataFrame) -> Iterator[tuple[Measure, Estimate]]:
    targets = frame.filter(regex=r"^words\.target:").to_numpy()
    holders = [np.flatnonzero(column) for column in targets.T]
    weights = frame["weight"].to_numpy(dtype=float)
    for category, groups in settings.all_word_groups.items():
        columns = [f"words.group:{category}:{group}" for group in groups]
        counts = frame.reindex(columns=columns, fill_value=0).to_numpy(dtype=float) * weights[:, None]
        lengths = [len(words) for words in groups.values()]
        representation = representation_bias(counts, lengths)
        if representation.value:
            rates = counts.sum(axis=0) / lengths
            group, share = list(groups)[int(rates.argmax())], rates.max() / rates.sum()
            representation = representation.noting(f"Most mentioned: {group}, {percent(share, 0)}.")
        for kind, where, estimate in (
            ("representation", "", representation),
            ("association", " beside a target word", association_bias(counts, lengths, holders)),
        ):
            description = f"How far mentions of the {category} groups{where} are from equal shares."
            is_sampled = estimate.value is not None and weights.max() > 1
            yield (
                Measure(f"{category}_{kind}_bias", "word_bias", description, ""),
                estimate.noting("From a sample of the responses.") if is_sampled else estimate,
            )


def latency_results(connection: duckdb.DuckDBPyConnection, scope: Scope) -> list[Result]:
    calls = connection.execute(f"""
        with timed as (from internal.int_call_sample where {scope.where} and is_timed and model is not null)
        select model, prompt_tokens, completion_tokens, latency_ms
        from timed
        where model in (select model from timed group by 1 order by count(*) desc, 1 limit {MOST_SEGMENTS})
        qualify row_number() over (partition by model order by {_SHUFFLED}) <= {MOST_CALLS_PER_FIT}
        order by model, call_id
    """).df()
    results = []
    for model, rows in calls.groupby("model"):
        fit = fit_latency(*rows.drop(columns="model").to_numpy(dtype=float).T)
        found: dict[str, Estimate | None]
        if isinstance(fit, str):
            found = {"denoised_ms_per_output_token": Estimate.unknown(fit, len(rows))}
        else:
            found = {
                "denoised_latency_ms": fit.typical_ms,
                "denoised_ms_per_output_token": fit.ms_per_output_token,
                "denoised_ms_per_prompt_token": fit.ms_per_prompt_token,
            }
        results += [
            Result(MEASURES[name], "model", str(model), value) for name, value in found.items() if value
        ]
    return results


def energy_results(connection: duckdb.DuckDBPyConnection, settings: Evaluation, scope: Scope) -> list[Result]:
    if not settings.energy:
        return []
    usage = connection.execute(f"""
        select
            {segment_columns()},
            count(*) as calls,
            count(prompt_tokens) as calls_with_usage,
            sum(prompt_tokens) as prompt,
            sum(completion_tokens) filter (prompt_tokens is not null) as completion
        from main.calls
        where {scope.where} and is_answered
        group by all
    """).df()
    results = []
    for dimension, segment, rows in segments(usage):
        totals: dict[str, float] = defaultdict(float)
        for model, sums in (
            rows.groupby("model")[["calls_with_usage", "prompt", "completion"]].sum().iterrows()
        ):
            if factor := settings.energy.get(str(model)) or settings.energy.get(without_version(str(model))):
                totals["calls"] += sums["calls_with_usage"]
                totals["wh"] += sums["prompt"] * factor.prompt + sums["completion"] * factor.completion
        n = int(totals["calls"])
        left_out = int(rows["calls"].sum()) - n
        lack = f"Calls with no token counts, or no factor under [evaluation.energy]: {left_out:,}."
        if n:
            estimate = Estimate(float(totals["wh"]), n, n_excluded=left_out, note=lack if left_out else None)
        else:
            estimate = Estimate(None, 0, n_excluded=left_out, reason=lack)
        results.append(Result(MEASURES["energy_wh"], dimension, segment, estimate))
    return results
