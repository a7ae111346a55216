"""Checks that an experiment can be trusted: its sample ratio, units in two arms, and missing twins."""

from dataclasses import dataclass, field

from llmtel import stats
from llmtel.errors import did_you_mean
from llmtel.experiments.design import Design, PairedDesign, SplitDesign
from llmtel.figures import counted, percent

_SAMPLE_RATIO_P = 0.001
_MAX_MIXED = 0.01
_MAX_WITHOUT_TWIN = 0.05


@dataclass
class Health:
    srm_p_value: float | None = None
    faults: dict[str, list[str]] = field(default_factory=dict)  # per variant; any one makes it invalid
    obstacles: list[str] = field(default_factory=list)  # while there is one, nothing is compared
    notes: list[str] = field(default_factory=list)


def check_health(design: Design) -> Health:
    plan = design.plan
    health = Health(faults={variant: [] for variant in design.variants})
    if isinstance(design, PairedDesign):
        _check_pairs(design, health)
    elif isinstance(design, SplitDesign):
        _check_arms(design, health)
        _check_split(design, health)
    if plan.records_without_unit and plan.kind != "shadow":
        health.notes.append(
            f"Left out for having no {plan.settings.unit}: {counted(plan.records_without_unit, 'record')} "
            "with the experiment's name. Log it, or set `unit`."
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


def _check_split(design: SplitDesign, health: Health) -> None:
    declared = design.plan.settings.weights
    weights = declared or dict.fromkeys(design.units, 1.0)
    units = [design.units[arm] for arm in weights]
    health.srm_p_value = p_value = stats.sample_ratio_p_value(units, list(weights.values()))
    faults = []
    if p_value is not None and p_value < _SAMPLE_RATIO_P:
        shares = ", ".join(
            f"{arm} has {percent(count / sum(units))} of the units "
            f"instead of {percent(weight / sum(weights.values()))}"
            for (arm, weight), count in zip(weights.items(), units, strict=True)
        )
        cure = (
            "Find where units are assigned or lost."
            if declared
            else "If the split is meant to be uneven, set `weights`."
        )
        faults.append(f"Sample ratio mismatch: {shares} (p = {max(p_value, 1e-300):.1g}). {cure}")
    if design.mixed_units:
        share = design.mixed_units / (design.mixed_units + sum(design.units.values()))
        sentence = (
            f"{design.mixed_units:,} of the units ({percent(share)}) were seen in two arms, and are left out."
        )
        if share > _MAX_MIXED:
            faults.append(f"{sentence} Over {_MAX_MIXED:.0%} breaks the test: keep each unit in one arm.")
        else:
            health.notes.append(sentence)
    for variant in design.variants:
        unlisted = [arm for arm in (design.control, variant) if arm in design.units and arm not in weights]
        health.faults[variant] = faults + [
            f"The arm '{arm}' has {design.units[arm]:,} units, but no share in `weights`. "
            "Add it, or fix its name."
            for arm in unlisted
        ]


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
            f"'{design.control}'. Correct or remove `control`."
        )
    for variant, pairs in design.pairs.items():
        share = pairs.shadow_calls_without_twin / pairs.shadow_calls
        sentence = (
            f"{pairs.shadow_calls_without_twin:,} of {variant}'s {pairs.shadow_calls:,} shadow calls "
            f"({percent(share)}) have no live twin, and are left out."
        )
        if share > _MAX_WITHOUT_TWIN:
            health.faults[variant].append(
                f"{sentence} Over {_MAX_WITHOUT_TWIN:.0%} breaks the test: give both calls the same "
                "interaction_id, and load both logs."
            )
        elif share:
            health.notes.append(sentence)
        if pairs.live_retried and not pairs.shadow_retried:
            health.notes.append(
                f"Only the live arm retries: it did in {pairs.live_retried:,} pairs, and {variant} never. "
                f"So {variant}'s failure rates look worse than they would be live."
            )
