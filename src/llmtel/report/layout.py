"""What the report shows, and in which order. Definitions come from the catalogue, not from here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Panel:
    kind: str
    """A function of `PANELS`, which assets/panels.js, section_panels.js and tools.js fill."""
    title: str
    """`{by}` stands for the dimension that the reader has chosen to break down by."""
    about: str
    metrics: tuple[str, ...]
    palette: str = "series"
    is_wide: bool = False
    ranking: str = ""
    """How the lines are chosen where there are too many segments: "the 6 with the most errors"."""


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    what_to_log: str
    tiles: dict[str, str]
    """Each tile's label, by the name of its metric."""
    panels: tuple[Panel, ...] = ()


@dataclass(frozen=True)
class Stage:
    count: str
    label: str
    rate: str | None = None
    of: str = ""


def _percentiles(name: str, title: str, about: str) -> Panel:
    return Panel("lines", title, about, tuple(f"{name}_p{n}" for n in (50, 95, 99)), palette="steps")


STAGES = (
    Stage("opportunities", "Opportunities"),
    Stage("prompts", "Prompts", "prompt_rate", "opportunities"),
    Stage("responses", "Responses", "response_rate", "prompts"),
    Stage("seen", "Seen", "seen_rate", "responses"),
    Stage("accepts", "Accepted", "accept_rate", "seen"),
    Stage("kept", "Kept", "kept_rate", "checked"),
)

OVERVIEW = (
    "spend_usd",
    "calls",
    "rate_429",
    "latency_ms_p95",
    "accept_rate",
    "wau",
    "error_rate",
    "total_tokens",
)
"""The first six that the logs can give lead the report."""

DRIVER_INPUTS = ("answered_calls", "priced_calls", "output_cost_usd", "cached_cost_usd", "cached_tokens")
"""Metrics that only the panel "What moved the spend" needs. They have no tile or chart of their own."""

COST = Section(
    "cost",
    "Spend and tokens",
    "For a cost, log each call's `model` and `usage`. Give `[[prices]]` for a model that has no list price.",
    {
        "spend_usd": "Spend",
        "cost_usd": "Token cost of live calls",
        "shadow_cost_usd": "Token cost of shadow calls",
        "cost_per_interaction": "Cost per interaction",
        "cost_per_accept": "Cost per accept",
        "calls": "Calls",
        "total_tokens": "Tokens",
        "tokens_per_call": "Tokens per call",
        "wasted_tokens": "Wasted tokens",
    },
    (
        Panel(
            "by_segment",
            "Spend by {by}",
            "The known bill each day.",
            ("spend_usd", "cost_usd"),
        ),
        Panel(
            "drivers",
            "What moved the spend",
            "Causes that add up to the change. Point at one, or tap it, to see its features.",
            ("spend_usd", "cost_usd", *DRIVER_INPUTS),
        ),
        Panel("by_model", "Spend by model", "The known bill each day.", ("spend_usd",)),
        Panel("bars", "Tokens", "As the provider reported them.", ("prompt_tokens", "completion_tokens")),
        Panel(
            "table",
            "Side by side, by {by}",
            "",
            (
                "calls",
                "spend_usd",
                "tokens_per_call",
                "rate_429",
                "error_rate",
                "accept_rate",
                "cost_per_accept",
            ),
            is_wide=True,
        ),
    ),
)

THROTTLING = Section(
    "throttling",
    "429s and errors",
    "Log every attempt with its `status_code`, failures and retries too.",
    {
        "rate_429": "429 rate",
        "responses_429": "429s",
        "error_rate": "Error rate",
        "availability": "Availability",
        "truncation_rate": "Truncated",
        "rps_peak": "Peak calls a second",
    },
    (
        Panel("lines", "Failed attempts", "As a share of the day's calls.", ("rate_429", "error_rate")),
        Panel("hours", "429s through the day", "Attempts refused in each hour.", ("responses_429",)),
        Panel("segment_lines", "429 rate by {by}", "", ("rate_429",), ranking="most 429s"),
        Panel("segment_lines", "Error rate by {by}", "", ("error_rate",), ranking="most errors"),
    ),
)

