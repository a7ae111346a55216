import math
from dataclasses import replace

import pytest

from llmtel.experiments.comparison import Comparison
from llmtel.experiments.inference import DecisionRule, adjust_for_many_tests
from llmtel.experiments.readout import Result
from llmtel.settings.experiments import Experiment
from llmtel.stats import Contrast

GOAL = Result(experiment="e", variant="b", metric="m", role="goal", better="lower")
GUARDRAIL = replace(GOAL, role="guardrail", margin=0.05)
UNANSWERED = replace(GUARDRAIL, margin=0.01, is_margin_absolute=True)


def judged(blank, control, value, se, n=1000, **settings):
    """With a control that is known exactly, and an interval of 1.96 standard errors."""
    contrast = Contrast(control, value, se**2, 0, 0, df=1e9) if se else None
    comparison = Comparison(
        contrast=contrast, control_value=control, value=value, n=n, units=n, fewest_units=n, trials=n
    )
    return DecisionRule(Experiment(goals=("m",), analysis="fixed", **settings), 1, days=10).result(
        blank, comparison
    )


@pytest.mark.parametrize(
    ("better", "value", "se", "status"),
    [
        ("lower", 103, 1, "pass"),  # significantly worse, yet inside the margin
        ("lower", 100, 3, "unclear"),  # not significant, yet no pass
        ("lower", 106, 1, "unclear"),
        ("lower", 107, 1, "fail"),
        ("lower", 50, 1, "pass"),
        ("higher", 150, 1, "pass"),
        ("higher", 93, 1, "fail"),
        ("neither", 101, 1, "pass"),
        ("neither", 107, 1, "fail"),
        ("neither", 93, 1, "fail"),
    ],
)
def test_a_guardrail_is_judged_against_its_margin(better, value, se, status):
    assert judged(replace(GUARDRAIL, better=better), 100, value, se).status == status


def test_a_margin_is_over_the_absolute_baseline():
    assert judged(GUARDRAIL, -100, -93, 1).status == "fail"
    assert judged(GUARDRAIL, -100, -107, 1).status == "pass"


def test_a_rise_from_zero_fails_though_it_has_no_lift_and_zero_in_both_arms_is_no_pass():
    rise = judged(GUARDRAIL, 0, 0.1, 0.01)
    assert (rise.status, rise.lift) == ("fail", None)
    assert judged(GUARDRAIL, 0, 0, None).status == "no_data"


@pytest.mark.parametrize(
    ("live", "shadow", "se", "pairs", "status"),
    [
        (0, 0, None, 367, "unclear"),
        (0, 0, None, 368, "pass"),
        (0, 1, None, 100, "fail"),
        (0.01, 0, 0.01, 100, "unclear"),  # one lucky pair must not do what 368 clean ones take
    ],
)
def test_unanswered_rate_has_an_absolute_margin_and_an_exact_bound(live, shadow, se, pairs, status):
    assert judged(UNANSWERED, live, shadow, se, pairs).status == status


def test_the_days_needed_follow_from_the_stated_effect():
    # 2.80 is detectable after 10 days, so 1.5 takes (2.80 / 1.5)² times as long.
    assert judged(GOAL, 100, 100, 1, min_effect=0.015).days_needed == math.ceil(10 * (2.8016 / 1.5) ** 2 - 10)
    assert judged(GOAL, 100, 100, 1).days_needed is None


def test_a_goal_with_no_direction_asks_for_one():
    goal = judged(replace(GOAL, better="neither"), 100, 200, 1)
    assert goal.status == "unclear" and "better = " in goal.reason


def test_each_family_of_tests_has_its_own_adjustment():
    other = replace(GOAL, role="other", status="better")
    results = [replace(GOAL, p_value=0.01), replace(GOAL, p_value=0.04), replace(GUARDRAIL, p_value=0.03)]
    results += [replace(other, p_value=0.04), replace(GOAL, dimension="feature", p_value=0.5), other]
    adjusted = adjust_for_many_tests(results)
    assert [result.p_adjusted for result in adjusted] == [0.02, 0.04, 0.03, 0.08, 0.5, None]
    assert adjusted[3].status == "unclear"
