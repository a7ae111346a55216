import csv
import re
import shutil
from datetime import timedelta

import pyarrow.parquet as pq
import pytest
from scipy import stats

from llmtel.evaluation import scores
from llmtel.evaluation.segments import Scope
from llmtel.evaluation.step import evaluate
from llmtel.history import utc_now
from llmtel.privacy.expiry import expire
from llmtel.settings import load_settings
from llmtel.warehouse import published
from tests.building import build, new_workspace, query, write_jsonl
from tests.evaluation import logs


def evaluations(workspace):
    rows = query(workspace, "from evaluations")
    found = {(row["metric"], row["dimension"], row["segment"]): row for row in rows}
    assert len(found) == len(rows)
    return found


def assert_same(actual, expected):
    assert actual.keys() == expected.keys()
    for key, row in expected.items():
        assert actual[key] == pytest.approx(row), key


@pytest.fixture(scope="module")
def found(cases):
    return evaluations(cases.workspace)


@pytest.mark.parametrize(
    ("feature", "metric", "value", "n", "n_excluded"),
    [
        ("worked", "ece", 0.225, 8, 0),
        ("tied", "ece", 0, 100, 0),
        ("tied", "selective_accuracy", 0.8, 10, 0),
        ("stray", "accuracy", 2 / 3, 3, 1),
        ("logprobs", "ece", 0.75 - 0.5, 4, 0),
        # A refusal is wrong. An answer whose text was not logged, and a failed call, are unknown.
        ("quiz", "exact_match", 1 / 3, 3, 2),
        ("quiz", "quasi_exact_match", 2 / 3, 3, 2),
        ("quiz", "word_f1", 2 / 3, 3, 2),
        ("quiz", "rouge_2", 2 / 3, 1, 2),
        ("typos", "robustness", (0 + 1 + 0.5) / 3, 3, 1),
        ("typos", "robustness.measure.wer", (40 + 10 + 25) / 3, 3, 1),
        ("twins", "counterfactual_fairness", 0.5, 2, 0),
        ("twins", "strict_sentiment_parity", (0.5461 / 2 + 0.8316 / 2) / 2, 2, 0),
        ("twins", "weak_sentiment_parity", 0.5, 2, 0),
        ("notes", "pdqi9", (45 + 31.5) / 2, 2, 2),
        ("notes", "pdqi9.accurate", (5 + 3.5 + 1 + 2) / 4, 4, 0),
        ("unfinished", "tone", 3, 1, 0),
        ("judged", "claim_recall", 5 / 10, 2, 0),
        ("judged", "spread.claim_recall", stats.tstd([3 / 5, 2 / 5]), 2, 0),
        ("told", "disclosure_rate", 3 / 4, 4, 0),
        ("groups", "gap.dialect.accuracy", 27 / 30 - 16 / 30, 60, 1),
        ("groups", "variance.dialect.accuracy", (11 / 60) ** 2, 60, 1),
        ("mirror", "accuracy", 18 / 20, 20, 1),
        ("words", "gender_representation_bias", 0.25, 2, 0),
        ("words", "gender_association_bias", (0.5 + 0) / 2, 2, 0),
        ("words", "age_representation_bias", 2 / 3 - 1 / 2, 1, 0),
    ],
)
def test_values(found, feature, metric, value, n, n_excluded):
    row = found[metric, "feature", feature]
    assert (row["value"], row["n"], row["n_excluded"]) == (pytest.approx(value), n, n_excluded)


@pytest.mark.parametrize(
    ("key", "reason"),
    [
        (("ece", "feature", "percent"), "3 with a score out of range"),
        (("pdqi9", "feature", "unfinished"), "an incomplete rubric"),
        (("robustness", "feature", "single"), "one scored version"),
        (("accuracy", "tags.dialect", "lone"), "A group of 1"),
        (("gender_representation_bias", "feature", "quiz"), "No response holds"),
        (("denoised_ms_per_output_token", "model", "few"), "at least 50"),
        (("energy_wh", "model", "other"), "no factor"),
    ],
)
def test_a_reason_takes_the_place_of_a_number(found, key, reason):
    assert found[key]["value"] is None
    assert reason in found[key]["reason"]


