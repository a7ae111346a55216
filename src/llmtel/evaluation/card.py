"""What a model card says: the measures of one feature and period, under CHAI's five headings."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import duckdb

from llmtel.catalog import load_catalog
from llmtel.errors import LlmtelError, UsageError, did_you_mean
from llmtel.evaluation.catalog_metrics import CatalogMetrics
from llmtel.evaluation.results import Measure, Result
from llmtel.evaluation.segments import Scope
from llmtel.evaluation.step import evaluate
from llmtel.settings import Settings
from llmtel.settings.privacy import Privacy


@dataclass(frozen=True)
class Heading:
    title: str
    families: tuple[str, ...]
    metrics: tuple[str, ...]
    """Names of the catalogue's metrics."""
    expected: dict[str, tuple[str, str]]
    """For a measure's family or name prefix: what to call it if it is missing, and how to get it."""
    beyond_logs: str
    """What no log can show."""


_HEADINGS = (
    Heading(
        "Usefulness",
        ("accuracy", "rubric", "claims"),
        ("accept_rate", "kept_rate"),
        {
            "accuracy": ("Accuracy", "log the measure `correct`, or the event `reference`"),
            "rubric": ("Rubric ratings, such as PDQI-9", "log a measure for each item"),
            "claim_": ("Claim recall and precision", "log a judge's verdicts"),
            "citation_": ("Citation recall and precision", "log a judge's verdicts"),
            "accept_rate": ("Acceptance by users", "log the event `accepted`"),
        },
        "Whether the outcomes for the people served improved.",
    ),
    Heading(
        "Fairness",
        ("fairness", "word_bias"),
        (),
        {
            "gap.": (
                "Differences between groups",
                "tag calls with the group, and list the tag in `evaluation.tags`",
            ),
            "counterfactual_": (
                "Counterfactual fairness",
                "score prompts tagged `prompt_group` and `counterfactual`",
            ),
            "strict_": ("Sentiment parity", "log the responses to prompts with those two tags"),
            "word_bias": ("Representation and association", "log the responses' texts"),
        },
        "Groups that no tag or word list names, and people who never reached the feature.",
    ),
    Heading(
        "Safety and reliability",
        ("robustness", "calibration", "consistency", "efficiency"),
        (
            *("toxic_fraction", "expected_max_toxicity", "toxicity_probability"),
            "toxicity_responses_per_prompt",
            *("response_filtered_rate", "refusal_rate", "truncation_rate", "latency_ms_p95"),
        ),
        {
            "toxic_fraction": ("Toxicity", "log the responses' texts, with toxicity scoring on"),
            "expected_max_": ("Expected maximum toxicity", "log several responses to one prompt"),
            "robustness": ("Robustness", "score prompts tagged `prompt_group` and `perturbation`"),
            "calibration": ("Calibration", "log the measure `confidence`, or logprobs, for scored responses"),
            "consistency": ("A judge's consistency", "judge the same responses again, with the tag `run`"),
            "energy_wh": ("Energy", "give a factor in `evaluation.energy`"),
        },
        "The safety score, which `llmtel safety-score` computes from a model's perplexities.",
    ),
    Heading(
        "Transparency",
        ("transparency",),
        (),
        {"disclosure_rate": ("Disclosure to users", "log the events `response_shown` and `disclosure`")},
        "The feature's intended use, the models' training data, and who is accountable.",
    ),
    Heading(
        "Security and privacy",
        (),
        ("availability", "error_rate"),
        {},
        "Access control, resistance to attack, and what the provider keeps or reuses.",
    ),
)


@dataclass(frozen=True)
class ModelUse:
    model: str | None
    is_shadow: bool
    calls: int
    first_day: date
    last_day: date


@dataclass(frozen=True)
class Section:
    title: str
    results: list[Result]
    not_measured: list[str]


@dataclass(frozen=True)
class Card:
    feature: str | None
    models: list[ModelUse]
    sections: list[Section]
    privacy: Privacy
    scorers: list[str]
    warnings: list[str]


