"""A variant's verdict (ship, do not ship, keep running and so on), with its reasons in sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from llmtel.experiments.health import Health
from llmtel.experiments.plans import Plan
from llmtel.experiments.readout import Check, Decision, Result, Verdict, effect_text, margin_text
from llmtel.figures import counted


@dataclass(frozen=True, kw_only=True)
class Case:
    """One variant's evidence."""

    plan: Plan
    health: Health
    variant: str
    days: int
    aims: list[Result]  # its goals, guardrails and ceilings
    units: dict[str, str]  # of each metric

    def describe(self, result: Result) -> str:
        subject = f"{result.role.capitalize()} {result.metric}"
        unit, is_guardrail = self.units.get(result.metric, ""), result.role == "guardrail"
        is_relative_to_zero = is_guardrail and not result.is_margin_absolute and result.control_value == 0
        cure = (
            " A margin relative to 0 cannot be passed: move it to `absolute_guardrails`."
            if is_relative_to_zero
            else ""
        )
        if result.method == "alone" and result.role != "ceiling":
            cure = " To limit it, move it to `ceilings`."
        if result.status == "no_data":
            return f"{subject} cannot be judged. {result.reason}{cure}"
        change, interval = effect_text(result, unit)
        finding = {"pass": "passes", "fail": "fails"}.get(result.status, f"is {result.status}")
        bound = {"guardrail": "a margin", "ceiling": "a limit"}.get(result.role)
        limit = f", against {bound} of {margin_text(result, unit)}" if bound else ""
        sentence = (
            f"{subject} {finding}: {change} ({interval}){limit}.{cure if result.status == 'unclear' else ''}"
        )
        if result.is_fading:
            sentence += " The effect fades with the days since exposure, so it may not last."
        return f"{sentence} {result.reason}" if result.reason else sentence


def leaning(aims: Sequence[Result]) -> Literal["harm", "open", "good"]:
    """What the figures alone say."""
    return "harm" if _harms(aims) else "open" if _open_questions(aims) else "good"


def _harms(aims: Sequence[Result]) -> list[Result]:
    return [result for result in aims if result.status in ("worse", "fail")]


def _open_questions(aims: Sequence[Result]) -> list[Result]:
    goals = [result for result in aims if result.role == "goal"]
    has_won = any(goal.status == "better" for goal in goals)
    return [
        # A goal that could not be judged might have been the one that got worse.
        *(goal for goal in goals if not has_won or goal.status == "no_data" or goal.better == "neither"),
        *(it for it in aims if it.role != "goal" and it.status != "pass" and not it.needs_evidence_of_harm),
    ]


def decide(case: Case, checks: Sequence[Check]) -> Verdict:
    """Checks the verdicts in order of precedence, and returns the first that applies."""
    plan = case.plan

    def verdict(decision: Decision | None, reasons: list[str], days_left: int | None = None) -> Verdict:
        return Verdict(variant=case.variant, verdict=decision, reasons=tuple(reasons), days_left=days_left)

    def described(first: list[Result]) -> list[str]:
        """The guardrail that nobody declared is left to its check."""
        aims = first + [result for result in case.aims if result not in first]
        return [case.describe(result) for result in aims if not result.needs_evidence_of_harm]

    faults, damage, holds = (
        [check.message for check in checks if check.forces == decision]
        for decision in ("invalid", "do_not_ship", "keep_running")
    )
    if faults and plan.is_declared:
        return verdict("invalid", faults + case.health.obstacles)
    if not plan.states_aims:
        lack = "No goals or guardrails are declared" if plan.is_declared else "The experiment is not declared"
        cure = "For a verdict, give it `goals` or `guardrails` in llmtel.toml."
        return verdict(None, [f"{lack}. {cure}", *faults, *case.health.obstacles])
    if case.health.obstacles:
        return verdict("inconclusive" if plan.has_ended else "keep_running", case.health.obstacles)
    if plan.settings.analysis == "fixed" and not plan.has_ended:
        return verdict("keep_running", *_wait_for_end(case))

    harms = _harms(case.aims)
    forcing = {check.check_name for check in checks if check.forces}
    if "shadow_sides" in forcing or ((harms or damage) and "influence" not in forcing):
        return verdict("do_not_ship", damage + described(harms))
    open_questions = _open_questions(case.aims)
    reasons = described(open_questions)
    if not open_questions and not holds:
        if plan.kind in ("shadow", "dark"):
            return verdict(
                "ready_for_ab", [*reasons, "No user has seen the change, so an A/B test comes next."]
            )
        return verdict("ship", reasons)

    days_short = max(plan.min_days - case.days, 0)
    # A test that is short of days has one hold, from the check of its duration. Any other is not a matter of time.
    only_waits = len(holds) == bool(days_short)
    place = len(open_questions) if only_waits else 0
    reasons[place:place] = holds
    if plan.has_ended:
        return verdict("inconclusive", [f"It ended on {plan.settings.end} without a clear answer.", *reasons])
    if not only_waits:
        return verdict("keep_running", reasons)
    outlook, days_left = _outlook(case, open_questions, days_short)
    return verdict("keep_running", [*reasons, outlook], days_left)


def _wait_for_end(case: Case) -> tuple[list[str], int | None]:
    end, reached = case.plan.settings.end, case.plan.last_whole_day
    if end is None:
        return ["A fixed analysis gives its verdict once `end` has passed, and none is set. Set `end`."], None
    days_left = (end - reached).days if reached else None
    wait = f": {counted(days_left, 'more day')} of logs" if days_left else ""
    return [f"A fixed analysis gives its verdict once {end} has passed{wait}."], days_left


def _outlook(case: Case, open_questions: list[Result], days_short: int) -> tuple[str, int | None]:
    """How much longer it needs. That is the time to settle every guardrail and at least one goal."""
    waits = [result.days_needed for result in open_questions if result.role != "goal"]
    if goals := [result for result in open_questions if result.role == "goal"]:
        waits.append(min((goal.days_needed for goal in goals if goal.days_needed is not None), default=None))
    if None in waits:
        return "How much longer it needs cannot be estimated from the data so far.", None
    days = max(1, days_short, *(wait or 0 for wait in waits))
    if not waits:
        return f"It needs {counted(days, 'more day')}.", days
    stated = case.plan.settings.min_effect
    aim = (
        f"to detect a lift of {stated * 100:g}%"
        if stated and goals
        else "if the effects stay as they look now"
    )
    outlook = f"At this pace it needs about {counted(days, 'more day')}, {aim}."
    end, reached = case.plan.settings.end, case.plan.last_whole_day
    if end and reached and days > (end - reached).days:
        outlook += f" It ends before that, on {end}."
    return outlook, days
