import re
import shutil

import pytest

from llmtel.cli.app import main
from tests.evaluation.logs import HOSTILE

HEADINGS = ["Usefulness", "Fairness", "Safety and reliability", "Transparency", "Security and privacy"]


@pytest.fixture
def card(cases, capsys):
    def run(*arguments, status=0, workspace=cases.workspace.root):
        with pytest.raises(SystemExit) as exit:
            main(["card", *arguments, "-w", str(workspace)])
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


def test_it_has_the_five_headings_and_claims_no_compliance(card):
    text = card()
    assert re.findall(r"^## (.*)", text, re.MULTILINE) == HEADINGS
    assert text.count("**Not measured**") == 5
    assert "no claim of compliance" in text
    assert "Prompts and responses are kept for 30 days" in text
    assert "Other records are kept with no time limit" in text


def test_it_covers_one_feature_and_period(card):
    # Wilson's interval for 20 of 40.
    assert "| accuracy | all | 50% | 35.2% to 64.8% | 40 |" in card("tied", "--from", "2026-03-03")
    assert "| accuracy | all | 100% |" in card("tied", "--to", "2026-03-02")


def test_it_lists_only_what_was_not_measured(card):
    assert "- Accuracy:" in card("told")
    assert "- Disclosure to users:" not in card("told")
    assert "- Disclosure to users:" in card("tied")


def test_groups_follow_their_gap_under_fairness(card):
    fairness = card("groups").split("## ")[2]
    assert re.search(
        r"gap.dialect.accuracy \| all \| 36.7%.*\n.*lone \| no value.*\n.*dialect: x \| 90%", fairness
    )


def test_text_from_the_logs_stays_text(card, tmp_path):
    card(HOSTILE, "-o", str(tmp_path / "card.html"))
    page = (tmp_path / "card.html").read_text()
    assert "<td>&lt;b&gt;x&lt;/b&gt; | [a](http://e.test) 'y' `z`</td>" in page
    assert "<b>x" not in page
    assert "<a " not in page


def test_it_is_never_written_into_the_store(card, cases):
    assert "own files" in card("-o", str(cases.workspace.store_dir / "card.md"), status=2)


def test_mistakes_are_explained(card):
    assert "Did you mean 'tied'?" in card("tide", status=2)
    assert "from 2026-03-02 to 2026-03-03" in card("tied", "--from", "2027-01-01", status=2)
    assert "--from is after --to" in card("--from", "2026-03-03", "--to", "2026-03-02", status=2)


def test_a_warehouse_built_with_other_scales_is_refused(card, cases, tmp_path):
    shutil.copy(cases.workspace.warehouse_file, tmp_path)
    assert "Run `llmtel run` first" in card(status=1, workspace=tmp_path)
