"""Turns an event record into a row."""

import re
from datetime import tzinfo
from functools import lru_cache

from llmtel.ingest.records.coercion import Coercer
from llmtel.ingest.records.schema import Event, UnreadableRecord
from llmtel.ingest.records.times import parse_time
from llmtel.ingest.rows.labels import real_id, tag_pairs
from llmtel.store.schema import EventRow, text_hash

EVENT_NAMES = (
    *("opportunity", "prompt_submitted", "first_token_rendered", "response_shown", "accepted", "rejected"),
    *("kept", "thumbs_up", "thumbs_down", "component", "document_edit", "document_view", "document_action"),
    *("exposure", "measure", "reference", "disclosure"),
)
_EDITORS = {"user": "user", "llm": "llm"}


def _letters(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name).lower()


class EventNames:
    """Finds llmtel's name for an event, whatever its case and spacing. `renamed` is the source's `events`."""

    def __init__(self, renamed: dict[str, str]) -> None:
        built_in = {_letters(name): name for name in EVENT_NAMES}
        self._exact = {theirs: built_in.get(_letters(ours), ours) for theirs, ours in renamed.items()}
        self._by_letters = built_in | {_letters(theirs): ours for theirs, ours in self._exact.items()}
        self.known = lru_cache(maxsize=4096)(self._known)

    def _known(self, name: str) -> str | None:
        return self._exact.get(name) or self._by_letters.get(_letters(name))


def read_event(
    event: Event, names: EventNames, coercer: Coercer, zone: tzinfo, date_order: str | None
) -> EventRow:
    name = (event.event or "").strip().replace("\0", "\ufffd")
    if not name:
        raise UnreadableRecord("The event's name is empty, too long or not text.")
    row = EventRow(
        event_id=real_id(event.event_id) if event.event_id else None,
        time=None if event.timestamp in (None, "") else parse_time(event.timestamp, zone, date_order),
        event=names.known(name) or name,
        user_id=event.user_id,
        session_id=event.session_id,
        conversation_id=event.conversation_id,
        interaction_id=event.interaction_id,
        feature=event.feature,
        tenant_id=event.tenant_id,
        document_id=event.document_id,
        experiment=event.experiment,
        variant=event.variant,
        name=event.name,
        value=event.value,
        duration_ms=event.duration_ms,
        editor=event.editor and _EDITORS.get(event.editor.lower(), event.editor),
        artifacts=event.artifacts,
        chars=event.chars,
        tags=tag_pairs(event.tags, coercer) if event.tags else None,
    )
    if event.text is not None:
        row.text, row.text_hash, row.text_chars = event.text, text_hash(event.text), len(event.text)
    return row
