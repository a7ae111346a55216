"""What dbt settled about each experiment: its kind, its settings, and how far the log has come."""

from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple, Self

import duckdb

from llmtel.settings.experiments import Experiment, Kind
from llmtel.warehouse.query import rows_if_built


class GapDay(NamedTuple):
    """A day on which one stream of one feature lacks records."""

    day: date
    stream: str
    feature: str


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A row of `internal.experiment_plans`. While it stays the same, so does the readout."""

    name: str
    settings: Experiment
    is_declared: bool
    kind: Kind
    live_variant: str | None
    exposure_events: int
    records_without_unit: int
    last_day: date | None
    last_whole_day: date | None
    has_ended: bool
    revision: int
    tables: tuple[tuple[str, str, bool], ...] = ()  # that give it segments: name, digest, and whether dated
    gaps: tuple[GapDay, ...] = ()  # on its days, in any feature
    as_of: date = date.max
    baseline: str | None = None  # another arm to compare with, in place of the control

    def stopped_at(self, day: date) -> Self:
        return replace(
            self,
            as_of=day,
            last_day=self.last_day and min(self.last_day, day),
            last_whole_day=self.last_whole_day and min(self.last_whole_day, day),
            has_ended=self.has_ended and day >= (self.settings.end or date.max),
        )

    @property
    def min_days(self) -> int:
        if self.settings.min_days is not None:
            return self.settings.min_days
        return 1 if self.kind == "shadow" else 7

    @property
    def states_aims(self) -> bool:
        return bool(self.aims)

    @property
    def aims(self) -> list[str]:
        """The metrics that are declared as goals, guardrails or ceilings."""
        declared = self.settings
        names = [*declared.goals, *declared.guardrails, *declared.absolute_guardrails, *declared.ceilings]
        return list(dict.fromkeys(names))


def read_gap_days(connection: duckdb.DuckDBPyConnection) -> list[GapDay]:
    # `unmatched` only repeats a gap in some feature's calls, under the feature (none).
    query = (
        "select distinct day, stream, feature from inputs.gap_days where stream <> 'unmatched' order by all"
    )
    return [GapDay(**row) for row in rows_if_built(connection, query)]


def read_plans(connection: duckdb.DuckDBPyConnection) -> list[Plan]:
    rows = connection.sql("""
        select
            experiment as name, declaration, kind, live_variant, exposure_events,
            records_without_unit, last_day, last_whole_day, has_ended, revision, first_day
        from internal.experiment_plans
        order by experiment
    """).to_arrow_table()
    plans, gaps = [], read_gap_days(connection)
    tables = rows_if_built(connection, "select name, digest, is_dated from inputs.team_tables order by name")
    for row in rows.to_pylist():
        declaration, first_day = row.pop("declaration"), row.pop("first_day") or date.max
        row["gaps"] = tuple(gap for gap in gaps if first_day <= gap.day <= (row["last_day"] or date.min))
        settings = Experiment.model_validate_json(declaration or "{}")
        used = {segment.partition(".")[0] for segment in settings.segments if "." in segment}
        row["tables"] = tuple(tuple(table.values()) for table in tables if table["name"] in used)
        plans.append(Plan(settings=settings, is_declared=declaration is not None, **row))
    return plans