LATENCY = Section(
    "latency",
    "Latency",
    "Log `latency_ms` with each answered call, and `ttft_ms` with streams.",
    {
        "latency_ms_p50": "Latency, median",
        "latency_ms_p95": "Latency, p95",
        "ttft_ms_p95": "First token, p95",
        "tokens_per_second_p50": "Tokens a second, median",
    },
    (
        _percentiles("latency_ms", "Latency", "From the start of an answered call to its last token."),
        _percentiles("ttft_ms", "Time to first token", "At the API, for streamed calls."),
        _percentiles("first_render_ms", "Time to first render", "What the user waited, retries included."),
        Panel("segment_lines", "Latency, p95, by {by}", "", ("latency_ms_p95",), ranking="slowest days"),
        Panel("components", "Components, p95", "The product's own steps.", ("component_ms_p95",)),
    ),
)

AGENTS = Section(
    "agents",
    "Agents and tools",
    "",
    {
        "tool_calls": "Tool calls",
        "tool_error_rate": "Tool error rate",
        "loop_rate": "Interactions that loop",
        "looped_tokens": "Tokens in loops",
        "steps_per_interaction": "Steps per interaction",
        "failed_interaction_rate": "Interactions that fail",
        "interaction_ms_p50": "Interaction time, median",
        "interaction_ms_p95": "Interaction time, p95",
    },
    (
        Panel(
            "by_tool",
            "Failures by tool",
            "Of the tool calls whose result is logged.",
            ("tool_error_rate",),
            ranking="most failures",
        ),
        Panel(
            "lines",
            "Loops and failures",
            "Interactions that repeat a tool call three times or more, and those whose last call fails.",
            ("loop_rate", "failed_interaction_rate"),
        ),
        Panel(
            "tools",
            "Tools side by side",
            "",
            ("tool_calls", "tool_error_rate", "ms_per_tool_call"),
            is_wide=True,
        ),
        Panel(
            "table",
            "Tools and steps, by {by}",
            "The figures above are over all the chosen traffic, with tools or without.",
            (
                "tool_calls",
                "tool_error_rate",
                "steps_per_interaction",
                "loop_rate",
                "failed_interaction_rate",
            ),
            is_wide=True,
        ),
    ),
)
"""It is left out where the logs have no tool call."""

SAFETY = Section(
    "safety",
    "Filters and toxicity",
    "Log whole response and error bodies: they hold the filter's verdicts and the text to score.",
    {
        "prompt_filtered_rate": "Prompts filtered",
        "response_filtered_rate": "Responses filtered",
        "refusal_rate": "Refusals",
        "toxic_fraction": "Toxic responses",
        "expected_max_toxicity": "Expected max toxicity",
        "toxicity_probability": "Toxicity probability",
    },
    (
        Panel(
            "categories",
            "Filter verdicts by category",
            "Calls blocked, and calls flagged but let through.",
            ("prompt_filtered_rate",),
        ),
        Panel(
            "lines",
            "Filtered and refused",
            "Prompts as a share of calls; responses and refusals as a share of answers.",
            ("prompt_filtered_rate", "response_filtered_rate", "refusal_rate"),
        ),
        Panel(
            "band",
            "Toxic responses",
            "As a share of those scored, with each day's 95% Wilson interval.",
            ("toxic_fraction", "toxic_fraction_low", "toxic_fraction_high"),
        ),
        Panel("toxic_kinds", "Toxic responses by category", "Among those scored.", ("toxic_fraction",)),
    ),
)

FUNNEL = Section(
    "funnel",
    "Funnel",
    "Log events such as `response_shown` and `accepted`, with the `interaction_id` of their call.",
    {
        "accept_rate": "Accept rate",
        "kept_rate": "Kept rate",
        "rejects": "Rejects",
        "unused_tokens": "Tokens never seen",
        "thumbs_up": "Thumbs up",
        "thumbs_down": "Thumbs down",
        "vote_rate": "Share that got a vote",
        "kept_edit_distance": "Characters changed in kept text",
    },
    (
        Panel(
            "funnel",
            "From opportunity to kept text",
            "Interactions. A stage counts only the features that log it, so each rate has its own base.",
            tuple(name for stage in STAGES for name in (stage.count, stage.rate) if name),
        ),
        Panel(
            "lines",
            "Rates over time",
            "Each over the stage before. Accepts can arrive late, so the last days may still rise.",
            ("response_rate", "seen_rate", "accept_rate", "kept_rate"),
        ),
    ),
)

