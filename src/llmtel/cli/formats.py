"""Rows as a table for people, or as CSV or JSON for programs."""

import csv
import json
import math
from collections.abc import Iterable, Sequence
from datetime import date, time
from decimal import Decimal
from enum import StrEnum
from itertools import islice
from typing import Any, TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from llmtel.cli.console import err, out, printable

Row = Sequence[Any]

_TABLE_ROWS = 1_000
_FOLDED_WIDTH = 24


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def write_rows(
    columns: Sequence[str], rows: Iterable[Row], format: Format, file: TextIO | None = None
) -> None:
    """To `file`, or to stdout."""
    if format is Format.TABLE:
        console = Console(file=file, width=out.width) if file else out
        _write_table(columns, rows, console)
    elif format is Format.CSV:
        writer = csv.writer(file or out.file, lineterminator="\n")
        writer.writerow(map(_csv_cell, columns))
        writer.writerows(map(_csv_cell, row) for row in rows)
    else:
        _write_json(columns, rows, file or out.file)


def _write_json(columns: Sequence[str], rows: Iterable[Row], file: Any) -> None:
    # An object cannot hold two columns of one name, as `select a.*, b.*` gives.
    keys = [f"{name}_{seen}" if (seen := columns[:n].count(name)) else name for n, name in enumerate(columns)]
    file.write("[")
    for number, row in enumerate(rows):
        file.write(",\n " if number else "")
        file.write(json.dumps(dict(zip(keys, map(_plain, row), strict=True)), ensure_ascii=False))
    file.write("]\n")


def _plain(value: Any) -> Any:
    """The nearest value that JSON has."""
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, str | int) else str(value)


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list | tuple | bool):
        return json.dumps(_plain(value), ensure_ascii=False)
    return str(value)


def _csv_cell(value: Any) -> str:
    # A spreadsheet runs a cell that starts like a formula; an apostrophe keeps it text.
    if isinstance(value, str) and (
        value.lstrip().startswith(tuple("=+-@")) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return "" if value is None else _as_text(value)


def _table_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}".removesuffix(".00") if 1_000 <= abs(value) < 1e15 else f"{value:.6g}"
    return "NULL" if value is None else printable(_as_text(value))


def _write_table(columns: Sequence[str], rows: Iterable[Row], console: Console) -> None:
    values = list(islice(rows, _TABLE_ROWS + 1))
    is_cut, values = len(values) > _TABLE_ROWS, values[:_TABLE_ROWS]
    names = [printable(name) for name in columns]
    cells = [[_table_cell(value) for value in row] for row in values]

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    least_width = 0
    for n, name in enumerate(names):
        is_number = any(type(row[n]) in (int, float, Decimal) for row in values)
        width = max([cell_len(name), *(cell_len(row[n]) for row in cells)])
        is_prose = width > _FOLDED_WIDTH and any(" " in row[n] for row in cells) and not is_number
        least_width += 3 + (_FOLDED_WIDTH if is_prose else width)
        table.add_column(
            Text(name), justify="right" if is_number else "left", no_wrap=not is_prose, overflow="fold"
        )

    if least_width <= console.width:
        for row in cells:
            table.add_row(*(Text(cell, style="dim" if cell == "NULL" else "") for cell in row))
        console.print(table)
    else:
        # Squeezed columns would cut numbers short, so a wide result is shown one row at a time.
        label_width = max(map(len, names))
        for row in cells or [[""] * len(names)]:
            lines = (f"{name:>{label_width}}  {cell}\n" for name, cell in zip(names, row, strict=True))
            console.print(Text("".join(lines)), soft_wrap=True)
    if is_cut:
        err.print(f"These are the first {_TABLE_ROWS:,} rows. --format csv or json gives them all.")
