"""A summary's parts, in a form that both the terminal and a Prefect artifact can show."""

from collections.abc import Sequence
from dataclasses import dataclass

from llmtel.report.markdown import bullets, escape, table


@dataclass(frozen=True)
class Section:
    """A heading, then a table, then lines. Any of them may be empty."""

    title: str = ""
    lines: Sequence[str] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    is_numeric: bool = False
    """Whether every column but the first holds figures."""


def as_markdown(sections: Sequence[Section]) -> str:
    blocks = []
    for section in sections:
        if section.title:
            blocks.append(f"### {escape(section.title)}")
        if section.rows:
            header = section.header or [""] * len(section.rows[0])
            blocks.append(table(header, section.rows, range(1, len(header)) if section.is_numeric else ()))
        if section.lines:
            blocks.append(bullets(map(escape, section.lines)))
    return "\n\n".join(blocks)
