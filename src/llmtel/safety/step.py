"""The nightly step: scores the sampled responses that have no score yet."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from llmtel.engines import engine_of
from llmtel.engines.engine import Engine
from llmtel.errors import LlmtelError
from llmtel.figures import counted
from llmtel.processes import map_in_pool
from llmtel.progress import Progress, unwatched
from llmtel.safety.default import settings_in_force
from llmtel.safety.notices import tell_once
from llmtel.safety.scorer import Score, Scorer
from llmtel.safety.scorers import choose_scorer
from llmtel.store.derived import append_derived, derived_dataset
from llmtel.warehouse import store_views
from llmtel.warehouse.draft import Draft
from llmtel.workspace import Workspace

_UNSCORED = """
    select * from internal.int_toxicity_sample
    anti join (
        select text_hash from store.toxicity where scorer = $scorer and scorer_version = $scorer_version
    ) as scored using (text_hash)
"""

_TEXTS = """
    with wanted as (
        select text_hash, day, sample_key,
            row_number() over (partition by text_hash order by day desc, sample_key) as copy_number
        from ({unscored}) as unscored
    )
    select text_hash, any_value(text) from store.texts join wanted using (text_hash)
    where copy_number = 1 and kind = 'response' and text is not null and load_id in ({loads})
    group by day, sample_key, text_hash
    order by day desc, sample_key, text_hash
