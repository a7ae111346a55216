"""The terminal: results go to stdout; progress, warnings and errors to stderr."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console

from llmtel.progress import Progress, unwatched

# Markup and emoji codes are off, so that a feature named "[red]" or ":smile:" prints as it is.
# A pipe has no width, and a table cut to 80 columns there would lose digits.
out = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text from a log, with the control characters that would drive a terminal spelt out."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def say(text: str, style: str | None = None) -> None:
    """Print to stdout without breaking lines, so that paths and commands can be copied."""
    out.print(printable(text), style=style, soft_wrap=True)


def warn(message: str) -> None:
    err.print(f"Warning: {printable(message)}", style="yellow", soft_wrap=True)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar that vanishes when the work is done. It is drawn only on a terminal."""
    if not err.is_terminal:
        yield unwatched
        return
    from rich import progress

    columns = [progress.TextColumn(label, markup=False), progress.BarColumn(), progress.TimeElapsedColumn()]
    with progress.Progress(*columns, console=err, transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
