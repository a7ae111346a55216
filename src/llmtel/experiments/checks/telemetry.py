"""Whether the arms lose records at different rates."""

from collections.abc import Iterator

import numpy as np

from llmtel.experiments.activity import Activity
from llmtel.experiments.checks.allocation import uneven_days
from llmtel.experiments.checks.evidence import (
    CHECK_ALPHA,
    NOT_KEPT,
    Evidence,
    Finding,
    invalid,
    p_text,
)
from llmtel.experiments.design import PairedDesign, SplitDesign, day_of
from llmtel.experiments.sums import distinct
from llmtel.figures import percent
from llmtel.stats import Sums

_MAX_WITHOUT_TWIN = 0.05
# A smaller difference between the arms' losses gets only a warning.
_LEAST_LOSS = 0.005
_LEAST_UNSEEN = 0.05
_MAX_UNPLACED = 0.02
_BY_DESIGN = 0.9
# An arm is silent when its odds of being active fall to this share of what they are on other days.
_SILENT_ODDS = 0.05

_WORDS = {
    "call": "interactions whose events imply an answer have no call that gave it",
    "shown": "responses that a user reacted to have no event that shows them",
    "accept": "responses that were checked for what was kept have no accept",
    "opportunity": "prompts have no `opportunity` event",
}
_CACHES = " Log an answer from a cache as a call too."
_REST_ON_OPPORTUNITIES = {"opportunities", "prompt_rate"}


def check(evidence: Evidence) -> Iterator[Finding]:
    design = evidence.design
    if isinstance(design, PairedDesign):
        yield from _live_twins(design, evidence.variant, evidence.timeline.gap_days(["calls"]))
    elif evidence.activity is None:
        yield NOT_KEPT
    elif isinstance(design, SplitDesign):
        yield from _missing_twins(evidence, design, evidence.activity)
        if design.plan.kind == "ab":
            yield from _silent_arm(evidence, design)
            yield from _unseen(evidence)
            yield from _unplaced(evidence, evidence.activity)
        yield Finding("pass", "Neither arm is seen to lose more of its records than the other.")


def _live_twins(design: PairedDesign, variant: str, gap_days: frozenset[int]) -> Iterator[Finding]:
    """Twins that are missing in a gap of the live log spoil nothing, since its days are left out."""
    calls, alone = (
        int(design.counts(variant, part, gap_days).sum())
        for part in ("shadow_calls", "shadow_calls_without_twin")
    )
    share = alone / max(calls, 1)
    seen = f"{alone:,} of {variant}'s {calls:,} shadow calls ({percent(share)}) have no live twin, and are left out."
    if share > _MAX_WITHOUT_TWIN:
        cure = "give both calls the same interaction_id, and load both logs"
        yield invalid(f"{seen} Over {_MAX_WITHOUT_TWIN:.0%} breaks the test: {cure}.", value=share)
    elif share:
        yield Finding("warn", seen, value=share)
    yield Finding("pass", "Every shadow call has its live twin.", value=0.0)


def _calls(evidence: Evidence, activity: Activity) -> Sums:
    """The interactions that lack all their calls, or just the last one, which gave the answer that was shown."""
    calls, answers = activity.twins["call"], activity.twins["answer"]
    rates = evidence.missing(answers)
    # An arm may give its answers as function calls throughout. That is taken for a loss only if it could save money.
    is_at_stake = any(
        aim.blank.better == "lower" and not aim.blank.needs_evidence_of_harm for aim in evidence.aims
    )
    if not is_at_stake or (rates and max(rates.control, rates.value) > _BY_DESIGN):
        return calls
    return Sums(calls.y + answers.y, calls.n)


def _missing_twins(evidence: Evidence, design: SplitDesign, activity: Activity) -> Iterator[Finding]:
    for twin in _WORDS:
        if twin == "call" and design.plan.kind != "ab":
            continue  # What the control of a launch shows its users comes from no call.
        rates = evidence.missing(_calls(evidence, activity) if twin == "call" else activity.twins[twin])
        if not (rates and rates.differ_by(0)):
            continue
        seen = (
            f"In {evidence.variant}, {percent(rates.value)} of the {_WORDS[twin]}, against "
            f"{percent(rates.control)} in {design.control} ({p_text(rates.p_value)})."
        )
        cure = "Find where they are lost, then load them or set `start` after the repair."
        if twin == "call":
            cure += ' If the control needs no LLM, set `kind = "launch"`.' if rates.control == 1 else _CACHES
        matters = twin != "opportunity" or _REST_ON_OPPORTUNITIES & {*design.plan.aims}
        if matters and rates.differ_by(_LEAST_LOSS):
            yield invalid(f"{seen} The loss would pass for an effect. {cure}", *rates)
        else:
            yield Finding("warn", f"{seen} {cure}", *rates)


def _silent_arm(evidence: Evidence, design: SplitDesign) -> Iterator[Finding]:
    """Where one arm's calls and events stop together, no record is left to imply the others."""
    if "calls" not in design.sums:
        return
    day, unit = np.divmod(distinct(evidence.timeline.unit_days("calls")), len(design.unit_ids))
    left_out = list(evidence.timeline.gap_days(["calls"]))
    for _, members in design.by_stratum():
        counts = members[unit] & (day >= (evidence.timeline.first_day or 0)) & ~np.isin(day, left_out)
        found = uneven_days(design, evidence.variant, unit[counts], day[counts])
        if found is None or found.p_value >= CHECK_ALPHA:
            continue
        low, high = sorted((found.share, found.other_share))
        if low * (1 - high) < _SILENT_ODDS * high * (1 - low):
            yield invalid(
                f"One arm's calls all but stop: from {day_of(found.first)} to {day_of(found.last)}, "
                f"{evidence.variant} has {percent(found.share)} of the two arms' active units, and "
                f"{percent(found.other_share)} on other days. Load the missing logs, or set `start` and `end` "
                "to days on which both arms were logged.",
                found.other_share,
                found.share,
                found.p_value,
            )
            return


def _unseen(evidence: Evidence) -> Iterator[Finding]:
    """A client that loses all of an interaction's events leaves only a response that nobody seems to see."""
    rates = evidence.rates("seen_rate")
    if "seen_rate" in evidence.design.plan.aims or not (rates and rates.differ_by(_LEAST_UNSEEN)):
        return
    counts_events = any(aim.metric.form == "total" and aim.metric.table != "calls" for aim in evidence.aims)
    yield Finding(
        "hold" if counts_events else "warn",
        f"In {evidence.variant}, {percent(rates.value)} of the responses were shown, against "
        f"{percent(rates.control)} in {evidence.design.control}. If a client loses its events, totals of events "
        "are wrong. If the difference is real, declare seen_rate as a goal or guardrail.",
        *rates,
    )


def _unplaced(evidence: Evidence, activity: Activity) -> Iterator[Finding]:
    """Lost calls whose arm is unknown matter only if the arms also differ in how many calls they have."""
    lost = activity.calls_missing_without_unit
    share = lost / (lost + activity.twins["call"].sizes.sum() or 1)
    prompts = evidence.rates("prompts") if share > _MAX_UNPLACED else None
    if prompts and prompts.p_value < 0.01:
        unit = evidence.design.plan.settings.unit
        yield Finding(
            "hold",
            f"{lost:,} interactions ({percent(share)}) have events but no call, and no {unit} to tell their arm. "
            f"The arms also differ in prompts per unit, so one may be losing its calls. Log the {unit} on events.",
            value=float(share),
        )