RETENTION = Section(
    "retention",
    "Users and retention",
    "Log a `user_id` with each call.",
    {
        "dau": "Daily users",
        "wau": "Weekly users",
        "mau": "Users in 28 days",
        "new_users": "New users",
        "retention_d1": "Back on day 1",
        "retention_d7": "Back on day 7",
        "conversations": "Conversations",
        "conversation_length": "Conversation length",
    },
    (
        Panel("lines", "Active users", "Daily, and over a trailing 7 and 28 days.", ("dau", "wau", "mau")),
        Panel(
            "cohorts",
            "Retention by cohort",
            "New users (in brackets) who came back. In a log's first weeks, old users look new.",
            ("new_users", "retention_d1", "retention_d7", "retention_d28"),
        ),
        Panel(
            "table",
            "New users by {by}",
            "A user is new in the segment of their first call, and is back if they return to any.",
            ("new_users", "retention_d1", "retention_d7", "conversations"),
            is_wide=True,
        ),
    ),
)

COLLABORATION = Section(
    "collaboration",
    "Collaboration",
    "Log the events `document_edit`, `document_view` and `document_action`, with a `document_id`.",
    {
        "documents_edited_with_llm": "Documents the LLM edited",
        "creators_per_document": "Creators per document",
        "editing_seconds_per_user": "Editing time per user",
        "artifacts": "Artifacts",
        "llm_documents_read": "LLM-edited documents read",
        "readers_per_document": "Readers per document",
        "reading_seconds_per_document": "Reading time",
        "actions_per_llm_document": "Actions per LLM document",
    },
    (
        Panel(
            "bars", "Who wrote it", "Characters added to documents.", ("user_chars_added", "llm_chars_added")
        ),
        Panel(
            "lines",
            "Documents with LLM edits",
            "Edited by the LLM that day, and read that day after any such edit.",
            ("documents_edited_with_llm", "llm_documents_read"),
        ),
    ),
)

OWN = Section("own", "Your metrics", "Declare `[metrics.NAME]` in llmtel.toml, or log `measure` events.", {})

HEALTH = Section(
    "health",
    "Data health",
    "",
    {
        "usage_coverage": "Answers with usage",
        "price_coverage": "Answers with a token cost",
        "spend_coverage": "Answers counted in spend",
    },
)

SECTIONS = (COST, THROTTLING, LATENCY, AGENTS, SAFETY, FUNNEL, RETENTION, COLLABORATION, OWN, HEALTH)

LEGENDS = {
    "prompt_tokens": "Prompt",
    "completion_tokens": "Completion",
    "retention_d28": "Back on day 28",
    "response_rate": "Response rate",
    "seen_rate": "Seen rate",
    "user_chars_added": "Users",
    "llm_chars_added": "The LLM",
    "documents_edited_with_llm": "Edited",
    "llm_documents_read": "Read",
} | {f"{name}_p{n}": f"p{n}" for name in ("latency_ms", "ttft_ms", "first_render_ms") for n in (50, 95, 99)}
"""Names for a chart's legend, for the metrics that have no tile or whose tile's label is too long."""

BASES = {
    "accept_rate": "seen",
    "kept_rate": "checked",
    "vote_rate": "responses",
    "toxic_fraction": "scored",
    "retention_d1": "new users",
    "retention_d7": "new users",
}
"""What a rate's denominator counts, where the tile should say how many."""

COVERAGES = {"spend_usd": "spend_coverage", "cost_usd": "price_coverage", "total_tokens": "usage_coverage"}
"""For a total that leaves out unknown calls, the metric that says how many it knows."""
