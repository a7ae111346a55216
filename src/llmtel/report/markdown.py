"""Markdown for readouts, cards and Prefect artifacts, in which names from a log stay plain text."""

import re
from collections.abc import Container, Iterable, Sequence

# An underscore between two letters or digits is not markup, so metrics' names need no escapes.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def escape(text: str) -> str:
    """Put the text on one line, and escape whatever a Markdown reader would take for markup or a link."""
    return _MARKUP.sub(r"\\\g<0>", _CONTROL.sub(" ", text))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], numbers: Container[int], right: str = "---:"
) -> str:
    """Escapes every cell. The columns in `numbers` are aligned right, with `right` under their header."""
    rule = [right if column in numbers else "---" for column in range(len(header))]
    lines = [map(escape, header), rule, *(map(escape, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
