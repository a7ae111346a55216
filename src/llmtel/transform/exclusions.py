"""Checks the conditions of `[[exclude]]`, and finds the tables to which each applies."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import duckdb

from llmtel.catalog.macros import model_configs
from llmtel.errors import UsageError, did_you_mean
from llmtel.settings import Settings
from llmtel.store.user_ids import hash_user_id, key_in_environment

_TABLES = ("calls", "events")
_CHANGING = {"now", "today", "current_date", "current_timestamp", "get_current_timestamp", "random"}
_TEXT = r"'(?:[^']|'')*'"
_USERS = re.compile(
    rf"""(\b"?user_id"?\s*(?:=|<>|!=|(?:not\s+)?in\b)\s*)(\((?:\s*{_TEXT}\s*,?)+\)|{_TEXT})|{_TEXT}""",
    re.IGNORECASE,
)


def conditions(settings: Settings) -> dict[str, list[str]]:
    """By table. A condition applies to each table that has all of the columns that it names."""
    by_table: dict[str, list[str]] = {table: [] for table in _TABLES}
    for number, exclusion in enumerate(settings.exclude, 1):
        try:
            tables = _tables_for(exclusion.where)
            where = _with_hashed_users(exclusion.where) if settings.privacy.hash_user_ids else exclusion.where
        except ValueError as error:
            raise UsageError(f"'exclude[{number}].where': {error}") from None
        for table in tables:
            by_table[table].append(where)
    return by_table


@cache
def _tables_for(where: str) -> list[str]:
    named = _columns_in(where)
    if tables := [table for table in _TABLES if named <= _columns_of(table)]:
        return tables
    known = _columns_of("calls") | _columns_of("events")
    for name in sorted(named - known):
        hint = did_you_mean(name, known) or " Text goes in 'single quotes'."
        raise ValueError(f"'{name}' is not a column of calls or of events.{hint}")
    raise ValueError("Some of its columns are only in calls, and others only in events. Write two blocks.")


def _columns_in(where: str) -> set[str]:
    # As `select 1 where ...` and again in brackets, which together only a single expression survives.
    for query in (f"select 1 where {where}", f"select ({where}\n)"):
        with duckdb.connect() as connection:
            [(tree,)] = connection.execute("select json_serialize_sql(?)", [query]).fetchall()
        if (parsed := json.loads(tree))["error"]:
            raise ValueError(f"This is not a condition in SQL: {parsed['error_message']}.")
    nodes = list(_nodes(parsed))
    columns = {node["column_names"][0].lower() for node in nodes if node.get("class") == "COLUMN_REF"}
    if any(node.get("class") in ("SUBQUERY", "WINDOW") for node in nodes):
        raise ValueError("A condition may look only at its own row. List the values in it.")
    if changing := _CHANGING & (columns | {node.get("function_name") for node in nodes}):
        raise ValueError(f"'{min(changing)}' would give another result on each run. Use a fixed value.")
    if re.search(r"_id\s*(=|<>|!=|in\s*\()\s*[0-9]", re.sub(_TEXT, "''", where), re.IGNORECASE):
        raise ValueError("Ids are text, so put each in quotes: user_id = '42'.")
    if not columns:
        raise ValueError("It names no column, so it would leave out everything or nothing.")
    return columns


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _nodes(child)


def _columns_of(table: str) -> set[str]:
    return set(model_configs()[table]["meta"]["columns"])


def _with_hashed_users(where: str) -> str:
    """The store holds hashes in place of user ids, so the ids that a condition names are hashed too."""

    def hashed(text: re.Match[str]) -> str:
        return "'" + hash_user_id(text[0][1:-1].replace("''", "'"), key_in_environment()) + "'"

    if re.search(r"\buser_id\b(?!\"?\s+is\s+(not\s+)?null)", _USERS.sub("", where), re.IGNORECASE):
        raise ValueError("User ids are hashed, so they can be compared only with `=` or `in`.")
    return _USERS.sub(
        lambda match: match[1] + re.sub(_TEXT, hashed, match[2]) if match[1] else match[0], where
    )
