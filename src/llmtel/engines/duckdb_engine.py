"""The default engine. Its tables are the draft's own."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa

from llmtel.engines.engine import EACH_PAIR_ONCE, PAIRS_WITH_TEXTS, Derived, Engine, Item, Measure, Result
from llmtel.progress import Progress
from llmtel.store.derived import DERIVED, append_derived
from llmtel.warehouse import store_views

_BATCH_ROWS = 5_000
# Pairs whose texts are fetched at once. It bounds memory on a first load of any size.
_ROUND_PAIRS = 1_000_000
_ROWS_PER_FILE = 1_000_000
# Models that are built side by side share DuckDB's memory.
_BYTES_FOR_TWO_MODELS = 2 * 10**9

_PENDING = f"""
    create or replace temp table pending as
    select *, (row_number() over (order by coalesce(other_load_id, load_id)) - 1) // {{size}} as round
    from ({EACH_PAIR_ONCE})
"""

_WITH_TEXTS = f"""
    with pairs as materialized (select * from pending where round = $round),
    wanted as (select text_hash from pairs union select other_hash from pairs),
    texts as materialized (
        select distinct on (text_hash) text_hash, text
        from store.texts
        where list_contains($loads, load_id) and load_id >= $first
            and text is not null and text_hash in (from wanted)
    )
    {PAIRS_WITH_TEXTS}
"""


class DuckDBEngine(Engine):
    @property
    def build_mark(self) -> str:
        return "duckdb"

    def start_build(self, is_from_nothing: bool) -> str:
        if self.draft.spark_folder.exists():
            shutil.rmtree(self.draft.spark_folder)
        return self.build_mark

    def show_store(self) -> None:
        with self.draft.connect() as connection:
            store_views.register(connection, self.draft.workspace)

    def rows(self, sql: str, **parameters: object) -> Iterator[tuple[Any, ...]]:
        with self.draft.connect() as connection:
            connection.execute(sql, parameters)
            while rows := connection.fetchmany(1_000):
                yield from rows

    def table(self, sql: str, **parameters: object) -> pa.Table:
        with self.draft.connect() as connection:
            return connection.sql(sql, params=parameters).to_arrow_table()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return map(function, items)

    def derive(self, name: str, sql: str, measure: Measure) -> None:
        with self.draft.connect() as connection:
            batches = list(map(measure, connection.sql(sql).to_arrow_reader(_BATCH_ROWS)))
            results = connection.from_arrow(pa.Table.from_batches(batches, DERIVED[name])).distinct()
            new = results.except_(connection.sql(f"from store.{name}"))
            append_derived(self.draft.workspace, name, new.to_arrow_table())
        self.show_store()

    def derive_from_texts(self, name: str, wanted: str, measure: Measure, progress: Progress) -> Derived:
        unsaved: list[pa.RecordBatch] = []

        def save() -> int:
            rows = pa.Table.from_batches(unsaved, DERIVED[name])
            append_derived(self.draft.workspace, name, rows)
            unsaved.clear()
            return int(rows.num_rows)

        with self.draft.connect() as connection:
            connection.execute(_PENDING.format(wanted=wanted, size=_ROUND_PAIRS))
            rounds = connection.execute(
                "select round, count(*), list_distinct(list(distinct load_id) || list(distinct other_load_id)) "
                "from pending group by round order by round"
            ).fetchall()
            done, saved, total = 0, 0, sum(size for _, size, _ in rounds)
            for number, _, loads in rounds:
                parameters = {"round": number, "loads": loads, "first": min(loads, default=0)}
                for batch in connection.sql(_WITH_TEXTS, params=parameters).to_arrow_reader(_BATCH_ROWS):
                    unsaved.append(measure(batch))
                    done += batch.num_rows
                    progress(done, total)
                    if sum(map(len, unsaved)) >= _ROWS_PER_FILE:
                        saved += save()
            if saved := saved + save():
                store_views.register(connection, self.draft.workspace)
        return Derived(total, saved)

    @property
    def dbt_output(self) -> dict[str, Any]:
        config, resources = self.draft.duckdb_config, self.draft.settings.resources
        has_room = resources.threads > 1 and resources.memory_bytes >= _BYTES_FOR_TWO_MODELS
        return {
            "type": "duckdb",
            "path": literal(self.draft.file),
            # DuckDB spreads a query over the cores, but they would idle while dbt compiles the next model.
            "threads": 2 if has_room else 1,
            "config_options": config | {"temp_directory": literal(config["temp_directory"])},
            "settings": {"TimeZone": "UTC", "enable_progress_bar": False},
        }


def literal(path: object) -> str:
    """dbt takes each text of a profile for a template, and a folder's name may hold braces."""
    return f"{{{{ {str(path)!r} }}}}"
