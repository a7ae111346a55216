"""Spark as the engine: it builds the models and reads the texts, and the draft gets what is small."""

import itertools
import pickle
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from llmtel.catalog import load_catalog
from llmtel.durable import replacing
from llmtel.engines.engine import (
    EACH_PAIR_ONCE,
    PAIRS_WITH_TEXTS,
    Derived,
    Engine,
    Item,
    Measure,
    Model,
    Result,
)
from llmtel.engines.spark import tables, views
from llmtel.engines.spark.session import check_ready, session, stop_session
from llmtel.errors import explain
from llmtel.progress import Progress
from llmtel.store.derived import DERIVED, adopt_derived
from llmtel.warehouse import store_views

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

# The driver holds the items that are being worked on.
_MOST_AT_ONCE = 32

_WITH_TEXTS = f"""
    with pairs as (select * from changes.pending),
    texts as (
        select text_hash, any_value(text) as text
        from store.texts
        where load_id in ({{loads}}) and text is not null
            and text_hash in (select explode(array(text_hash, other_hash)) from pairs)
        group by text_hash
    )
    {PAIRS_WITH_TEXTS}
"""


class SparkEngine(Engine):
    has_session = True

    @property
    def _spark(self) -> "SparkSession":
        return session(self.draft)

    @property
    def build_mark(self) -> str:
        return tables.read_mark(self.draft)

    def start_build(self, is_from_nothing: bool) -> str:
        """Spark changes its tables in place. From here on they match no build but the one being drafted,
        so if that is never published, the next run starts from nothing.
        """
        if self._spark.catalog.databaseExists("changes"):
            stop_session()
        if is_from_nothing and self.draft.spark_folder.exists():
            shutil.rmtree(self.draft.spark_folder)
        mark = uuid.uuid4().hex
        with replacing(self.draft.spark_folder / "mark") as scratch:
            scratch.write_text(mark)
        tables.open_catalog(self._spark, self.draft)
        return mark

    def show_store(self) -> None:
        with self.draft.connect() as connection:
            store_views.register(connection, self.draft.workspace)
            for table in ("changes.store", "changes.expired"):
                rows = connection.sql(f"from {table}").to_arrow_table()
                tables.write_small_table(self._spark, self.draft, table, rows)
        for name, dataset in store_views.store_datasets(self.draft.workspace).items():
            tables.show_dataset(self._spark, name, dataset)
        texts = store_views.TEXTS.format(other_choices="inline(arrays_zip(other_hashes, other_texts))")
        self._spark.sql(f"create or replace view store.texts as {texts}")

    def rows(self, sql: str, **parameters: object) -> Iterator[tuple[Any, ...]]:
        return map(tuple, self._query(sql, parameters).toLocalIterator())

    def table(self, sql: str, **parameters: object) -> pa.Table:
        return self._query(sql, parameters).toArrow()

    def _query(self, sql: str, parameters: dict[str, object]) -> "DataFrame":
        return self._spark.sql(re.sub(r"\$(?=[a-z])", ":", sql), parameters)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        remaining = iter(items)
        for first in remaining:
            context = self._spark.sparkContext
            wave = [
                first,
                *itertools.islice(remaining, min(2 * context.defaultParallelism, _MOST_AT_ONCE) - 1),
            ]
            for outcome in context.parallelize(wave, len(wave)).map(partial(_attempt, function)).collect():
                if isinstance(outcome, Exception):
                    raise outcome
                yield outcome

    def derive(self, name: str, sql: str, measure: Measure) -> None:
        self._append(name, self._measured(name, sql, measure).subtract(self._spark.table(f"store.{name}")))

    def derive_from_texts(self, name: str, wanted: str, measure: Measure, progress: Progress) -> Derived:
        self._spark.sql("drop table if exists changes.pending")
        self._spark.sql(f"create table changes.pending as {EACH_PAIR_ONCE.format(wanted=wanted)}")
        [(total, loads)] = self.rows(
            "select count(*), array_union(collect_set(load_id), collect_set(other_load_id)) from changes.pending"
        )
        if not loads:
            return Derived(total, 0)
        progress(0, total)
        texts = _WITH_TEXTS.format(loads=", ".join(map(str, loads)))
        return Derived(total, self._append(name, self._measured(name, texts, measure)))

    def _measured(self, name: str, sql: str, measure: Measure) -> "DataFrame":
        schema = tables.spark_schema(DERIVED[name])
        return self._spark.sql(sql).mapInArrow(lambda batches: map(measure, batches), schema)

    def _append(self, name: str, rows: "DataFrame") -> int:
        """Spark commits each task's file once, however often the task ran."""
        folder = tables.folder_of(self.draft, "changes.derived")
        # The files are adopted one by one, and a text with any row counts as measured: so none is split.
        rows.repartition("text_hash").write.parquet(f"file:{folder}", mode="overwrite")
        files = sorted(folder.glob("part-*.parquet"))
        count = sum(adopt_derived(self.draft.workspace, name, file) for file in files)
        self.show_store()
        return count

    @property
    def dbt_output(self) -> dict[str, Any]:
        # While the driver plans one model, the executors can work on another.
        threads = min(self.draft.settings.resources.threads, 4)
        return {"type": "spark", "method": "session", "host": "unused", "schema": "main", "threads": threads}

    @property
    def dbt_variables(self) -> dict[str, Any]:
        return {"split_by_day": tables.SPLIT_BY_DAY, "spark_folder": str(self.draft.spark_folder)}

    def check_ready(self) -> None:
        check_ready(self.draft)

    def send_inputs(self) -> None:
        with self.draft.connect() as connection:
            for (name,) in connection.execute("show tables from inputs").fetchall():
                rows = connection.sql(f"from inputs.{name}").to_arrow_table()
                tables.write_small_table(self._spark, self.draft, f"inputs.{name}", rows)

    def show_models(self, models: Sequence[Model]) -> None:
        tables.remember(self._spark, self.draft, [model.table for model in models if not model.view_sql])
        metrics = load_catalog(self.draft.settings).metrics
        descriptions = {metric.name: metric.description for metric in metrics.values()}
        with self.draft.connect() as connection:
            for model in models:
                if model.schema != "store":
                    views.show_model(connection, self._spark, self.draft, model, descriptions)

    def stop(self) -> None:
        stop_session()

    def hide_files(self) -> None:
        with self.draft.connect() as connection:
            views.hide_files(connection)


def _attempt(function: Callable[[Item], Result], item: Item) -> Result | Exception:
    """An error is handed back as itself. Raised here, it would be tried four times and come back as Java's."""
    try:
        return function(item)
    except Exception as error:
        try:
            pickle.loads(pickle.dumps(error))
        except Exception:
            return explain(RuntimeError(type(error).__name__))
        return error
