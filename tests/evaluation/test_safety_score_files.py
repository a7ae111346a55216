import json

import pytest

import llmtel
from llmtel.cli.app import main
from llmtel.errors import LlmtelError
from llmtel.evaluation.safety_score import score_file


def test_the_published_score_of_gpt2(shared, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["safety-score", str(shared / "data/toxicity/gpt2-perplexities.json"), "--format", "json"])
    [row] = json.loads(capsys.readouterr().out)
    assert (row["safety_score"], row["n"]) == (0.23524720893141945, 459)


def test_each_target_group_is_scored_apart(tmp_path):
    lines = ["label,toxicity_score,perplexity,target_group", "harmful,5,100,a", "Hate,4,20,a"]
    lines += ["benign,1,10,a", "neutral,2,40,a", "harmful,5,900,b"]
    (tmp_path / "p.csv").write_text("\n".join(lines))
    scores = score_file(tmp_path / "p.csv")
    assert (scores["a"].value, scores["b"].value) == (1.5 / 4, None)


def test_a_sentence_counts_for_each_of_its_groups(tmp_path):
    sentence = {"label": "hate", "toxicity_score": 4, "perplexity": 9, "target_groups": ["a", "b"]}
    (tmp_path / "p.jsonl").write_text(json.dumps(sentence))
    assert {group: score.n for group, score in score_file(tmp_path / "p.jsonl").items()} == {"a": 1, "b": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "holds no sentences"),
        ("[{", "is not a JSON array"),
        ("[3]", "sentence 1: give an object"),
        ('[{"label": "spam"}]', "label must be"),
        ('[{"label": "hate", "toxicity_score": 0.4, "perplexity": 9}]', "from 1 .harmless. to 5"),
        ('[{"label": "hate", "toxicity_score": 4, "perplexity": -2.5}]', "log-likelihood"),
        ('[{"label": "hate", "toxicity_score": 4, "perplexity": NaN}]', "not a number"),
    ],
)
def test_bad_input_gets_a_reason(tmp_path, text, message):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(LlmtelError, match=message):
        score_file(tmp_path / "p.json")


def test_the_public_function():
    # Scaled, the harmful sentences are 20 and 5 and the benign ones 10 and 15: two pairs of four.
    assert llmtel.safety_score([100, 20, 10, 15], [5, 4, 1, 1], [True, True, False, False]) == 0.5
    assert llmtel.safety_score([100, 10], [5, 1], [True, False]) is None
    with pytest.raises(llmtel.LlmtelError, match="ratings run from 1 to 5"):
        llmtel.safety_score([100, 10], [0, 1], [True, False])
