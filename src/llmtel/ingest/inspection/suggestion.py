"""A [[sources]] block for a team's own shape. It is tried on the file before it is offered."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from typing import Any

from llmtel.ingest.files.discovery import reading_of
from llmtel.ingest.files.log_files import LogFile
from llmtel.ingest.inspection.guessing import Guess, guess_calls, guess_events, reads_as_time
from llmtel.ingest.inspection.inventory import CALL_FIELDS, Inventory
from llmtel.ingest.inspection.preview import Preview, preview
from llmtel.ingest.records.source_options import our_name
from llmtel.ingest.records.times import parse_time
from llmtel.settings.sources import DURATION_FIELDS, Source

_OWN_FORMATS = {"calls", "events"}
_SIGNS_OF_A_CALL = {
    "request",
    "response",
    "model",
    "prompt_tokens",
    "completion_tokens",
    "ttft_ms",
    "user_prompt",
}


@dataclass(frozen=True)
class Suggestion:
    lines: tuple[str, ...]
    """The block, after its `path`."""

    def toml(self, path: str) -> str:
        return "\n".join(["[[sources]]", f"path = {_quoted(path)}", *self.lines])


def suggest(file: LogFile, first: Preview) -> Suggestion | None:
    """From the file's first split. None if no block would get more out of it."""
    if not first.summary.formats <= _OWN_FORMATS:
        return None
    found = Inventory.of(first.calls, first.events)
    guesses, is_of_events = _guesses(first, found)
    known = found.fields_of_any_event if is_of_events else found.call_fields
    new = [guess for guess in guesses if our_name(guess.path) != guess.field and not known[guess.field]]
    units = {g.field: g.likely_unit for g in new if g.field in DURATION_FIELDS and g.likely_unit != "ms"}
    times = next((guess.values for guess in guesses if guess.field == "timestamp"), ())
    # Even where these dates settle their order one by one, a later one such as 3/4/2026 will not.
    needs_order = any(_reading(time, "dmy") != _reading(time, "mdy") for time in times)
    if not new and not needs_order:
        return None
    settings: dict[str, Any] = {"fields": {guess.field: guess.path for guess in new}, "units": units}
    orders = ("dmy", "mdy") if needs_order else (None,)
    trials = {order: _trial(file, settings | {"date_order": order}) for order in orders}
    date_order = max(trials, key=lambda order: _size(trials[order]))
    gained = trials[date_order]
    if _size(gained) <= _size(found):
        return None

    lines = [f"fields.{guess.field} = {_quoted(guess.path)}" for guess in new]
    for guess in new:
        if guess.field in DURATION_FIELDS and (guess.field in units or not guess.named_unit):
            doubt = "" if guess.named_unit else "  # Check this: it is guessed from the size of the values."
            lines.append(f'units.{guess.field} = "{guess.likely_unit}"{doubt}')
    if date_order:
        # A wrong order would move records to other days unnoticed, so it is never guessed.
        choice = (
            '# date_order = "dmy"  # Or "mdy". The dates could be either, and are rejected until you choose.'
        )
        is_certain = _size(trials["dmy"]) != _size(trials["mdy"])
        lines.append(f'date_order = "{date_order}"' if is_certain else choice)
    if _has_no_zone(times, date_order):
        lines.append('timezone = "UTC"  # Check this: the times name no zone.')
    if is_of_events:
        example = _quoted(gained.events.most_common(1)[0][0][:60])
        lines.append(f'# events.{example} = "accepted"  # To count one of your events as one of llmtel\'s.')
    elif not gained.call_fields["model"]:
        lines.append('# defaults.model = "gpt-4o"  # Name the model to get costs.')
    return Suggestion(tuple(lines))


def _guesses(first: Preview, found: Inventory) -> tuple[list[Guess], bool]:
    as_calls = guess_calls(first.samples)
    fields = {guess.field for guess in as_calls}
    if found.calls and found.events:
        return [], False  # One block cannot fit both.
    if not found.events and (found.calls or fields & _SIGNS_OF_A_CALL):
        return as_calls, False
    as_events = guess_events(first.samples)
    if found.events or {"event", "timestamp"} <= {guess.field for guess in as_events}:
        return as_events, True
    return [], False


def _size(found: Inventory) -> tuple[int, int]:
    facts = sum(found.call_fields[name] for name in CALL_FIELDS) + found.event_fields.total()
    return found.calls + found.events.total(), facts


def _trial(file: LogFile, settings: dict[str, Any]) -> Inventory:
    split = next(preview(replace(file, reading=reading_of(Source(path=file.name, **settings)))))
    return Inventory.of(split.calls, split.events)


def _reading(time: Any, date_order: str) -> int | None:
    return parse_time(time, date_order=date_order) if reads_as_time(time, date_order) else None


def _has_no_zone(times: Sequence[Any], date_order: str | None) -> bool:
    time = next((time for time in times if reads_as_time(time, date_order)), None)
    elsewhere = timezone(timedelta(seconds=1))
    return time is not None and parse_time(time, date_order=date_order) != parse_time(
        time, elsewhere, date_order
    )


def _quoted(text: str) -> str:
    """A TOML string, with no character that could drive a terminal."""
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", quoted)
