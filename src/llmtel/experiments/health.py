"""Whether an experiment has two arms that can be compared at all, and notes on how it is logged."""

from dataclasses import dataclass, field

from llmtel.errors import did_you_mean
from llmtel.experiments.design import Design, PairedDesign, SplitDesign
from llmtel.figures import counted


@dataclass
class Health:
    obstacles: list[str] = field(default_factory=list)  # while there is one, nothing is compared
    notes: list[str] = field(default_factory=list)


def check_health(design: Design) -> Health:
    plan, health = design.plan, Health()
    if isinstance(design, PairedDesign):
        _check_pairs(design, health)
    elif isinstance(design, SplitDesign):
        _check_arms(design, health)
    if plan.records_without_unit and plan.kind != "shadow":
        health.notes.append(
            f"Left out for having no {plan.settings.unit}: {counted(plan.records_without_unit, 'record')} "
            "with the experiment's name. Log it, or set `unit`."
        )
    if plan.baseline:
        health.notes.append(
            f"The arms are compared with {plan.baseline}, as asked. A variant that beats it may still be "
            "worse than the experiment's own control, so decide by the usual readout too."
        )
    return health


def _check_arms(design: SplitDesign, health: Health) -> None:
    plan, seen = design.plan, [arm for arm, units in design.units.items() if units]
    if not seen and design.mixed_units:
        health.obstacles.append(
            "Every unit was seen in two arms. If arms are not assigned by user, set `unit`."
        )
    elif not seen:
        dates = ", and check `start` and `end`" if plan.settings.start or plan.settings.end else ""
        health.obstacles.append(
            "No unit has been exposed yet. Log an `exposure` event with the experiment, the variant and the "
            f"{plan.settings.unit}{dates}."
        )
    elif design.is_from_calls and plan.kind in ("launch", "dark"):
        health.obstacles.append(
            f"A {plan.kind} test needs `exposure` events in every arm: a control that makes no calls "
            "cannot be found from calls."
        )
    elif len(seen) == 1:
        health.obstacles.append(
            f"Only one arm, '{seen[0]}', has units, so there is nothing to compare it with."
        )
    elif design.control not in seen:
        health.obstacles.append(
            f"No unit is in the control arm, '{design.control}'.{did_you_mean(design.control, seen)} "
            f"Set `control` to one of {', '.join(seen[:10])}."
        )
    if design.is_from_calls and plan.kind == "ab":
        lack = (
            f"none of its `exposure` events has a {plan.settings.unit}"
            if plan.exposure_events
            else "it has no `exposure` events"
        )
        health.notes.append(
            f"Units enter at their first call, because {lack}. A treatment that deters calls then picks its "
            "own sample, and can look better than it is."
        )
    if plan.kind in ("launch", "dark") and design.control_has_calls:
        health.notes.append(
            "The control makes LLM calls too, so all of both arms' calls are compared. "
            "Set `feature` to see the new ones alone."
        )


def _check_pairs(design: PairedDesign, health: Health) -> None:
    plan = design.plan
    if not design.pairs:
        health.obstacles.append(
            "It has no shadow calls yet. Log them with `shadow: true`, the experiment, a variant and "
            "the live call's interaction_id."
        )
    control = plan.settings.control
    if control and design.pairs and (control in design.pairs or control != (plan.live_variant or control)):
        health.obstacles.append(
            f"The control is declared as '{control}', but in a shadow test it is the live arm, "
            f"'{design.live}'. Correct or remove `control`."
        )
    for variant, pairs in design.pairs.items():
        if pairs.live_retried and not pairs.shadow_retried:
            health.notes.append(
                f"Only the live arm retries: it did in {counted(pairs.live_retried, 'pair')}, and {variant} never. "
                f"So {variant}'s failure rates look worse than they would be live."
            )
