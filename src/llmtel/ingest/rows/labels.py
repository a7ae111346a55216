"""Ids and tags: which of them mean something, and which must never be stored."""

import re
from typing import Any

from llmtel.ingest.records.coercion import NULL_WORDS, as_text
from llmtel.ingest.records.limits import MAX_LABEL_CHARS, MAX_TAGS
from llmtel.ingest.rows.row_types import Pairs

_PLACEHOLDER = re.compile(
    r"[<\[{].*[>\]}]|(.*[-_ ])?(x{3,}|\*{3,}|redacted|scrubbed|placeholder)|unknown|[0-]{8,}"
)
_DOUBTFUL_ENDINGS = frozenset({"xxx", "XXX", "ted", "TED", "bed", "BED", "der", "DER", "000"})
_SECRET_NAME = re.compile(
    r"(.*[-_. ])?(authorization|api[-_ ]?key|subscription[-_]key"
    r"|secret|password|cookie|(access|auth)[-_]?token)",
    re.IGNORECASE,
)
SECRET = re.compile(r"\bsk-[\w*-]{16,}|\bBearer \S{8,}|\beyJ[\w-]{10,}\.[\w-]{10,}\.")


def real_id(value: str | None) -> str | None:
    """None for a placeholder, which scrubbed logs repeat on unrelated calls."""
    if not value:
        return None
    ending = value[-3:]
    if len(value) > 12 and ending not in _DOUBTFUL_ENDINGS and ending.isalnum():
        return value
    value = value.strip()
    word = value.lower()
    return None if word in NULL_WORDS or _PLACEHOLDER.fullmatch(word) else value


def pairs(given: dict[str, Any]) -> Pairs | None:
    """A flat map of text, in the order of its keys, without empty values and credentials."""
    kept = {}
    for key, value in given.items():
        if value is None or value == "" or not key or _SECRET_NAME.fullmatch(key[-40:]):
            continue
        if not isinstance(value, dict | list) and not SECRET.search(text := as_text(value)[:MAX_LABEL_CHARS]):
            kept[key[:MAX_LABEL_CHARS].replace("\0", "\ufffd")] = text.replace("\0", "\ufffd")
    return tuple(sorted(kept.items())[:MAX_TAGS]) or None
