"""Measures the edit distances that dbt asks for, and keeps them in the store."""

import pyarrow as pa

from llmtel.engines import engine_of
from llmtel.progress import Progress, unwatched
from llmtel.store.derived import DERIVED
from llmtel.transform.levenshtein import edit_distance
from llmtel.warehouse.draft import Draft

_WANTED = "select 'levenshtein' as method, * from store.int_text_pairs"


def measure_distances(draft: Draft, progress: Progress = unwatched) -> list[str]:
    derived = engine_of(draft).derive_from_texts("edit_distances", _WANTED, _measure, progress)
    if unknown := derived.pairs - derived.rows:
        return [
            f"{unknown:,} edit distances stay unknown, because one of the two texts had expired before "
            "the other arrived. To measure such pairs, raise `keep_text_days` under [privacy]."
        ]
    return []


def _measure(pairs: pa.RecordBatch) -> pa.RecordBatch:
    results = list(map(edit_distance, pairs["text"].to_pylist(), pairs["other_text"].to_pylist()))
    distances, are_exact = [distance for distance, _ in results], [exact for _, exact in results]
    columns = [pairs["text_hash"], pairs["other_hash"], distances, are_exact]
    return pa.record_batch(columns, schema=DERIVED["edit_distances"])
