"""Finds all that belongs to some people: the records that name them, and those that share their ids.

A gateway logs a prompt under a request id and no user; a click has only its interaction's id. So ids are
followed from record to record until no new one turns up. An id that another user has too is not followed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from llmtel.settings.runtime import Resources
from llmtel.store.forgotten import CONTEXT_IDS, LINKED, NAMED, RECORD_IDS, SAME_RECORD, UNRELATED
from llmtel.store.loads import Store
from llmtel.store.scanning import scanning

_KINDS = (*RECORD_IDS, *CONTEXT_IDS)
CLUES = pa.schema([*((kind, pa.string()) for kind in _KINDS), ("tie", pa.int8())])
"""The ids of records that are known to be a forgotten person's, and are in no part."""

_START = """
    create view records as from calls union all by name from events;
    create table leads (kind varchar, id varchar, tie tinyint);
    create table links as from leads
"""

_HAS_A_LEAD = " or ".join(f"{kind} in (select id from leads where kind = '{kind}')" for kind in _KINDS)

# One reading of the store. Afterwards `links` holds the leads that proved to be theirs alone.
_FOLLOW = f"""
    create or replace table near as
    select row_number() over () as n, * from (
        select
            filename, user_id, {", ".join(_KINDS)},
            case when user_id in (from users) then {NAMED} else {UNRELATED} end as tie
        from records
        where user_id in (from users) or {_HAS_A_LEAD}
        union all by name
        from clues
    );

    create or replace table near_ids as unpivot near on {", ".join(_KINDS)} into name kind value id;

    create or replace table links as
    select kind, id, {SAME_RECORD} as tie from leads
    where tie = {SAME_RECORD} and not (
        -- As in the merge of records: a request id stands for a call only if it has one response.
        kind = 'request_id' and id in (
            select request_id from near where request_id is not null
            group by request_id having count(distinct response_id) > 1
        )
    );

    update near set tie = {SAME_RECORD}
    where tie < {SAME_RECORD} and n in (select n from near_ids semi join links using (kind, id));

    insert into links
    select kind, id, {LINKED} from leads
    anti join links using (kind, id)
    anti join (
        select kind, id from near_ids
        where n in (select n from near where user_id is not null and tie = {UNRELATED})
    ) using (kind, id);

    update near set tie = {LINKED}
    where tie = {UNRELATED} and user_id is null
        and n in (select n from near_ids semi join links using (kind, id));

    create or replace table leads as
    select kind, id, max(tie) as tie from (
        select
            kind, id,
            least(near.tie, case when kind in {RECORD_IDS} then {SAME_RECORD} else {LINKED} end) as tie
        from near_ids join near using (n)
        -- A gateway's "session" may be everyone's, with no named user to show it.
        where near.tie >= case when kind in ('session_id', 'conversation_id') then {NAMED} else {LINKED} end
        union all
        -- A call with no interaction id is an interaction by its own id.
        select 'interaction_id', coalesce(response_id, request_id), {LINKED} from near
        where tie >= {LINKED} and interaction_id is null and coalesce(response_id, request_id) is not null
    )
    group by kind, id
"""

# A deleted record stays out even if other settings later read a user into it.
_IDS = f"""
    select kind, id, case when kind = 'content_hash' then {SAME_RECORD} else tie end as tie from links
    union all
    select 'user_id', user_id, {NAMED} from users
"""


@dataclass(frozen=True)
class Trace:
    ids: pa.Table
    """kind, id and tie, as `Forgotten.including` takes them."""
    parts: tuple[Path, ...]
    """Those that hold a record of theirs."""
    users: frozenset[str]
    """Those of the people whom a record names."""


def trace(
    store: Store,
    parts: Sequence[Path],
    resources: Resources,
    users: Sequence[str] = (),
    clues: pa.Table | None = None,
) -> Trace:
    with scanning(store, parts, resources) as connection:
        connection.register("users", pa.table({"user_id": pa.array(users, pa.string())}))
        connection.register("clues", CLUES.empty_table() if clues is None else clues)
        connection.execute(_START)
        # Leads are only ever added or strengthened, so their sum stands still exactly when they do.
        before, strength = -1, 0
        while strength != before:
            connection.execute(_FOLLOW)
            before = strength
            [(strength,)] = connection.execute("select coalesce(sum(tie), 0) from leads").fetchall()
        ids = connection.sql(_IDS).to_arrow_table()
        files = connection.execute(
            f"select distinct filename from near where tie >= {LINKED} and filename is not null order by all"
        ).fetchall()
        named = connection.execute("select user_id from users semi join near using (user_id)").fetchall()
    return Trace(ids, tuple(Path(file) for (file,) in files), frozenset(user for (user,) in named))
