"""What `llmtel card` writes: a card as Markdown, and that Markdown as HTML."""

from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt

from llmtel.evaluation.card import Card
from llmtel.evaluation.results import Result
from llmtel.figures import counted, figure
from llmtel.report.markdown import bullets, escape, table
from llmtel.settings.privacy import Privacy

_STYLE = "<style>.prose { max-width: 1180px; } td:nth-child(2) { min-width: 190px; }</style>\n"

_PREFACE = (
    "This card reports what the logs show, under the five headings of the Coalition for Health AI. "
    "It is not a certification, and makes no claim of compliance with any standard or law. "
    "Intervals are 95% and cover sampling noise only. Where the interval of a bias or gap reaches 0, "
    "chance alone could explain it. Shadow responses count only under their own model."
)


def title(card: Card) -> str:
    return f"Model card: {'all features' if card.feature is None else card.feature}"


def markdown(card: Card, is_demo: bool) -> str:
    live = sum(use.calls for use in card.models if not use.is_shadow)
    first, last = min(use.first_day for use in card.models), max(use.last_day for use in card.models)
    blocks = [f"# {escape(title(card))}", f"{live:,} live calls, from {first} to {last}.", _PREFACE]
    if is_demo:
        blocks.insert(1, "**The data is synthetic.** It describes no real product or model.")
    for section in card.sections:
        blocks.append(f"## {section.title}")
        if section.results:
            header = ("Measure", "Of", "Value", "Interval", "n", "Notes")
            blocks.append(table(header, _rows(section.results), range(2, 5)))
        blocks += _facts(card, section.title)
        blocks += ["**Not measured**", bullets(section.not_measured)]
    return "\n\n".join(blocks) + "\n"


def html(markdown: str) -> str:
    """The body of a page. Raw HTML is off, so nothing from a log can become a tag."""
    body: str = MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)
    return _STYLE + body.replace('style="text-align:right"', 'class="num"')


def _rows(results: Sequence[Result]) -> Iterator[Sequence[str]]:
    previous = None
    for result in results:
        measure, estimate = result.measure, result.estimate
        is_first = measure.name != previous and not result.dimension.startswith("tags.")
        previous = measure.name
        low, high = (figure(end, measure.unit) for end in (estimate.ci_low, estimate.ci_high))
        notes = [
            measure.description if is_first else None,
            estimate.reason,
            estimate.note,
            None if estimate.p_value is None else f"p = {estimate.p_value:.2g}.",
        ]
        group = f"{result.dimension.removeprefix('tags.')}: " if result.dimension.startswith("tags.") else ""
        yield (
            measure.name if is_first else "",
            group + result.segment,
            "no value" if estimate.value is None else figure(estimate.value, measure.unit),
            "" if estimate.ci_low is None else f"{low} to {high}",
            f"{estimate.n:,}",
            " ".join(note.replace("`", "") for note in notes if note),
        )


def _facts(card: Card, heading: str) -> list[str]:
    if heading == "Safety and reliability" and card.scorers:
        return [f"The toxicity scores are those of the scorer {escape(' and '.join(card.scorers))}."]
    if heading == "Transparency":
        rows = [
            (
                use.model or "not logged",
                "shadow" if use.is_shadow else "live",
                f"{use.calls:,}",
                f"{use.first_day} to {use.last_day}",
            )
            for use in card.models
        ]
        return [table(("Model", "Traffic", "Calls", "Used"), rows, [2])]
    return _retention(card.privacy) if heading == "Security and privacy" else []


def _retention(privacy: Privacy) -> list[str]:
    def kept(days: int | None) -> str:
        if days == 0:
            return "only until a run has measured them"
        return "with no time limit" if days is None else f"for {counted(days, 'day')} from loading"

    text_days = min(
        (days for days in (privacy.keep_text_days, privacy.keep_days) if days is not None), default=None
    )
    return [
        "This workspace's settings, which do not govern the source logs or any copy:",
        f"- Prompts and responses are kept {kept(text_days)} (`keep_text_days`), in the store only.\n"
        f"- Other records are kept {kept(privacy.keep_days)} (`keep_days`).\n"
        f"- User ids are {'hashed' if privacy.hash_user_ids else 'kept as logged'} (`hash_user_ids`).",
    ]