"""

# A killed run loses at most this much scoring.
_SECONDS_BETWEEN_SAVES = 60
# With fewer texts than this, a process does not repay its start.
_TEXTS_PER_WORKER = 15_000
_MOST_WORKERS = 4


@dataclass(frozen=True)
class Series:
    """A scorer at one version. Only scores of the same series can be compared."""

    scorer: str
    scorer_version: str


@dataclass(frozen=True)
class Backlog:
    unscored: int
    """Sampled responses that the scorer has not seen."""
    newly_unscored: int
    """How many more that is than in the last good build."""


def score_responses(draft: Draft, progress: Progress = unwatched) -> list[str]:
    """Returns warnings. A scorer that fails does not fail the night: the next run does what is left."""
    settings, engine = settings_in_force(draft.settings.toxicity, draft.workspace), engine_of(draft)
    # Spark runs one scorer on each core, so each gets one thread.
    threads = 1 if engine.has_session else draft.settings.resources.threads
    with draft.connect() as connection:
        if settings.scorer == "none":
            _record_days(connection, Series("none", ""), settings.threshold)
            return []
        scorer = choose_scorer(settings, draft.workspace.root, threads)
        try:
            series, problem = Series(scorer.name, scorer.version()), None
        except Exception as error:
            series, problem = _last_series(scorer, draft.workspace), _cause(error)
        has_other_languages = False
        if not problem and (total := _count_unscored(connection, series)):
            problem, not_understood = _score(engine, scorer, series, total, progress)
            has_other_languages = not_understood >= max(10, total / 10)
            store_views.register(connection, draft.workspace)
        backlog = _record_days(connection, series, settings.threshold, is_waiting=bool(problem))
    is_kept = settings.scorer != draft.settings.toxicity.scorer
    notices = tell_once(draft.workspace, old_scorer=is_kept, other_languages=has_other_languages)
    return _warnings(backlog, problem) + notices


def _score(
    engine: Engine, scorer: Scorer, series: Series, total: int, progress: Progress
) -> tuple[str | None, int]:
    """Returns why it stopped early, if it did, and how many texts were in a language that it cannot judge.

    What was scored until then is kept.
    """
    workspace = engine.draft.workspace
    batches, sent = itertools.tee(_unscored_texts(engine, series, scorer.texts_per_batch))
    texts = (list(batch.values()) for batch in sent)
    # The other scorers use every core themselves, or take longer to load than a second process would save.
    workers = (
        min(scorer.threads, _MOST_WORKERS, total // _TEXTS_PER_WORKER) if scorer.name == "builtin" else 1
    )
    results = map_in_pool(scorer.score, texts, workers) if workers > 1 else engine.map(scorer.score, texts)
    started = saved_at = time.monotonic()
    unsaved: list[dict[str, object]] = []
    done, not_understood, problem = 0, 0, None
    for batch in batches:
        if done and time.monotonic() - started > scorer.settings.max_minutes * 60:
            problem = "Scoring reached its time limit. In [toxicity], raise `max_minutes` or lower `budget`."
            break
        try:
            scores = next(results)
        except Exception as error:
            problem = _cause(error)
            break
        unsaved += [_row(key, score) | vars(series) for key, score in zip(batch, scores, strict=True)]
        not_understood += scores.count(None)
        done += len(batch)
        progress(done, total)
        if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
            append_derived(workspace, "toxicity", pa.Table.from_pylist(unsaved))
            unsaved, saved_at = [], time.monotonic()
    append_derived(workspace, "toxicity", pa.Table.from_pylist(unsaved))
    return problem, not_understood


def _row(text_hash: int, score: Score | None) -> dict[str, object]:
    """A text that cannot be judged gets a row with no score, so that no later run waits for one."""
    value, category, piece = (score.value, score.category, score.piece) if score else (None, None, None)
    return {"text_hash": text_hash, "score": value, "category": category, "piece": piece}


def _last_series(scorer: Scorer, workspace: Workspace) -> Series:
    """The series last used with these settings, so that old scores stay while the model is unavailable."""
    for file in reversed(derived_dataset(workspace, "toxicity").files):
        versions = pq.read_table(file, columns=["scorer_version"])["scorer_version"].unique().to_pylist()
        for version in reversed(versions):
            if version.startswith(f"{scorer.version_prefix}@"):
                return Series(scorer.name, version)
    return Series(scorer.name, scorer.version_prefix)


def _cause(error: Exception) -> str:
    if isinstance(error, LlmtelError):
        return str(error)
    # A library's own message could quote a response, and warnings are published.
    return f"The scorer failed with {type(error).__name__}. `llmtel toxicity check --verbose` can show where."


def _warnings(backlog: Backlog, problem: str | None) -> list[str]:
    if problem and backlog.unscored:
        return [
            f"Toxicity is unknown for {counted(backlog.unscored, 'response')}. {problem} "
            "The next run scores what is missing."
        ]
    if problem:
        return [f"No toxicity score is missing yet, but the scorer is not working. {problem}"]
    if backlog.newly_unscored:
        return [
            f"Toxicity stays unknown for {counted(backlog.newly_unscored, 'response')} whose text is no longer kept. "
            "Scores from an earlier scorer are still stored, and show again if you go back to it."
        ]
    return []


def _count_unscored(connection: duckdb.DuckDBPyConnection, series: Series) -> int:
    """How many distinct texts the scorer has not seen."""
    query = f"select count(distinct text_hash) from ({_UNSCORED})"
    return int(connection.execute(query, asdict(series)).fetchall()[0][0])


def _unscored_texts(engine: Engine, series: Series, batch_size: int) -> Iterator[dict[int, str]]:
    """Batches of the unscored texts that are still in the store, by hash, each once.

    The newest day comes first and each day in its sample's order, so stopping early leaves a random sample.
    """
    loads = engine.rows(f"select distinct text_load_id from ({_UNSCORED}) as unscored", **asdict(series))
    query = _TEXTS.format(unscored=_UNSCORED, loads=", ".join(str(load) for (load,) in loads))
    rows = engine.rows(query, **asdict(series))
    while batch := dict(itertools.islice(rows, batch_size)):
        yield batch


def _record_days(
    connection: duckdb.DuckDBPyConnection, series: Series, threshold: float, is_waiting: bool = False
) -> Backlog:
    """Write `inputs.toxicity_days`, marking the days that differ from the last good build's.

    dbt computes those days again. Comparing with that build also picks up the scores of a killed run.
    """
    connection.execute("""
        create schema if not exists inputs;
        create table if not exists inputs.toxicity_days (
            day date, scorer text, scorer_version text, threshold double, unscored bigint
        );
        create or replace temp table last_days as from inputs.toxicity_days
    """)
    connection.execute(
        f"""
        create or replace table inputs.toxicity_days as
        with backlog as (
            select day, count(*) as unscored, min(text_load_id) as load_id from ({_UNSCORED}) group by day
        ),
        days as (
            select
                day, $scorer::text as scorer, $scorer_version::text as scorer_version,
                $threshold::double as threshold, coalesce(unscored, 0) as unscored,
                case when $is_waiting then load_id end as waiting_load_id
            from (select distinct day from internal.int_calls where $scorer <> 'none')
            left join backlog using (day)
        )
        select days.*, last_days.day is null as is_changed
        from days left join last_days using (day, scorer, scorer_version, threshold, unscored)
        """,
        {**asdict(series), "threshold": threshold, "is_waiting": is_waiting},
    )
    [counts] = connection.execute("""
        select
            coalesce(sum(days.unscored), 0),
            coalesce(sum(greatest(days.unscored - coalesce(last_days.unscored, 0), 0)), 0)
        from inputs.toxicity_days as days left join last_days using (day, scorer, scorer_version)
    """).fetchall()
    return Backlog(*counts)
