"""The two answers of each shadow pair, with their texts from the store."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import nsmallest

import duckdb
import pyarrow as pa
from rapidfuzz.distance import Levenshtein

from llmtel.errors import UsageError, did_you_mean
from llmtel.experiments.readout import Readout
from llmtel.warehouse import published, store_views
from llmtel.warehouse.query import Row
from llmtel.workspace import Workspace

# The most different pairs are sought among this many, drawn at random.
MAX_COMPARED = 50_000
_BATCH_PAIRS = 5_000
_COMPARED_WORDS = 1_000

# The order is random but fixed, so that the first pairs of any number are a fair sample.
_PAIRS = """
    with sides as (
        select
            sides.variant, sides.pair_id, sides.is_live, calls.started_at, calls.awaits_tools, calls.outcome,
            calls.prompt_hash, calls.prompt_load_id, calls.response_hash, calls.response_load_id
        from internal.shadow_sides as sides
        join internal.int_calls as calls using (call_id)
        where sides.experiment = $name and list_contains($variants, sides.variant)
            and sides.is_live_answered and sides.is_shadow_answered
    )
    select variant, pair_id, live, shadow
    from (from sides where is_live) as live
    join (from sides where not is_live) as shadow using (variant, pair_id)
    where live.response_hash is not null or shadow.response_hash is not null
    order by md5(pair_id), variant
"""


@dataclass(frozen=True)
class Answer:
    text: str | None
    lack: str | None = None  # why it has no text
    is_expired: bool = False


@dataclass(frozen=True)
class Pair:
    experiment: str
    variant: str
    interaction_id: str
    started_at: datetime
    prompt: str | None
    live: Answer
    shadow: Answer

    @property
    def difference(self) -> float | None:
        """The share of words that must change to turn one answer into the other. None once a text has expired."""
        if self.live.is_expired or self.shadow.is_expired:
            return None
        words = ((answer.text or "").split()[:_COMPARED_WORDS] for answer in (self.live, self.shadow))
        return Levenshtein.normalized_distance(*words)


def pair_key(experiment: str, variant: str, interaction_id: str) -> str:
    """It names a pair in a grading sheet. It starts with a letter, so that no spreadsheet takes it for a number."""
    return "p" + hashlib.sha256("\0".join((experiment, variant, interaction_id)).encode()).hexdigest()[:16]


def list_pairs(connection: duckdb.DuckDBPyConnection, readout: Readout, variant: str | None) -> pa.Table:
    """The pairs in which both sides answered, and at least one has a text."""
    name, variants = readout.experiment, [pairs.variant for pairs in readout.pairs]
    if readout.kind != "shadow":
        raise UsageError(
            f"{name} is not a shadow test, so it has no pairs. `llmtel readout {name}` compares its arms."
        )
    if variant is not None and variant not in variants:
        hint = did_you_mean(variant, variants) or f" It has {', '.join(variants[:10]) or 'none yet'}."
        raise UsageError(f"{name} has no shadow variant named '{variant}'.{hint}")
    if published.is_from_spark(connection):
        raise UsageError(
            "Call-level tables stay in Spark, which built this warehouse, so its pairs cannot be listed."
        )
    parameters = {"name": name, "variants": [variant] if variant else variants}
    try:
        return connection.sql(_PAIRS, params=parameters).to_arrow_table()
    except duckdb.BinderException:
        raise UsageError(
            "An earlier version of llmtel built this warehouse. `llmtel run` renews it."
        ) from None


def with_texts(workspace: Workspace, experiment: str, listed: pa.Table) -> Iterator[Pair]:
    """Only a batch of texts is in memory at a time."""
    with store_views.connect(workspace) as connection:
        for start in range(0, len(listed), _BATCH_PAIRS):
            rows = listed.slice(start, _BATCH_PAIRS).to_pylist()
            texts = _texts(connection, [row[side] for row in rows for side in ("live", "shadow")])
            for row in rows:
                live, shadow = row["live"], row["shadow"]
                prompt = texts.get(live["prompt_hash"]) or texts.get(shadow["prompt_hash"])
                started_at = max(live["started_at"], shadow["started_at"])
                answers = _answer(live, texts), _answer(shadow, texts)
                yield Pair(experiment, row["variant"], row["pair_id"], started_at, prompt, *answers)


def most_different(pairs: Iterator[Pair], limit: int) -> list[Pair]:
    return nsmallest(limit, pairs, key=lambda pair: 1 if (apart := pair.difference) is None else -apart)


def _texts(connection: duckdb.DuckDBPyConnection, sides: Sequence[Row]) -> dict[int, str]:
    wanted = [
        (side[f"{kind}_hash"], side[f"{kind}_load_id"]) for side in sides for kind in ("prompt", "response")
    ]
    hashes, loads = (
        ", ".join(str(it) for it in set(column) - {None}) or "null" for column in zip(*wanted, strict=True)
    )
    query = f"select distinct text_hash, text from store.texts where load_id in ({loads}) and text_hash in ({hashes})"
    return dict(connection.execute(query).fetchall())


def _answer(side: Row, texts: dict[int, str]) -> Answer:
    if side["response_hash"] is None:
        reason = {"refused": "It refused.", "response_filtered": "It was filtered."}.get(
            side["outcome"], "It has no text."
        )
        return Answer(None, "It asks for a tool." if side["awaits_tools"] else reason)
    text = texts.get(side["response_hash"])
    return Answer(text) if text is not None else Answer(None, "The text is no longer kept.", is_expired=True)
