"""Reads each deployment's attempts from the published warehouse."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import date, timedelta

import duckdb
import numpy as np
from numpy.typing import NDArray

from llmtel.capacity.limiter import Flags, Numbers, Times
from llmtel.errors import LlmtelError, UsageError, did_you_mean
from llmtel.warehouse.published import is_from_spark
from llmtel.warehouse.query import read_rows, rows_if_built

DEFAULT_DAYS = 28
MOST_ATTEMPTS = 20_000_000


@dataclass(frozen=True)
class Pool:
    """A deployment, or else a model: whatever has a rate limit of its own."""

    deployment: str | None
    provider: str | None
    is_provisioned: bool
    has_status: bool
    regions: int
    first_day: date
    last_day: date
    gap_days: int
    """The days on which any calls are missing from the logs. A gap does not say which deployment they went to."""


@dataclass(frozen=True)
class Attempts:
    """Columns of `int_attempts`, in the order of time. An unknown number is NaN."""

    started_at: Times
    first_at: Times
    first_call_id: NDArray[np.uint64]
    """As a hash, which the attempts of one request share."""
    is_served: Flags
    is_refused: Flags
    is_throttled: Flags
    is_stopped_early: Flags
    is_traceable: Flags
    is_retry: Flags
    is_retried: Flags
    prompt_tokens: Numbers
    total_tokens: Numbers
    counted_tokens: Numbers
    max_tokens: Numbers
    limit_tpm: Numbers
    limit_rpm: Numbers
    declared_tpm: Numbers
    declared_rpm: Numbers


def read_pools(
    connection: duckdb.DuckDBPyConnection, start: date | None, end: date | None, only: str | None
) -> Iterator[tuple[Pool, Attempts]]:
    """One at a time, the busiest first. By default the days are the log's last four weeks."""
    if is_from_spark(connection):
        raise UsageError(
            "The replay needs single calls, which stay in Spark, which built this warehouse. "
            "The table capacity_daily has each day's peak demand and headroom."
        )
    if not rows_if_built(connection, "select 1 from capacity_daily limit 1"):
        raise LlmtelError(
            "This warehouse has no calls with a time of their own, or an earlier release built it. "
            "`llmtel run` brings it up to date."
        )
    [(log_end,)] = connection.execute("select last_day from internal.int_log_span").fetchall()
    end = end or log_end
    start = start or end - timedelta(min(DEFAULT_DAYS - 1, (end - date.min).days))
    rows = read_rows(
        connection,
        """
        select
            pool, min(deployment) as deployment, mode(provider) as provider,
            arg_max(is_provisioned, started_at) as is_provisioned, bool_or(has_status) as has_status,
            count(distinct lower(replace(region, ' ', ''))) as regions, min(day) as first_day, max(day) as last_day,
            (
                select count(distinct gap_day) from internal.int_incomplete_days
                where gap_stream in ('calls', 'calls.users') and gap_day between $1 and $2
            ) as gap_days,
            count(*) as attempts
        from internal.int_attempts where day between $1 and $2 group by pool order by attempts desc, pool
        """,
        start,
        end,
    )
    if not rows:
        raise UsageError(f"There are no calls from {start} to {end}. The log ends on {log_end}.")
    chosen = [row for row in rows if only is None or row["pool"] == only.lower()]
    if not chosen:
        hint = did_you_mean(only or "", [row["deployment"] or "" for row in rows])
        raise UsageError(f"No call from {start} to {end} went to '{only}'.{hint}")
    if chosen[0]["attempts"] > MOST_ATTEMPTS:
        raise UsageError(
            f"'{chosen[0]['deployment']}' has {chosen[0]['attempts']:,} attempts from {start} to {end}, and a "
            f"replay takes up to {MOST_ATTEMPTS:,}. Choose its busiest days with --from and --to."
        )
    for row in chosen:
        pool = Pool(**{field.name: row[field.name] for field in fields(Pool)})
        yield pool, _read_attempts(connection, row["pool"], start, end)


def _read_attempts(connection: duckdb.DuckDBPyConnection, pool: str, start: date, end: date) -> Attempts:
    forms: dict[object, str] = {Times: "epoch_us({})", Flags: "{}", Numbers: "coalesce({}::double, 'nan')"}
    columns = ", ".join(
        f"{forms.get(it.type, 'hash({})').format(it.name)} as {it.name}" for it in fields(Attempts)
    )
    # Where a log has only whole seconds, those that were let in are taken to have come first.
    query = f"""
        select {columns} from internal.int_attempts where pool = $1 and day between $2 and $3
        order by started_at, is_refused, first_at, first_call_id, is_retried
    """
    found = connection.execute(query, [pool, start, end]).fetchnumpy()
    return Attempts(**{name: np.asarray(values) for name, values in found.items()})
