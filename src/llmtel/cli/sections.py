"""Prints the sections of a summary, such as that of a night."""

from collections.abc import Sequence

from rich.padding import Padding
from rich.table import Table

from llmtel.cli.console import out, printable, say
from llmtel.night.sections import Section


def print_sections(sections: Sequence[Section]) -> None:
    for number, section in enumerate(sections):
        if number:
            out.print()
        if section.title:
            say(section.title, "bold")
        if section.rows:
            out.print(Padding(_section_table(section), (0, 0, 0, 2), expand=False))
        for line in section.lines:
            say(f"  {line}")


def _section_table(section: Section) -> Table:
    table = Table(box=None, show_header=bool(section.header), header_style="dim", pad_edge=False)
    for number, name in enumerate(section.header or [""] * len(section.rows[0])):
        is_figure = section.is_numeric and number > 0
        table.add_column(name, justify="right" if is_figure else "left", overflow="fold", no_wrap=is_figure)
    for row in section.rows:
        table.add_row(*map(printable, row))
    return table