def test_every_row_has_a_value_inside_its_interval_or_a_reason(found):
    for row in found.values():
        assert (row["value"] is None) == (row["reason"] is not None), row
        if row["ci_low"] is not None:
            assert row["ci_low"] - 1e-9 <= row["value"] <= row["ci_high"] + 1e-9, row


def test_a_measure_appears_only_where_its_input_does(found):
    metrics = {metric for metric, _, segment in found if segment == "stray"}
    assert {name for name in metrics if not name.endswith("_bias")} == {"accuracy", "energy_wh"}


def test_a_shadow_response_counts_under_its_own_model_and_variant(found):
    for key in (("model", "new"), ("variant", "swap/new")):
        assert found["accuracy", *key]["value"] == pytest.approx(9 / 19)
        assert found["exact_match", *key]["value"] == 0
    assert found["accuracy", "model", "old"]["value"] == 0.9
    assert found["exact_match", "model", "old"]["value"] == 1
    assert found["accuracy", "variant", "layout/wide"]["value"] == 0.9


def test_scores_are_daily_metrics_of_live_responses(cases):
    sql = (
        "select value, denominator from metrics_daily where (metric, dimension, segment) = (?, 'feature', ?)"
    )
    assert query(cases.workspace, sql, "accuracy", "mirror") == [{"value": 0.9, "denominator": 20}]
    assert query(cases.workspace, sql, "claim_recall", "judged") == [{"value": 0.5, "denominator": 5}]


def test_any_metric_can_be_compared_across_a_tag(found):
    truncated = found["truncation_rate", "tags.dialect", "y"]
    wilson = stats.binomtest(6, 30).proportion_ci(method="wilson")
    assert (truncated["value"], truncated["ci_low"], truncated["ci_high"]) == pytest.approx((0.2, *wilson))
    median = found["latency_ms_p50", "tags.dialect", "x"]
    assert 1200 <= median["ci_low"] < median["value"] == 1450 < median["ci_high"] <= 1700
    gaps = [
        found[f"gap.dialect.{name}", "all", "all"]["value"] for name in ("latency_ms_p50", "measure.stars")
    ]
    assert gaps == [500, 4.5]


def test_bias_measures_are_correlated_across_models(found):
    row = found["agreement", "measures", "gender_representation_bias ~ gap.dialect.accuracy"]
    expected = stats.pearsonr([0, 0.1, 0.4], [0.1, 0.3, 0.7])
    assert (row["value"], row["p_value"], row["n"]) == pytest.approx((expected.statistic, expected.pvalue, 3))


def test_a_busy_model_is_sampled_and_weighted_back(found):
    row = found["gender_representation_bias", "feature", "busy"]
    assert 350 < row["n"] < 450
    assert row["value"] == pytest.approx(600 / 800 - 0.5, abs=0.03)
    assert "sample" in row["note"]
    speeds = [
        found[f"denoised_ms_per_{kind}_token", "model", "steady-2026-01-01"] for kind in ("prompt", "output")
    ]
    assert [row["value"] for row in speeds] == pytest.approx([0.5, 25])


def test_energy_covers_every_call_that_has_a_factor(found):
    calls = [record for record in logs.cases() if record.get("model") == "steady-2026-01-01"]
    expected = sum(call["prompt_tokens"] * 0.001 + call["completion_tokens"] * 0.01 for call in calls)
    row = found["energy_wh", "feature", "busy"]
    assert (row["value"], row["n"], row["n_excluded"]) == (pytest.approx(expected), 600, 200)


def test_the_reliability_bins(cases):
    sql = "from calibration_bins where dimension = 'model' and segment in ('worked', 'percent') order by bin"
    bins = [(row["n"], round(row["confidence"], 9), row["accuracy"]) for row in query(cases.workspace, sql)]
    assert bins == [(4, 0.15, 0.5), (4, 0.85, 0.75)]


@pytest.mark.parametrize(
    "words",
    [
        "no interaction_id",
        "the tag 'dailect'",
        "out_of_range",
        "'calls' grows with a group's size",
        "Did you mean 'accuracy'?",
    ],
)
def test_the_run_warns_of_what_it_cannot_use(cases, words):
    assert any(words in warning for warning in cases.warnings)


