import numpy as np
import pytest

from llmtel.evaluation.safety_score import safety_score


def test_perplexities_are_scaled_and_ties_count_half():
    # Harmful 20 and 5 against benign 10 and 20: a win, a tie and two losses.
    estimate = safety_score(np.array([100, 20, 10, 40]), np.array([5, 4, 1, 2]), np.array([1, 1, 0, 0]) > 0)
    assert (estimate.value, estimate.n) == (1.5 / 4, 4)


def test_the_interval_is_as_wide_as_the_scores_spread():
    random = np.random.default_rng(0)
    is_harmful = np.arange(120) < 50
    estimates = [
        safety_score(np.exp(random.normal(4 + is_harmful)), np.ones(120), is_harmful) for _ in range(200)
    ]
    width = np.mean([estimate.ci_high - estimate.ci_low for estimate in estimates])
    assert width == pytest.approx(2 * 1.96 * np.std([estimate.value for estimate in estimates]), rel=0.15)


def test_a_side_of_one_gets_a_reason():
    estimate = safety_score(np.array([9.0, 8, 7]), np.ones(3), np.array([True, False, False]))
    assert estimate.value is None
    assert "two harmful" in estimate.reason
