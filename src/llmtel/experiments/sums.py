"""Reads exposures and per-unit sums, in pieces of bounded size.

Small experiments are read many at a time, since a query costs more than their arithmetic. A large one is
read alone, a few columns at a time.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from llmtel.experiments.plans import Plan
from llmtel.settings.dimensions import UNNAMED
from llmtel.stats.contrast import Floats, Ints

MAX_CELLS = 20_000_000
# Beyond this, a percentile comes from a fixed sample of the units, and its result says so.
MAX_VALUES = 10_000_000
_BATCH_ROWS = 400_000

Mask = NDArray[np.bool_]

NEVER = np.iinfo(np.int32).max


def day_numbers(days: pa.ChunkedArray) -> Ints:
    """Days since 1970, with NEVER for NULL."""
    return np.asarray(pc.fill_null(days.cast(pa.int32()), NEVER).to_numpy(), dtype=np.intp)


def distinct(numbers: Ints) -> Ints:
    """In ascending order. With counts numpy sorts, which is many times faster on these than its hashing."""
    return np.unique(numbers, return_counts=True)[0]


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of text as numbers, which compare much faster."""

    codes: Ints
    names: list[str]

    @classmethod
    def of(cls, texts: pa.ChunkedArray, null: str = "") -> "Labels":
        encoded = pc.fill_null(texts, null).combine_chunks().dictionary_encode()
        return cls(encoded.indices.to_numpy(), encoded.dictionary.to_pylist())

    def equal(self, name: str) -> Mask:
        return np.asarray(self.codes == (self.names.index(name) if name in self.names else -1))

    def among(self, rows: Mask) -> dict[str, int]:
        """How often each name occurs in the chosen rows, by name."""
        counts = np.bincount(self.codes[rows], minlength=len(self.names))
        return dict(sorted((self.names[code], int(counts[code])) for code in np.flatnonzero(counts)))


class Columns:
    """One source table's rows of `experiment_sums` for a batch of experiments, in a fixed order."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, table: str, slots: dict[str, str], experiments: list[str]
    ):
        self._connection, self._table, self._experiments = connection, table, experiments
        connection.execute("set preserve_insertion_order = true")
        self.slots = {part: slot for part, slot in slots.items() if part.startswith(f"{table}__")}
        self.keys = self._select("unit_id, variant, is_live, day, member, segments")
        self._numbers: dict[str, tuple[Floats, Mask]] = {}
        self._lists: dict[str, tuple[pa.ListArray, int]] = {}

    def numbers(self, part: str) -> tuple[Floats, Mask]:
        """With 0 for NULL, and the rows that are not NULL."""
        if part not in self._numbers:
            parts = [other for other in self.slots if not other.endswith("__values")]
            width = max(MAX_CELLS // len(self.keys), 7)
            # A metric's parts lie side by side, and are asked for in any order.
            first = 0 if width >= len(parts) else max(parts.index(part) - 3, 0)
            wanted, self._numbers = parts[first : first + width], {}
            columns = self._select(", ".join(self.slots[other] for other in wanted)).columns
            for other, column in zip(wanted, columns, strict=True):
                self._numbers[other] = pc.fill_null(column, 0).to_numpy(), column.is_valid().to_numpy()
        return self._numbers[part]

    def lists(self, part: str) -> tuple[pa.ListArray, int]:
        """With k, if one unit in k was sampled."""
        if part not in self._lists:
            slot, one_in = self.slots[part], 1
            if len(self._experiments) == 1:
                self._lists = {}
                values = self._select(f"sum(len({slot}))::bigint").column(0)[0].as_py()
                one_in = math.ceil((values or 1) / MAX_VALUES)
            sample = slot if one_in == 1 else f"if(md5_number_lower(unit_id) % {one_in} = 0, {slot}, null)"
            self._lists[part] = self._select(sample).column(0).combine_chunks(), one_in
        return self._lists[part]

    def _select(self, columns: str) -> pa.Table:
        # DuckDB keeps a plain scan in the order of insertion, so one experiment's rows need no sorting.
        order = "order by experiment, rowid" if len(self._experiments) > 1 else ""
        return self._connection.sql(
            f"select {columns} from internal.experiment_sums "
            f"where source_table = ? and experiment in ({', '.join('?' * len(self._experiments))}) {order}",
            params=[self._table, *self._experiments],
        ).to_arrow_table()


class Rows:
    """One experiment's sums from one source table: a row per unit, day, member and set of segments."""

    def __init__(self, columns: Columns, offset: int, length: int):
        self._columns, self._rows, self._length = columns, slice(offset, offset + length), length
        self._keys = columns.keys.slice(offset, length)
        self.unit_ids = self._keys["unit_id"]
        self.day = day_numbers(self._keys["day"])  # NEVER in the rows from before exposure
        self.member = Labels.of(self._keys["member"])
        self._sorted: dict[str, tuple[Floats, Ints, int]] = {}

    def __len__(self) -> int:
        return self._length

    @cached_property
    def variant(self) -> Labels:
        return Labels.of(self._keys["variant"])

    @cached_property
    def is_live(self) -> Mask:
        return np.asarray(self._keys["is_live"].to_numpy(), dtype=bool)

    @cached_property
    def segments(self) -> list[Labels]:
        lists = self._keys["segments"]
        width = len(lists[0]) if lists[0].is_valid else 0
        return [Labels.of(pc.list_element(lists, index), UNNAMED) for index in range(width)]

    def has_column(self, column: str) -> bool:
        return column in self._columns.slots

    def has(self, column: str) -> Mask:
        """The rows in which a column is not NULL."""
        if column.endswith("__values"):
            lists = self._columns.lists(column)[0][self._rows]
            return np.asarray(lists.is_valid().to_numpy(zero_copy_only=False), dtype=bool)
        return self._columns.numbers(column)[1][self._rows]

    def numbers(self, column: str) -> Floats:
        """With 0 for NULL, ready to be summed."""
        return self._columns.numbers(column)[0][self._rows]

    def values(self, column: str) -> tuple[Floats, Ints, int]:
        """A percentile's values in ascending order, the row of each, and k if one unit in k was sampled."""
        if column not in self._sorted:
            lists, one_in = self._columns.lists(column)
            lists = lists[self._rows]
            values = lists.flatten().to_numpy(zero_copy_only=False)
            rows = np.repeat(np.arange(self._length), lists.value_lengths().fill_null(0).to_numpy())
            order = np.argsort(values)
            self._sorted = {column: (values[order], rows[order], one_in)}
        return self._sorted[column]