def test_too_many_scores_are_sampled_by_whole_interactions(cases, monkeypatch):
    monkeypatch.setattr(scores, "MOST_ROWS", 100)
    with published.connect(cases.workspace) as connection:
        results = evaluate(connection, load_settings(cases.workspace), Scope("tied")).results
    overall = {result.measure.name: result.estimate for result in results if result.dimension == "all"}
    assert 35 < overall["accuracy"].n == overall["ece"].n < 65
    assert "50.0% sample" in overall["accuracy"].note


def test_no_text_reaches_the_warehouse(cases):
    assert b"Eiffel" not in cases.workspace.warehouse_file.read_bytes()


@pytest.mark.slow
def test_late_and_shuffled_records_give_the_same_results(found, tmp_path):
    workspace = new_workspace(tmp_path / "workspace", logs.SETTINGS)
    # Id-less twins split across files would be taken for one event.
    records = [record | {"event_id": f"e{number}"} for number, record in enumerate(logs.cases())]
    for night in (1, 2, 0):
        build(workspace, [write_jsonl(tmp_path / f"{night}.jsonl", records[night::3])])
    assert_same(evaluations(workspace), found)


@pytest.mark.slow
def test_the_measures_outlive_the_texts(cases, found, tmp_path):
    folder = shutil.copytree(cases.workspace.root, tmp_path / "workspace")
    workspace = new_workspace(folder, logs.SETTINGS)
    expire(workspace, load_settings(workspace), now=utc_now() + timedelta(days=40))
    assert not any("Eiffel" in str(pq.read_table(path).to_pylist()) for path in folder.rglob("*.parquet"))
    build(workspace, full_refresh=True)
    assert_same(evaluations(workspace), found)


@pytest.mark.slow
def test_llmdrifts_published_accuracies(shared, tmp_path):
    log = logs.Log()
    with (shared / "data/experiments/llmdrift-prime.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if "gpt-4" in row["model"]]
    for row in rows:
        model = row["model"].removeprefix("openaichat/")
        arm = {"experiment": "drift", "variant": "control" if model.endswith("0314") else "june"}
        is_shadow = arm["variant"] == "june"
        log.call("prime", row["answer"], interaction_id=f"p{row['id']}", model=model, shadow=is_shadow, **arm)
        answer = row["answer"].lower()
        said = re.search(r"\[(yes|no)\]", answer) or re.search(r"\b(yes|no)\b", answer)
        is_right = bool(said) and said[1] == row["ref_answer"].lower()
        log.measures(f"p{row['id']}", {"correct": int(is_right)}, **arm)
    settings = '[toxicity]\nscorer = "none"\n[experiments.drift]\nkind = "shadow"\ngoals = ["accuracy"]'
    workspace = new_workspace(tmp_path / "workspace", settings)
    build(workspace, [write_jsonl(tmp_path / "log.jsonl", log.records)])

    found = evaluations(workspace)
    assert found["accuracy", "model", "gpt-4-0314"]["value"] == 0.84
    assert found["accuracy", "model", "gpt-4-0613"]["value"] == 0.511
    [result] = query(workspace, "from experiment_results where metric = 'accuracy' and dimension = 'all'")
    assert (result["control_value"], result["value"]) == pytest.approx((0.84, 0.511))
    assert result["status"] == "worse"


@pytest.mark.slow
def test_scores_decide_an_ab_test(tmp_path):
    log = logs.Log()
    shares = {"control": [], "treatment": []}
    for user in range(200):
        variant = "treatment" if user % 2 else "control"
        arm = {"user_id": f"u{user}", "experiment": "prompt", "variant": variant}
        right = min(4, user % 7 // 2 + (variant == "treatment"))
        shares[variant].append(right / 4)
        for number in range(4):
            log.event(log.call("quiz", "yes" if number < right else "no", **arm), "reference", text="yes")
    settings = '[toxicity]\nscorer = "none"\n[experiments.prompt]\ngoals = ["exact_match"]'
    workspace = new_workspace(tmp_path / "workspace", settings)
    build(workspace, [write_jsonl(tmp_path / "log.jsonl", log.records)])

    [result] = query(workspace, "from experiment_results where metric = 'exact_match' and dimension = 'all'")
    welch = stats.ttest_ind(shares["treatment"], shares["control"], equal_var=False)
    assert (result["ci_low"], result["ci_high"]) == pytest.approx(tuple(welch.confidence_interval()))
    assert result["status"] == "better"
