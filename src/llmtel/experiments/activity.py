"""Reads what only the checks need: the units' records and owners, and their arms in other experiments."""

from dataclasses import dataclass
from datetime import date

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from llmtel.experiments.design import Design, SplitDesign, day_of
from llmtel.experiments.plans import Plan
from llmtel.experiments.sums import Labels
from llmtel.stats import Sums
from llmtel.stats.contrast import Ints

TWINS = ("call", "answer", "text", "shown", "accept", "opportunity")
OWNERS = ("tenant_id", "user_id", "session_id", "conversation_id")
MOST_OVERLAPS = 200
"""An experiment is compared with this many others at most, because the pairs grow with the square of their number."""

_PER_UNIT = f"""
    select
        unit_id,
        {", ".join(f"min({owner}) as {owner}" for owner in OWNERS)},
        {", ".join(f"sum({twin}_{it})::double as {twin}_{it}" for twin in TWINS for it in ("due", "missing"))}
    from internal.experiment_activity
    where experiment = $name and day <= $as_of and unit_id is not null
    group by unit_id
"""
_PER_FEATURE = """
    select
        feature, bool_or(has_calls) as has_calls, bool_and(is_only_exposure) as is_only_exposure,
        count(unit_id) as placed, coalesce(sum(call_missing) filter (unit_id is null), 0) as unplaced
    from internal.experiment_activity
    where experiment = $name and day <= $as_of
    group by feature
"""
# Another experiment runs until its `end`, since its units keep their arms for that long.
_SHARED_UNITS = """
    with shared as (
        select
            other.experiment,
            other.variant as other_variant,
            own.variant,
            len(list_filter($starts::date[], lambda start: start <= own.day)) as stratum,
            count(*) as units
        from main.exposures as own
        join main.exposures as other on own.unit_id = other.unit_id and own.experiment <> other.experiment
        join internal.experiment_plans as plan on own.experiment = plan.experiment
        join internal.experiment_plans as other_plan on other.experiment = other_plan.experiment
        where own.experiment = $name and plan.unit = other_plan.unit
            and own.day <= least($as_of, other_plan.closing_day) and coalesce(own.mixed_day > $as_of, true)
            and other.day <= least($as_of, plan.closing_day)
        group by all
    )
    from shared
    where experiment in (
        select experiment from shared group by experiment order by sum(units) desc, experiment limit $most
    )
    order by all
"""


@dataclass(frozen=True)
class Overlap:
    """So many units are in one of this experiment's arms and strata, and in one arm of another experiment."""

    experiment: str
    other_variant: str
    variant: str
    stratum: int
    units: int


@dataclass(frozen=True)
class Activity:
    """Arrays have an entry for each unit of the design."""

    twins: dict[str, Sums]  # of each kind of record, how many are missing among those that are due
    owners: dict[str, Ints]  # the number of each unit's tenant, user and so on; -1 where it is unknown
    features_with_calls: frozenset[str | None]
    features: frozenset[str | None]  # with calls or events
    calls_missing_without_unit: int
    overlaps: list[Overlap]


def read_activity(connection: duckdb.DuckDBPyConnection, design: Design) -> Activity | None:
    """None for a shadow test, and in the warehouse of a release that did not keep it."""
    if not isinstance(design, SplitDesign):
        return None
    parameters = {"name": design.plan.name, "as_of": design.plan.as_of}
    try:
        units = connection.sql(_PER_UNIT, params=parameters).to_arrow_table()
    except duckdb.CatalogException:
        return None
    units = units.take(pc.index_in(design.unit_ids, value_set=units["unit_id"].combine_chunks()))
    features = connection.sql(_PER_FEATURE, params=parameters).to_arrow_table().to_pylist()
    return Activity(
        twins={
            twin: Sums(*(pc.fill_null(units[f"{twin}_{it}"], 0).to_numpy() for it in ("missing", "due")))
            for twin in TWINS
        },
        owners={owner: _numbered(units[owner]) for owner in OWNERS},
        features_with_calls=frozenset(it["feature"] for it in features if it["has_calls"]),
        features=frozenset(it["feature"] for it in features if it["placed"] and not it["is_only_exposure"]),
        calls_missing_without_unit=sum(
            int(it["unplaced"]) for it in features if it["has_calls"] or it["feature"] is None
        ),
        overlaps=read_overlaps(connection, design.plan, [day_of(day) for day in design.stratum_starts]),
    )


def read_overlaps(
    connection: duckdb.DuckDBPyConnection, plan: Plan, stratum_starts: list[date]
) -> list[Overlap]:
    parameters = {"name": plan.name, "as_of": plan.as_of, "starts": stratum_starts, "most": MOST_OVERLAPS}
    return [Overlap(*row) for row in connection.execute(_SHARED_UNITS, parameters).fetchall()]


def _numbered(ids: pa.ChunkedArray) -> Ints:
    labels = Labels.of(ids)
    return np.where(labels.equal(""), -1, labels.codes)
