"""Whether another experiment that runs on the same units is independent of this one."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from llmtel import stats
from llmtel.experiments.activity import MOST_OVERLAPS
from llmtel.experiments.checks.evidence import (
    CHECK_ALPHA,
    NOT_IN_SHADOW_TESTS,
    NOT_KEPT,
    Evidence,
    Finding,
    invalid,
    p_text,
)
from llmtel.experiments.design import SplitDesign
from llmtel.figures import counted, percent

# The other experiment can bias this one only by its own effect times the difference in its reach.
_LEAST_DIFFERENCE = 0.02
# A variant may rightly bring more units to another experiment, but not this many times as many.
_ONE_SIDED = 10


class _Table(NamedTuple):
    """In one stratum: the units of the control and of the variant that are in an arm of the other experiment."""

    experiment: str
    arm: str | None  # None for any of its arms
    control: int
    of_control: int
    variant: int
    of_variant: int


def check(evidence: Evidence) -> Iterator[Finding]:
    design = evidence.design
    if not isinstance(design, SplitDesign) or evidence.activity is None:
        yield NOT_KEPT if isinstance(design, SplitDesign) else NOT_IN_SHADOW_TESTS
        return
    tables = list(_tables(evidence, design))
    if not tables:
        yield Finding("pass", "No other experiment runs on the same units.")
        return
    control, of_control, variant, of_variant = np.array([table[2:] for table in tables]).T
    p_values = stats.table_p_value(control, of_control - control, variant, of_variant - variant) * len(tables)
    findings: dict[str, Finding] = {}
    for place in np.argsort(p_values, kind="stable"):
        table = tables[place]
        finding = _finding(evidence, table, float(p_values[place])) if p_values[place] < CHECK_ALPHA else None
        if finding and (
            table.experiment not in findings or (finding.forces and not findings[table.experiment].forces)
        ):
            findings[table.experiment] = finding
    yield from findings.values()
    lowest = min(float(p_values.min()), 1.0)
    if len({it.experiment for it in evidence.activity.overlaps}) >= MOST_OVERLAPS:
        message = (
            f"It was compared only with the {MOST_OVERLAPS} experiments that share the most units with it. "
            "Set the `end` of those that are over."
        )
        yield Finding("warn", message, p_value=lowest)
    others = counted(len({table.experiment for table in tables}), "other experiment")
    yield Finding("pass", f"Its arms are independent of {others} on the same units.", p_value=lowest)


def _tables(evidence: Evidence, design: SplitDesign) -> Iterator[_Table]:
    names = design.control, evidence.variant
    sizes = {stratum: design.variant.among(members) for stratum, members in design.by_stratum()}
    shared: dict[tuple[str, int], dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for it in evidence.activity.overlaps if evidence.activity else ():
        if it.variant in names:
            shared[it.experiment, it.stratum][it.other_variant][it.variant] += it.units
    for (experiment, stratum), arms in shared.items():
        control, variant = (sum(units[name] for units in arms.values()) for name in names)
        yield _Table(
            experiment,
            None,
            control,
            sizes[stratum].get(names[0], 0),
            variant,
            sizes[stratum].get(names[1], 0),
        )
        for arm, units in arms.items():
            yield _Table(experiment, arm, units[names[0]], control, units[names[1]], variant)


def _finding(evidence: Evidence, table: _Table, p_value: float) -> Finding | None:
    design, variant = evidence.design, evidence.variant
    shares = table.control / table.of_control, table.variant / table.of_variant
    units = "units" if table.arm is None else "shared units"
    figures = f"{percent(shares[1])} of {variant}'s {units}, and {percent(shares[0])} of {design.control}'s"
    if table.arm is None:
        if max(shares) < _ONE_SIDED * min(shares):
            return None
        seen = f"The experiment '{table.experiment}' has {figures}"
        # The control of a launch lacks the feature, so it cannot be in a test of that feature.
        is_grave = max(shares) >= _LEAST_DIFFERENCE and (design.plan.kind == "ab" or shares[0] > shares[1])
    else:
        seen = f"The arm '{table.arm}' of '{table.experiment}' has {figures}"
        reach = (table.of_control + table.of_variant) / (design.units[design.control] + design.units[variant])
        is_grave = abs(shares[1] - shares[0]) * reach >= _LEAST_DIFFERENCE
    message = (
        f"{seen} ({p_text(p_value)}). So its effect is mixed up with this one's. Assign each experiment with a "
        "salt of its own. If the other is over, set its `end`."
    )
    return invalid(message, *shares, p_value) if is_grave else Finding("warn", message, *shares, p_value)