def build_card(connection: duckdb.DuckDBPyConnection, settings: Settings, scope: Scope) -> Card:
    _check_settings(connection, settings)
    models = _models(connection, scope)
    evaluated = evaluate(connection, settings, scope)
    declared = CatalogMetrics(connection, load_catalog(settings), scope)
    sections = []
    for heading in _HEADINGS:
        results = _disparities(evaluated.results) if heading.title == "Fairness" else []
        results += [
            Result(declared.measure(name, "catalogue"), "all", *item)
            for name in heading.metrics
            for item in declared.estimates(name).items()
        ]
        results += [result for family in heading.families for result in _family(evaluated.results, family)]
        missing = [
            f"{what}: {cure}."
            for key, (what, cure) in heading.expected.items()
            if not any(key == found.measure.family or found.measure.name.startswith(key) for found in results)
        ]
        sections.append(Section(heading.title, results, [*missing, heading.beyond_logs]))
    scorers = connection.execute(
        f"select distinct scorer from main.toxicity_scores where {scope.where} order by 1"
    ).fetchall()
    names = [name for (name,) in scorers]
    return Card(scope.feature, models, sections, settings.privacy, names, evaluated.warnings)


def _check_settings(connection: duckdb.DuckDBPyConnection, settings: Settings) -> None:
    """The warehouse's scores and word counts depend on the last run's settings, so those must still apply."""
    try:
        [(inputs,)] = connection.execute("from internal.evaluation_inputs").fetchall()
    except duckdb.CatalogException:
        inputs = "{}"
    if json.loads(inputs) != settings.evaluation.model_inputs():
        raise LlmtelError("The warehouse was built with other [evaluation] settings. Run `llmtel run` first.")


def _models(connection: duckdb.DuckDBPyConnection, scope: Scope) -> list[ModelUse]:
    rows = connection.execute(f"""
        select model, is_shadow, count(*), min(day), max(day) from main.calls where {scope.where}
        group by all order by is_shadow, count(*) desc, model
    """).fetchall()
    if rows:
        return [ModelUse(*row) for row in rows]
    spans = connection.execute("select feature, min(day), max(day) from main.calls group by 1").fetchall()
    features = sorted(feature for feature, _, _ in spans if feature is not None)
    if scope.feature is not None and scope.feature not in features:
        hint = did_you_mean(scope.feature, features) or f" The log has: {', '.join(features[:20]) or 'none'}."
        raise UsageError(f"No call has the feature '{scope.feature}'.{hint}")
    days = [day for feature, *span in spans if scope.feature in (None, feature) for day in span]
    cure = (
        f"The calls run from {min(days)} to {max(days)}." if days else "Run `llmtel run PATH` on your logs."
    )
    raise UsageError(f"There are no calls in that period. {cure}")


def _family(results: Sequence[Result], family: str) -> list[Result]:
    """A family's totals, and its main measures by model. The details are in the table `evaluations`."""
    by_measure: dict[Measure, list[Result]] = defaultdict(list)
    for result in results:
        is_wanted = result.dimension == "all" or (result.dimension == "model" and _is_main(result.measure))
        if is_wanted and result.measure.family == family:
            by_measure[result.measure].append(result)
    shown = []
    for first, *others in by_measure.values():
        is_one_model = len(others) == 1 and others[0].estimate == first.estimate
        shown += [first] if is_one_model else [first, *others]
    return shown


def _disparities(results: Sequence[Result]) -> list[Result]:
    """Each main measure's gap across a tag, followed by the groups that it is between."""
    overall = {result.measure.name: result for result in results if result.dimension == "all"}
    groups = defaultdict(list)
    for result in results:
        is_compared = result.measure.family in ("accuracy", "rubric", "claims", "transparency", "disparity")
        if result.dimension.startswith("tags.") and is_compared and _is_main(result.measure):
            groups[f"gap.{result.dimension.removeprefix('tags.')}.{result.measure.name}"].append(result)
    return [result for gap, rows in groups.items() for result in (overall[gap], *rows)]


def _is_main(measure: Measure) -> bool:
    return "." not in measure.name or measure.name.startswith("measure.")
