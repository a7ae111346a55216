"""A sheet in which people grade shadow pairs without knowing which answer is which, and the events it gives."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from llmtel.errors import UsageError
from llmtel.experiments.answers import Pair, pair_key
from llmtel.experiments.metrics import GRADE
from llmtel.text_files import read_text

SHEET_COLUMNS = ("pair", "grade", "prompt", "answer_a", "answer_b")

# What each grade gives answer A.
_GRADES = {"a": 1.0, "b": 0.0, **dict.fromkeys(("tie", "equal", "same", "draw", "both", "neither", "="), 0.5)}


def _is_shadow_first(key: str) -> bool:
    return int(key[-1], 16) % 2 == 1


def sheet_row(pair: Pair) -> list[str]:
    key = pair_key(pair.experiment, pair.variant, pair.interaction_id)
    answers = [answer.text or f"({answer.lack})" for answer in (pair.live, pair.shadow)]
    return [key, "", pair.prompt or "", *(answers[::-1] if _is_shadow_first(key) else answers)]


def grade_events(path: Path, experiment: str, listed: pa.Table) -> tuple[list[dict[str, object]], int]:
    """An event for each graded row, and the number of those rows whose pair is not among the listed ones."""
    grades = _read_grades(path)
    keys = map(partial(pair_key, experiment), listed["variant"].to_pylist(), listed["pair_id"].to_pylist())
    graded = {key: listed.slice(place, 1).to_pylist()[0] for place, key in enumerate(keys) if key in grades}
    if not graded:
        raise UsageError(
            f"No graded pair in {path} is one of {experiment}'s. Is it another experiment's sheet?"
        )
    # One time within the log serves them all: it neither stretches the log nor looks like a daily stream.
    time = max(row[side]["started_at"] for row in graded.values() for side in ("live", "shadow"))
    events = [
        {
            "timestamp": f"{time.isoformat()}Z",
            "event": "measure",
            "event_id": f"grade-{key}-{grades[key]:g}-{path.stem}",
            "name": GRADE.partition(".")[2],
            "value": grades[key] if _is_shadow_first(key) else 1 - grades[key],
            "experiment": experiment,
            "variant": row["variant"],
            "interaction_id": row["pair_id"],
        }
        for key, row in graded.items()
    ]
    return events, len(grades) - len(graded)


def _read_grades(path: Path) -> dict[str, float]:
    grades: dict[str, float] = {}
    for number, key, written in _graded_rows(path):
        grade = _GRADES.get(re.sub(r"^'?(answer[ _]?)?", "", written))
        if grade is None:
            raise UsageError(f"{path}, row {number}: '{written[:40]}' is not a grade. Write a, b or tie.")
        if grades.setdefault(key, grade) != grade:
            raise UsageError(
                f"{path}, row {number}: {key[:40]} has two different grades. Give each grader a sheet."
            )
    if not grades:
        raise UsageError(f"{path} has no grade yet. In the column grade, write a, b or tie.")
    return grades


def _graded_rows(path: Path) -> Iterator[tuple[int, str, str]]:
    """The header is the first row with both columns, under whichever separator gives one."""
    content = read_text(path)
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    for delimiter in ",;\t":
        header: list[str] = []
        for number, row in enumerate(csv.reader(io.StringIO(content, newline=""), delimiter=delimiter), 1):
            cells = [cell.strip().lower() for cell in row]
            if not header:
                header = cells if {"pair", "grade"} <= {*cells} else []
            elif (named := dict(zip(header, cells, strict=False))).get("grade"):
                yield number, named.get("pair", ""), named["grade"]
        if header:
            return
    raise UsageError(
        f"{path} has no row that names the columns pair and grade. Give the sheet that --export wrote."
    )