@dataclass(frozen=True)
class Records:
    """All that the warehouse has on one experiment. `exposures` is in the order of its unit ids."""

    exposures: pa.Table
    sums: dict[str, Rows]


def read_records(
    connection: duckdb.DuckDBPyConnection, plans: Sequence[Plan]
) -> Iterator[tuple[Plan, Records]]:
    sizes: dict[str, dict[str, int]] = {plan.name: {} for plan in plans}
    for name, table, rows in connection.execute(
        "select experiment, source_table, count(*) from internal.experiment_sums "
        "where experiment in (select unnest(?::varchar[])) group by all",
        [list(sizes)],
    ).fetchall():
        sizes[name][table] = rows
    batch: list[Plan] = []
    rows = 0
    # Python and DuckDB both order text by its code points.
    for plan in sorted(plans, key=lambda plan: plan.name):
        size = sum(sizes[plan.name].values()) + 1
        if batch and rows + size > _BATCH_ROWS:
            yield from _read_batch(connection, batch, sizes)
            batch, rows = [], 0
        batch.append(plan)
        rows += size
    if batch:
        yield from _read_batch(connection, batch, sizes)


def _read_batch(
    connection: duckdb.DuckDBPyConnection, plans: list[Plan], sizes: dict[str, dict[str, int]]
) -> Iterator[tuple[Plan, Records]]:
    names = [plan.name for plan in plans]
    exposures = connection.sql(
        "select experiment, unit_id, variant, day, mixed_day, source, tags from main.exposures "
        "where experiment in (select unnest(?)) order by experiment, unit_id",
        params=[names],
    ).to_arrow_table()
    slots = dict(
        connection.execute("select part, slot from internal.experiment_columns order by 1").fetchall()
    )
    columns = {
        table: Columns(connection, table, slots, names)
        for table in {table for name in names for table in sizes[name]}
    }
    offsets = dict.fromkeys(columns, 0)
    for plan in plans:
        sums = {}
        for table, length in sizes[plan.name].items():
            sums[table] = Rows(columns[table], offsets[table], length)
            offsets[table] += length
        yield plan, Records(exposures.filter(pc.equal(exposures["experiment"], plan.name)), sums)
