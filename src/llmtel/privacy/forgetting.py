"""Removes people from the store and every private copy. The next build gives a warehouse without them."""

from collections.abc import Sequence
from dataclasses import dataclass

from llmtel.errors import UsageError
from llmtel.privacy.cleanup import clear_run_records, delete_unfinished, has_held_team_tables
from llmtel.settings import Settings
from llmtel.store.damage import describe_losses, inspect
from llmtel.store.erasure import erase_people, finish_erasure
from llmtel.store.forgotten import trace
from llmtel.store.loads import Store
from llmtel.store.sound import mend_derived, sound_parts
from llmtel.store.user_ids import hash_user_id, user_key
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.exported import outdate, withdraw
from llmtel.warehouse.last_good import abandon_last_good
from llmtel.workspace import Workspace


@dataclass(frozen=True)
class Forgetting:
    call_records: int
    event_records: int
    unknown_users: tuple[str, ...]
    """Those whom no record named. Later loads leave them out all the same."""
    warnings: tuple[str, ...]


def require_store(workspace: Workspace) -> None:
    """In a mistyped folder, forgetting would seem to succeed."""
    if not Store(workspace).last_load_id:
        raise UsageError(
            f"Nothing has been loaded in {workspace.root}, so nobody was forgotten. "
            "Name the workspace with -w."
        )


def forget(workspace: Workspace, settings: Settings, users: Sequence[str]) -> Forgetting:
    """The caller holds the workspace's lock. Once the hashes are saved, any later load or run finishes it."""
    draft, store = Draft(workspace, settings), Store(workspace)
    key = user_key(store, settings.privacy.hash_user_ids)
    # Both forms, since rows stay as they were loaded until the first load after hashing is turned on.
    forms = {user: {user, hash_user_id(user, key) if key else user} for user in users}
    ids = sorted(set().union(*forms.values()))

    delete_unfinished(draft)
    finish_erasure(store, settings.resources)
    found = trace(store, sound_parts(store), settings.resources, ids)
    uninspected = [
        f"Load {load_id} could not be inspected in full: {describe_losses(losses)}. A damaged file may still "
        "hold their records, so delete it unless you mean to rescue it. They are taken out of whatever is "
        "restored or loaded again, before any build reads it."
        for load_id in store.state.unsettled
        if (losses := inspect(store, store.folder(load_id)).losses)
    ]
    # These come first, because after a kill nobody would know the ids to look for.
    warnings = clear_run_records(workspace, ids) + uninspected + mend_derived(store)
    draft.forgetting_marker.touch()
    if found.parts or uninspected or has_held_team_tables(draft):
        abandon_last_good(draft)
        workspace.report_file.unlink(missing_ok=True)
        outdate(workspace, settings)
    warnings += withdraw(workspace)
    removed = erase_people(store, found, settings.resources)

    return Forgetting(
        call_records=sum(count for (name, _), count in removed.items() if name == "calls"),
        event_records=sum(count for (name, _), count in removed.items() if name == "events"),
        unknown_users=tuple(user for user, own in forms.items() if own.isdisjoint(found.users)),
        warnings=tuple(warnings),
    )
