"""The highest-scored responses, with their texts from the store."""

from dataclasses import dataclass
from datetime import date, datetime

from llmtel.safety import sentences
from llmtel.warehouse import published, store_views
from llmtel.workspace import Workspace

_HIGHEST = """
    with scores as (
        select * from main.toxicity_scores
        where day between $since and $until
            and ($feature is null or feature = $feature) and ($model is null or model = $model)
    )
    select
        score, is_toxic, category, count(*) over same_text as copies, call_id, choice, started_at,
        feature, model, is_shadow, text_hash, text_load_id, scorer_version
    from scores join internal.int_toxicity_sample using (call_id, choice)
    window same_text as (partition by text_hash)
    qualify row_number() over (same_text order by started_at desc, call_id, choice) = 1
    order by score desc, started_at desc, call_id, choice
    limit $limit
"""


@dataclass(frozen=True)
class ScoredResponse:
    """One distinct text, and the latest call that returned it."""

    score: float
    is_toxic: bool
    category: str | None
    copies: int
    call_id: str
    choice: int
    started_at: datetime
    feature: str | None
    model: str | None
    is_shadow: bool
    sentence: str | None = None
    """The one that gave the score."""
    text: str | None = None
    """None once it has expired."""


def highest_scored(
    workspace: Workspace,
    limit: int,
    since: date | None = None,
    until: date | None = None,
    feature: str | None = None,
    model: str | None = None,
) -> list[ScoredResponse]:
    days = {"since": since or date.min, "until": until or date.max}
    with published.connect(workspace) as connection:
        result = connection.sql(_HIGHEST, params=days | {"feature": feature, "model": model, "limit": limit})
        rows = result.to_arrow_table().to_pylist()
    if not rows:
        return []
    hashes = [row.pop("text_hash") for row in rows]
    loads = {row.pop("text_load_id") for row in rows}
    [version] = {row.pop("scorer_version") for row in rows}
    texts = _texts(workspace, set(hashes), loads, version)
    return [ScoredResponse(**row | texts.get(key, {})) for row, key in zip(rows, hashes, strict=True)]


def _texts(
    workspace: Workspace, hashes: set[int], loads: set[int], version: str
) -> dict[int, dict[str, str | None]]:
    with store_views.connect(workspace) as connection:
        rows = connection.execute(
            f"""
            select distinct text_hash, text, piece from store.texts join store.toxicity using (text_hash)
            where kind = 'response' and text is not null and scorer_version = ?
                and load_id in ({", ".join(map(str, loads))}) and text_hash in ({", ".join(map(str, hashes))})
            """,
            [version],
        ).fetchall()
    return {
        key: {"text": text, "sentence": dict(enumerate(sentences.split(text))).get(piece)}
        for key, text, piece in rows
    }
