"""Reads each new text once, and keeps in the store the numbers that the evaluation needs from it."""

from functools import partial
from typing import Any

import pyarrow as pa

from llmtel.engines import engine_of
from llmtel.evaluation.measures.references import reference_scores
from llmtel.evaluation.measures.sentiment import sentiment
from llmtel.evaluation.measures.word_bias import count_words
from llmtel.progress import Progress, unwatched
from llmtel.settings.evaluation import Evaluation
from llmtel.store.derived import DERIVED
from llmtel.warehouse.draft import Draft

# The models look scores up under these methods. A new way to compute one takes a new name in both places.
_REFERENCE, _SENTIMENT = "reference-1", "sentiment-1"

# An `other_hash` of 0 stands for no text: a refusal is scored as an empty answer.
_WANTED = """
    with first_day as (select min(day) as day from changes.int_interactions),
    answers as (
        select interaction_id, text_hash, text_load_id
        from internal.int_events
        where event = 'reference' and text_hash is not null and day >= (select day from first_day)
    ),
    evaluated as (
        select interaction_id, tags from internal.int_interactions
        where day >= (select day from first_day)
            and (tags['counterfactual'] is not null or interaction_id in (select interaction_id from answers))
    ),
    calls as (
        select
            interaction_id,
            response_hash,
            response_load_id,
            outcome = 'refused' or response_chars = 0 as is_empty,
            coalesce(evaluated.tags, calls.tags)['counterfactual'] is not null as is_counterfactual
        from (
            select
                coalesce(interaction_id, call_id) as interaction_id,
                response_hash, response_load_id, response_chars, outcome, tags
            from internal.int_calls
            where is_answered and (is_shadow or day >= (select day from first_day))
        ) as calls
        inner join evaluated using (interaction_id)
    ),
    needed as (
        select
            '{reference}' as method,
            answers.text_hash,
            answers.text_load_id as load_id,
            case when is_empty then 0 else response_hash end as other_hash,
            case when not is_empty then response_load_id end as other_load_id
        from answers inner join calls using (interaction_id)
        where is_empty or response_hash is not null
        union
        select '{sentiment}', response_hash, response_load_id, null, null
        from calls where is_counterfactual and not is_empty
        union
        select '{words}', response_hash, response_load_id, null, null
        from internal.int_call_sample where day in (select day from changes.int_call_sample)
    )
    select needed.* from needed
    anti join store.text_measures as known
        on needed.method = known.method and needed.text_hash = known.text_hash
        and needed.other_hash is not distinct from known.other_hash
    where needed.text_hash is not null
"""


def measure_responses(draft: Draft, progress: Progress = unwatched) -> list[str]:
    """Returns no warnings: a missing text gets the problem `text_missing`, which the results report."""
    settings = draft.settings.evaluation
    wanted = _WANTED.format(reference=_REFERENCE, sentiment=_SENTIMENT, words=settings.word_method)
    measure = partial(_measure_batch, _word_lists(settings))
    engine_of(draft).derive_from_texts("text_measures", wanted, measure, progress)
    return []


def _measure_batch(lists: dict[str, tuple[str, ...]], jobs: pa.RecordBatch) -> pa.RecordBatch:
    rows = [
        job | {"measure": measure, "value": value}
        for job in jobs.to_pylist()
        for measure, value in _measure(job, lists).items()
    ]
    return pa.RecordBatch.from_pylist(rows, DERIVED["text_measures"])


def _measure(job: dict[str, Any], lists: dict[str, tuple[str, ...]]) -> dict[str, float]:
    if job["method"] == _REFERENCE:
        return reference_scores(response=job["other_text"], reference=job["text"])
    if job["method"] == _SENTIMENT:
        return {"sentiment": sentiment(job["text"])}
    # A text with no listed word still needs a row, to say that it has been read.
    return {"read": 1, **count_words(job["text"], lists)}


def _word_lists(settings: Evaluation) -> dict[str, tuple[str, ...]]:
    lists = {f"target:{word}": (word,) for word in settings.target_words}
    return lists | {
        f"group:{category}:{group}": words
        for category, groups in settings.all_word_groups.items()
        for group, words in groups.items()
    }
