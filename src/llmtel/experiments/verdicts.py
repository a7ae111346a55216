"""A variant's verdict (ship, do not ship, keep running and so on), with its reasons in sentences."""

from dataclasses import dataclass

from llmtel.experiments.health import Health
from llmtel.experiments.plans import Plan
from llmtel.experiments.readout import Decision, Result, Verdict, effect_text, margin_text
from llmtel.figures import counted


@dataclass(frozen=True, kw_only=True)
class Case:
    """One variant's evidence."""

    plan: Plan
    health: Health
    variant: str
    days: int
    goals: list[Result]
    guardrails: list[Result]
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
        if result.status == "no_data":
            return f"{subject} cannot be judged. {result.reason}{cure}"
        change, interval = effect_text(result, unit)
        finding = {"pass": "passes", "fail": "fails"}.get(result.status, f"is {result.status}")
        limit = f", against a margin of {margin_text(result, unit)}" if is_guardrail else ""
        sentence = (
            f"{subject} {finding}: {change} ({interval}){limit}.{cure if result.status == 'unclear' else ''}"
        )
        if result.is_fading:
            sentence += " The effect fades with the days since exposure, so it may not last."
        return f"{sentence} {result.reason}" if result.reason else sentence


def decide(case: Case) -> Verdict:
    """Checks the verdicts in order of precedence, and returns the first that applies."""
    plan, faults = case.plan, case.health.faults[case.variant]

    def verdict(decision: Decision | None, reasons: list[str], days_left: int | None = None) -> Verdict:
        return Verdict(variant=case.variant, verdict=decision, reasons=tuple(reasons), days_left=days_left)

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

    aims = case.goals + case.guardrails
    harms = [result for result in aims if result.status in ("worse", "fail")]
    if harms:
        return verdict(
            "do_not_ship", [case.describe(result) for result in harms + [r for r in aims if r not in harms]]
        )

    # A goal that could not be judged might have been the one that got worse.
    has_won = any(goal.status == "better" for goal in case.goals) or not case.goals
    open_questions = [
        *(goal for goal in case.goals if not has_won or goal.status == "no_data" or goal.better == "neither"),
        *(guardrail for guardrail in case.guardrails if guardrail.status != "pass"),
    ]
    reasons = [
        case.describe(result) for result in open_questions + [r for r in aims if r not in open_questions]
    ]
    days_short = max(plan.min_days - case.days, 0)
    if not open_questions and not days_short:
        if plan.kind in ("shadow", "dark"):
            return verdict(
                "ready_for_ab", [*reasons, "No user has seen the change, so an A/B test comes next."]
            )
        return verdict("ship", reasons)
    if days_short:
        sentence = f"It has run {counted(case.days, 'whole day')}, and needs {plan.min_days}."
        reasons.insert(len(open_questions), sentence)
    if plan.has_ended:
        return verdict("inconclusive", [f"It ended on {plan.settings.end} without a clear answer.", *reasons])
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
    waits = [result.days_needed for result in open_questions if result.role == "guardrail"]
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
