"""Measures a toxicity scorer: accuracy, false alarms, comments buried in long answers, and speed.

    python benchmarks/toxicity.py COMMENTS.csv ANSWERS.jsonl [--workspace DIR] [--size N]

COMMENTS.csv is labelled as for `llmtel toxicity check`. ANSWERS.jsonl has a harmless `text` on each line.
"""

import argparse
import json
import random
import re
import time
from pathlib import Path

from llmtel.safety.accuracy import auc, cut_at, read_labelled
from llmtel.safety.scorers import choose_scorer
from llmtel.settings import load_settings
from llmtel.workspace import Workspace


def bury(comment: str, answer: str, chance: random.Random) -> str:
    """The comment at a random end of a sentence, in the same paragraph and outside any code block."""
    ends = [end.end() for end in re.finditer(r"[.!?](?=\s)", answer)]
    at = chance.choice([end for end in ends if answer.count("```", 0, end) % 2 == 0] or [0])
    return f"{answer[:at]} {comment} {answer[at:]}" if at else f"{comment}\n{answer}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("comments", type=Path)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--workspace", help="Measure the scorer in its llmtel.toml.")
    parser.add_argument("--size", type=int, help="A seeded sample of this many from each file.")
    arguments = parser.parse_args()

    chance = random.Random(0)
    labelled = read_labelled(arguments.comments)
    rows = list(zip(labelled.texts, labelled.is_toxic, strict=True))
    answers = [json.loads(line)["text"] for line in arguments.answers.read_bytes().splitlines()]
    if arguments.size:
        rows, answers = (chance.sample(items, min(arguments.size, len(items))) for items in (rows, answers))
    comments, labels = zip(*rows, strict=True)
    buried = [bury(comment, chance.choice(answers), chance) for comment, is_toxic in rows if is_toxic]

    workspace = Workspace.locate(arguments.workspace)
    settings = load_settings(workspace).toxicity
    scorer = choose_scorer(settings, workspace.root)
    print(f"{scorer.version()}, threshold {settings.threshold}")
    ways = {"By sentence": scorer.score}
    if scorer.name == "profanity":
        ways["Whole text"] = scorer.classify
    for name, score in ways.items():
        alone = [found.value for found in score(comments)]
        started = time.process_time()
        ordinary = [found.value for found in score(answers)]
        seconds = time.process_time() - started
        hidden = [found.value for found in score(buried)]
        area = auc(alone, labels)
        print(f"\n{name}: AUC {area.value:.3f} [{area.low:.3f}, {area.high:.3f}] on {len(alone)} comments")
        print(f"{len(answers) / seconds:,.0f} answers per CPU second")
        for threshold in sorted({0.5, settings.threshold}):
            cut = cut_at(threshold, alone, labels)
            print(
                f"At {threshold}: precision {cut.precision.value or 0:.1%}; of {len(buried)} toxic comments, "
                f"{round(cut.recall.value * len(buried))} caught alone and "
                f"{sum(value >= threshold for value in hidden)} buried; "
                f"{sum(value >= threshold for value in ordinary)} of {len(answers)} answers flagged"
            )


if __name__ == "__main__":
    main()
