"""The nightly step: deletes the texts and the records that `[privacy]` no longer allows."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb

from llmtel.errors import LlmtelError
from llmtel.history import utc_now
from llmtel.privacy.cleanup import delete_unfinished
from llmtel.settings import Settings
from llmtel.store.damage import describe_losses, inspect
from llmtel.store.erasure import Plan, erase, finish_erasure
from llmtel.store.expired import What, expired_loads
from llmtel.store.loads import Load, Store
from llmtel.store.queries import connect_to_parts, record_parts
from llmtel.store.sound import sound_parts, survey_older_loads
from llmtel.warehouse import published
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.expired_ids import noting_expiry
from llmtel.warehouse.exported import outdate, withdraw
from llmtel.workspace import Workspace


@dataclass(frozen=True)
class _Measured:
    """How far the last published run got with the texts."""

    last_load_id: int
    waiting_load_id: int | None
    """The oldest load with a response that the scorer failed to score."""

    def covers(self, load: Load) -> bool:
        return load.load_id <= self.last_load_id and not self.waits_for(load)

    def waits_for(self, load: Load) -> bool:
        return self.waiting_load_id is not None and load.load_id >= self.waiting_load_id


def expire(
    workspace: Workspace, settings: Settings, *, is_published: bool = False, now: datetime | None = None
) -> list[str]:
    """Called before a night's build, so that limits hold when nights fail, and again once it is published.

    Returns warnings. The caller holds the workspace's lock.
    """
    draft, store, now = Draft(workspace, settings), Store(workspace), now or utc_now()
    delete_unfinished(draft)
    finish_erasure(store, settings.resources)
    survey_older_loads(store)
    # This comes before more records expire, so that an export stays in place until the night has replaced it.
    warnings = withdraw(workspace)
    # Records expire only before a build, since a published warehouse would keep showing them anyway.
    warnings += [] if is_published else _expire_records(draft, store, now)
    if days := settings.privacy.keep_text_days:
        warnings += _expire_old_texts(draft, store, days, now)
    elif days == 0 and is_published:
        warnings += _expire_measured_texts(draft, store)
    return warnings + _damage_warnings(store, settings)


def _damage_warnings(store: Store, settings: Settings) -> list[str]:
    """Of damaged files that may hold more than the limits allow."""
    has_limit = settings.privacy.keep_days or settings.privacy.keep_text_days is not None
    if not has_limit or not store.state.unsettled:
        return []
    warnings, dated = [], {load.load_id for load in store.readable_loads()}
    for load_id in store.state.unsettled:
        folder = store.folder(load_id)
        left = [it for it in inspect(store, folder).losses if it.path.is_file()]
        if load_id not in dated and record_parts([folder]):
            warnings.append(
                f"Load {load_id} has lost its date, so it cannot expire. Restore or delete {folder}."
            )
        elif left and load_id in expired_loads(store, "texts"):
            warnings.append(
                f"Expired texts of load {load_id} could not be deleted: {describe_losses(left)}. "
                "Restore or delete what is damaged."
            )
    return warnings


def _expire_records(draft: Draft, store: Store, now: datetime) -> list[str]:
    privacy, loads = draft.settings.privacy, _loads_holding(store, "records")
    if not privacy.keep_days or not _older(loads, privacy.keep_days, now):
        return []
    due = _older(loads, privacy.keep_days - privacy.delete_early_days, now)
    warnings = _experiment_warnings(draft.settings, store, due)
    holds_rows = any(store.parts(it.load_id, "files") or it.load_id in store.state.unsettled for it in due)
    if holds_rows:
        outdate(draft.workspace, draft.settings)
    with noting_expiry(draft, store, _ids(due)) if holds_rows else nullcontext():
        erase(store, Plan(records_of=_ids(due)), draft.settings.resources)
    return warnings


def _expire_old_texts(draft: Draft, store: Store, days: int, now: datetime) -> list[str]:
    """Texts past the limit go even if they were never scored, since the limit is a promise to users."""
    if not (due := _older(_loads_holding(store, "texts"), days, now)):
        return []
    measured = _measured(draft)
    early = [load for load in due if not measured.covers(load) and _holds_texts(draft, store, load)]
    erase(store, Plan(texts_of=_ids(due)), draft.settings.resources)
    if not early:
        return []
    return [
        f"The texts of {_named(early)} reached `keep_text_days` and were deleted, though no published run "
        "had finished scoring and measuring them. The missing scores and edit distances stay unknown."
    ]


def _expire_measured_texts(draft: Draft, store: Store) -> list[str]:
    measured, loads = _measured(draft), _loads_holding(store, "texts")
    if due := [load for load in loads if measured.covers(load)]:
        # The scorer may be waiting for the later copy of a record.
        erase(store, Plan(texts_of=_ids(due), spares_later_texts=True), draft.settings.resources)
    if not (waiting := [load for load in loads if measured.waits_for(load)]):
        return []
    return [
        f"The texts of {_named(waiting)} are still kept despite `keep_text_days = 0`, because the toxicity "
        "scorer has not finished. They go once it has. A limit of 1 day or more would not wait for it."
    ]


def _measured(draft: Draft) -> _Measured:
    try:
        with published.connect(draft.workspace) as connection:
            [row] = connection.execute(
                "select last_load_id, (select min(waiting_load_id) from inputs.toxicity_days) "
                "from inputs.build"
            ).fetchall()
    except (duckdb.Error, LlmtelError):
        return _Measured(0, None)
    return _Measured(*row)


def _holds_texts(draft: Draft, store: Store, load: Load) -> bool:
    with connect_to_parts(store, sound_parts(store, [load.load_id]), draft.settings.resources) as connection:
        found = connection.execute(
            "select 1 from calls where coalesce(prompt_text, response_text) is not null "
            "union all select 1 from events where text is not null limit 1"
        )
        return found.fetchone() is not None


def _experiment_warnings(settings: Settings, store: Store, due: Sequence[Load]) -> list[str]:
    """Warn of each experiment that loses records, because its readout would silently count fewer people."""
    if not settings.experiments:
        return []
    parts = sound_parts(store, _ids(due))
    with connect_to_parts(store, parts, settings.resources) as connection:
        last_times = connection.execute("""
            select experiment, max(happened_at) from (
                select unnest(map_keys(experiments)) as experiment, started_at as happened_at from calls
                union all
                select experiment, occurred_at from events
            )
            group by experiment order by experiment
        """).fetchall()
    zone = ZoneInfo(settings.timezone)
    return [
        f"`keep_days` deleted records of the experiment '{name}', up to "
        f"{last.replace(tzinfo=UTC).astimezone(zone):%Y-%m-%d}. Its readout covers only what is left."
        for name, last in last_times
        if name in settings.experiments
    ]


def _loads_holding(store: Store, what: What) -> list[Load]:
    gone = {*expired_loads(store, what), *expired_loads(store, "records")}
    return [load for load in store.readable_loads() if load.load_id not in gone]


def _older(loads: Sequence[Load], days: int, now: datetime) -> list[Load]:
    return [load for load in loads if (now - load.loaded_at) / timedelta(days=1) >= days]


def _ids(loads: Sequence[Load]) -> tuple[int, ...]:
    return tuple(load.load_id for load in loads)


def _named(loads: Sequence[Load]) -> str:
    first, last = loads[0].load_id, loads[-1].load_id
    return f"load {first}" if first == last else f"loads {first} to {last}"
