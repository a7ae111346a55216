"""`llmtel report`."""

from llmtel.cli.console import say
from llmtel.cli.options import WorkspaceOption
from llmtel.workspace import Workspace


def command(workspace: WorkspaceOption = None) -> None:
    """Write report.html again from the published warehouse, and print its path."""
    from llmtel.report.step import write_report

    say(str(write_report(Workspace.locate(workspace))))
