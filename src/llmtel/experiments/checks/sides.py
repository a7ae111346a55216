"""Whether the two sides of a shadow test did the same work, and both gave an answer."""

from collections.abc import Iterator

import numpy as np

from llmtel.experiments.checks.evidence import NOT_KEPT, Evidence, Finding, Rates, compare_rates, invalid
from llmtel.experiments.design import PairedDesign
from llmtel.figures import counted, percent
from llmtel.stats import Sums

_LEAST_DIFFERENCE = 0.005
_LEAST_CHAINED = 0.01
# An agent that merely needs fewer steps still takes a second one now and then.
_LONE_SHARE = 0.75
_LEAST_STEPS = 0.05

_CURE = (
    'If only some calls are mirrored, set `compare = "calls"`. '
    'If the candidate does the whole job, set `compare = "interactions"`.'
)


def check(evidence: Evidence) -> Iterator[Finding]:
    design, variant = evidence.design, evidence.variant
    if not isinstance(design, PairedDesign):
        yield Finding("skipped", "It is not a shadow test.")
    elif not design.sums["pairs"].has_column("pairs__live_steps"):
        yield NOT_KEPT
    else:
        yield from _unequal_work(design, variant)
        yield from _empty_answers(design, variant)
        yield Finding(
            "pass", f"{variant} does the same work as the live side, and leaves no more answers empty."
        )


def _rates(design: PairedDesign, variant: str, live: list[str], shadow: list[str]) -> Rates | None:
    """Sums of the named counts of each side, per pair in which both sides answered."""
    pairs = design.counts(variant, "both_answered")
    control, value = (
        Sums(
            np.sum([design.counts(variant, f"{side}_{part}") for part in parts], axis=0)[pairs > 0],
            pairs[pairs > 0],
        )
        for side, parts in (("live", live), ("shadow", shadow))
    )
    return compare_rates(control, value, is_paired=True)


def _unequal_work(design: PairedDesign, variant: str) -> Iterator[Finding]:
    declared = design.plan.settings.compare
    pairs, chained, lone = (
        design.counts(variant, part).sum() for part in ("both_answered", "live_chained", "shadow_lone")
    )
    tools, steps = (_rates(design, variant, [part], [part]) for part in ("tool", "steps"))
    if declared is None and chained > _LEAST_CHAINED * pairs and lone >= _LONE_SHARE * chained:
        yield invalid(
            f"The sides did different work: the live side made several calls in "
            f"{counted(round(chained), 'pair')}, and in {lone:,.0f} of those {variant} made one. {_CURE}",
            *steps or (),
        )
    elif tools and tools.value > tools.control and tools.differ_by(_LEAST_DIFFERENCE):
        seen = (
            f"{variant} stops at a request for a tool in {percent(tools.value)} of the pairs, and the live side "
            f"in {percent(tools.control)}."
        )
        if declared == "calls":
            yield Finding("warn", f"{seen} Live, it would need more steps than are counted here.", *tools)
        else:
            yield invalid(f'{seen} Let it finish, or set `compare = "calls"`.', *tools)
    elif declared is None and steps and steps.differ_by(_LEAST_STEPS):
        seen = f"{variant} makes {steps.value:.2f} calls for a prompt, and the live side {steps.control:.2f}."
        yield Finding("warn", f"{seen} {_CURE}", *steps)


def _empty_answers(design: PairedDesign, variant: str) -> Iterator[Finding]:
    """Where a side's texts are logged, an answer without one is empty. Elsewhere only its tokens can tell."""
    has_texts = [design.counts(variant, f"{side}_text").any() for side in ("live", "shadow")]
    live, shadow = (["empty", "no_text"] if has_text else ["empty"] for has_text in has_texts)
    rates = _rates(design, variant, live, shadow)
    if rates and rates.value > rates.control and rates.differ_by(_LEAST_DIFFERENCE):
        yield Finding(
            "fail",
            f"{percent(rates.value)} of {variant}'s answers are empty though the call succeeded, against "
            f"{percent(rates.control)} of the live ones. An empty answer looks quick and cheap. "
            "Read them with `llmtel pairs`.",
            *rates,
            forces="do_not_ship",
        )
    elif has_texts[0] and not has_texts[1]:
        yield Finding(
            "warn",
            f"None of {variant}'s answers has a text, as the live ones do. Log it, to rule out empty ones.",
        )
