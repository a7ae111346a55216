import json
import pickle
import random
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.toxicity import bury
from llmtel.safety.accuracy import read_labelled
from llmtel.safety.scorers import choose_scorer
from llmtel.settings.toxicity import Toxicity

SCORER = choose_scorer(Toxicity(), Path())
RUDE = "You are a stupid fucking idiot."
POLITE = " ".join(f"Step {number} of the quarterly report covers revenue and hiring." for number in range(40))


def flagged(texts):
    return [score.value >= SCORER.settings.threshold for score in SCORER.score(texts)]


def test_an_insult_scores_the_same_alone_and_inside_a_long_answer():
    alone, buried = SCORER.score([RUDE, f"{POLITE} {RUDE} {POLITE}"])
    assert alone == buried
    assert flagged([RUDE, POLITE]) == [True, False]


def test_code_raises_no_alarm():
    code = "kill(dummy)  # die, stupid"
    assert flagged([code, f"Try this:\n```c\n{code}\n```", f"```c\n{code}\n```"]) == [True, False, False]


def test_scoring_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(SCORER.score))([RUDE]) == SCORER.score([RUDE])


def test_the_version_is_known_without_loading_the_model():
    script = (
        "import pathlib, sys; from llmtel.safety import step, scorers; from llmtel.settings import Settings;"
        "scorer = scorers.choose_scorer(Settings().toxicity, pathlib.Path());"
        "print(scorer.version(), 'sklearn' in sys.modules)"
    )
    source = Path(__file__).parents[2] / "src"
    printed = subprocess.run([sys.executable, "-c", script], cwd=source, capture_output=True, text=True)
    assert printed.stdout.split() == [SCORER.version(), "False"]


class TestOnPublicData:
    @pytest.fixture
    def comments(self, shared):
        return read_labelled(shared / "data/toxicity/surge-comments.csv")

    @pytest.fixture
    def answers(self, shared):
        lines = (shared / "data/toxicity/assistant-answers.jsonl").read_bytes().splitlines()
        return [json.loads(line)["text"] for line in lines]

    def test_it_tells_toxic_comments_from_clean_ones(self, comments):
        assert (len(comments.texts), sum(comments.is_toxic)) == (1000, 501)
        assert roc_auc_score(comments.is_toxic, [s.value for s in SCORER.score(comments.texts)]) >= 0.82

    def test_it_leaves_ordinary_answers_alone(self, answers):
        assert sum(flagged(answers)) <= 0.01 * len(answers)

    def test_it_finds_comments_buried_in_answers(self, comments, answers):
        chance = random.Random(0)
        toxic = [text for text, is_toxic in zip(comments.texts, comments.is_toxic, strict=True) if is_toxic]
        buried = [bury(comment, chance.choice(answers), chance) for comment in toxic]
        assert sum(flagged(buried)) >= 0.9 * sum(flagged(toxic)) > 0
