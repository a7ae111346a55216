"""`llmtel init`."""

from llmtel.cli.console import say
from llmtel.cli.options import WorkspaceOption
from llmtel.errors import LlmtelError
from llmtel.workspace import Workspace

TEMPLATE = """\
# llmtel's settings. All are optional: remove the # from what you need.

timezone = "UTC"                 # where a day begins

# [[sources]]                    # read by every run; repeat it for more
# path = "logs"                  # a file, folder or glob, relative to this file

# [[prices]]                     # USD per million tokens, for a model that llmtel does not know
# model = "my-fine-tune"
# input = 1.00
# output = 4.00

# [metrics.slow_rate]            # a metric of your own
# description = "How often an answer is slower than 5 s."
# numerator = "is_answered and latency_ms > 5000"
# denominator = "is_answered"
# unit = "fraction"
# better = "lower"

# [alerts]
# notify = ["$LLMTEL_ALERT_URL"] # Apprise URLs, or the environment variables that hold them

# [[alerts.thresholds]]
# metric = "rate_429"
# above = 0.05

# [schedule]
# cron = "0 3 * * *"             # for `llmtel schedule`

# [privacy]
# keep_text_days = 30            # prompts and responses are kept for ever unless this is set
"""


def command(workspace: WorkspaceOption = None) -> None:
    """Write a short, commented llmtel.toml. One that exists is left as it is."""
    path = Workspace.locate(workspace).settings_file
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(TEMPLATE)
    except FileExistsError:
        raise LlmtelError(f"{path} exists, and was left as it is. Edit it, or move it away first.") from None
    say(f"Wrote {path}. Name your logs under [[sources]], then use `llmtel run`.")
