"""The Python API: a workspace's published warehouse, read-only."""

import os
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Self

import pandas as pd

from llmtel.catalog import load_catalog
from llmtel.catalog.values import Grain, Question, metric_values
from llmtel.errors import UsageError
from llmtel.experiments.loading import experiment_names, load_readout
from llmtel.experiments.readout import Readout
from llmtel.settings import load_settings
from llmtel.settings.dimensions import UNNAMED
from llmtel.warehouse import published
from llmtel.warehouse.query import check_is_query, explained_errors
from llmtel.workspace import Workspace


class Warehouse:
    """One published build. It never blocks a run, and never changes: open it again to see a newer one."""

    def __init__(self, workspace: str | os.PathLike[str] | None = None) -> None:
        self._workspace = Workspace.locate(workspace)
        self._connection = published.connect(self._workspace)

    def sql(
        self, query: str, parameters: Sequence[object] | Mapping[str, object] | None = None
    ) -> pd.DataFrame:
        """The result of one query. Pass values as `parameters`, for `?` or `$name`."""
        with explained_errors():
            check_is_query(self._connection, query)
            return self._connection.execute(query, parameters).df()

    def metric(
        self,
        *names: str,
        by: str | Sequence[str] = (),
        grain: Grain = "day",
        start: date | str | None = None,
        end: date | str | None = None,
        where: Mapping[str, object] | None = None,
    ) -> pd.DataFrame:
        """What `llmtel metrics NAME...` gives. An unknown value is NaN.

        `where` keeps one value, or a list of values, of each dimension that it names. None stands for no value.
        """
        if not names:
            raise UsageError("Name a metric. `sql('select * from metrics')` lists them.")
        filters = {name: _segments(values) for name, values in (where or {}).items()}
        question = Question(
            names, [by] if isinstance(by, str) else by, grain, _day(start), _day(end), filters
        )
        with explained_errors():
            values = metric_values(self._connection, load_catalog(load_settings(self._workspace)), question)
        frame = pd.DataFrame(values.rows, columns=values.columns).astype(dict.fromkeys(names, float))
        frame[grain] = pd.to_datetime(frame[grain])
        return frame

    def experiments(self) -> list[str]:
        """The names of the experiments that have a readout."""
        return experiment_names(self._connection)

    def readout(self, name: str, *, as_of: date | str | None = None, control: str | None = None) -> Readout:
        """An experiment's verdicts and results, now or as the data stood at the end of `as_of`.

        `control` names another arm to compare the others with.
        """
        return load_readout(self._connection, name, _day(as_of), control)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _segments(values: object) -> list[str]:
    if isinstance(values, list | tuple | set):
        return [segment for value in values for segment in _segments(value)]
    return [UNNAMED if values is None else str(values).lower() if isinstance(values, bool) else str(values)]


def _day(day: date | str | None) -> date | None:
    try:
        return None if day is None else date.fromisoformat(str(day)[:10])
    except ValueError:
        raise UsageError(f"'{day}' is not a day. Write it as 2026-03-02.") from None
