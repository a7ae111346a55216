"""The names by which metrics are split: a column of the logs, `tags.KEY`, or `TABLE.COLUMN`."""

import re
from collections.abc import Collection

from llmtel.errors import did_you_mean
from llmtel.project import project_variables

UNNAMED = "(none)"
"""The segment of the records that have no value for a dimension. The dbt models write the same."""


def column_name(heading: str) -> str:
    """How a heading of a team's table is named in SQL and in the settings: `Plan Name` is `plan_name`."""
    return re.sub(r"\W+", "_", heading.lower()).strip("_")


def log_column(name: str) -> str:
    columns = list(project_variables()["log_columns"])
    if name.startswith("tags."):
        # A tag's key is written into SQL for two engines, and into dbt's templates.
        if not re.fullmatch(r"tags\.[\w.:/@ -]+", name):
            raise ValueError(
                f"'{name}': a tag's key here can hold letters, digits, spaces and . : / @ - _ only."
            )
        return name
    if column_name(name) not in columns:
        hint = did_you_mean(name, columns) or f" Use one of {', '.join(columns)}, or tags.KEY."
        raise ValueError(f"'{name}' is not a column by which the logs can be split or joined.{hint}")
    return column_name(name)


def dimension(name: str, tables: Collection[str]) -> str:
    table, _, column = name.partition(".")
    if table == "tags" or not column:
        return log_column(name)
    if table.lower() not in tables or not column_name(column):
        hint = (
            did_you_mean(table, tables) or f" Declare it under [tables.{table}], or write tags.KEY for a tag."
        )
        raise ValueError(f"'{name}' names no table's column.{hint}")
    return f"{table.lower()}.{column_name(column)}"
