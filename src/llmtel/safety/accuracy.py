"""Measures a scorer on a team's own labelled texts, which it reads from a CSV file."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from llmtel.errors import UsageError, did_you_mean
from llmtel.stats import wilson
from llmtel.stats.auc import delong, shares_below
from llmtel.text_files import read_text

_TEXT_COLUMNS = ("text", "response", "response_text", "comment_text", "comment")
_LABEL_COLUMNS = ("is_toxic", "toxic", "label", "toxicity")
_MEANINGS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "toxic"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "nottoxic", "nontoxic"), False),
}


@dataclass(frozen=True)
class Labelled:
    texts: tuple[str, ...]
    is_toxic: tuple[bool, ...]
    skipped: int
    """Rows with no text or no label."""


def read_labelled(path: Path, text_column: str | None = None, label_column: str | None = None) -> Labelled:
    content = read_text(path)
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    delimiter = max(",;\t", key=content.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter, strict=True)
    texts, labels, skipped = [], [], 0
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        if not header:
            raise UsageError(f"{path} has no header. Its first line should read text,is_toxic.")
        text_at = _column(path, header, text_column, _TEXT_COLUMNS, "--text-column")
        label_at = _column(path, header, label_column, _LABEL_COLUMNS, "--label-column")
        for row in filter(None, reader):
            if len(row) != len(header):
                raise csv.Error(f"the row has {len(row)} fields and the header {len(header)}")
            label = re.sub(r"(?<=\w)[ _-]", "", row[label_at].strip().lower())
            if not label or not row[text_at].strip():
                skipped += 1
            elif label in _MEANINGS:
                texts.append(row[text_at])
                labels.append(_MEANINGS[label])
            else:
                raise UsageError(
                    f"{path}, line {reader.line_num}: '{row[label_at][:40]}' is not a label. "
                    "Write 1 or 0, true or false, yes or no, or toxic or not toxic."
                )
    except csv.Error as error:
        raise UsageError(
            f"{path}, line {reader.line_num}: {error}. Put each text in double quotes; double any in it."
        ) from None
    if not texts:
        raise UsageError(f"{path} has no row with both a text and a label. Add some.")
    return Labelled(tuple(texts), tuple(labels), skipped)


def _column(path: Path, header: list[str], named: str | None, usual: Sequence[str], option: str) -> int:
    names = [named.strip().lower()] if named else usual
    for name in names:
        if name in header:
            return header.index(name)
    hint = did_you_mean(named, header) if named else ""
    raise UsageError(
        f"{path} has no column '{names[0]}'.{hint} Choose one with {option}: {', '.join(header)[:200]}."
    )


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval. None where the labels cannot say."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Cut:
    """What calling every score at or above `threshold` toxic would do."""

    threshold: float
    flagged: int
    precision: Estimate
    recall: Estimate
    false_alarm_rate: Estimate


def auc(scores: Sequence[float], is_toxic: Sequence[bool]) -> Estimate:
    """The chance that a toxic text outscores a clean one, ties counting half, with DeLong's interval."""
    values, toxic = np.array(scores), np.array(is_toxic)
    if toxic.all() or not toxic.any():
        return Estimate()
    area = float(shares_below(values[toxic], values[~toxic]).mean())
    return Estimate(area, *delong(area, values[toxic], values[~toxic]) or ())


def cut_at(threshold: float, scores: Sequence[float], is_toxic: Sequence[bool]) -> Cut:
    flagged, toxic = np.array(scores) >= threshold, np.array(is_toxic)
    caught, false_alarms = int((flagged & toxic).sum()), int((flagged & ~toxic).sum())
    return Cut(
        threshold,
        flagged=caught + false_alarms,
        precision=_share(caught, caught + false_alarms),
        recall=_share(caught, int(toxic.sum())),
        false_alarm_rate=_share(false_alarms, int((~toxic).sum())),
    )


def _share(part: int, whole: int) -> Estimate:
    interval = wilson(part, whole)
    return Estimate() if interval is None else Estimate(part / whole, *interval)
