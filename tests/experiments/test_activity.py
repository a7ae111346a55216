from datetime import date
from types import SimpleNamespace

import duckdb

from llmtel.experiments.activity import Overlap, read_overlaps

EXPOSURES = """
    create table exposures as
    select experiment, unit_id, unit_id % 2 as arm, ['x', 'y'][arm + 1] as variant,
        date '2026-03-02' as day, null::date as mixed_day
    from (values ('own', 9), ('a', 1), ('b', 4), ('c', 3)) as sizes (experiment, units)
    join range(9) as ids (unit_id) on unit_id < units;
    create schema internal;
    create table internal.experiment_plans as
    select distinct experiment, 'user_id' as unit, date '9000-01-01' as closing_day from exposures
"""


def test_only_the_experiments_that_share_the_most_units_are_read_and_each_is_whole(monkeypatch):
    monkeypatch.setattr("llmtel.experiments.activity.MOST_OVERLAPS", 2)
    with duckdb.connect() as connection:
        connection.execute(EXPOSURES)
        assert read_overlaps(connection, SimpleNamespace(name="own", as_of=date.max), []) == [
            Overlap("b", "x", "x", 0, 2),
            Overlap("b", "y", "y", 0, 2),
            Overlap("c", "x", "x", 0, 2),
            Overlap("c", "y", "y", 0, 1),
        ]
