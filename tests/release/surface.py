"""Lists the public surface of the llmtel that is installed, and finds what breaks an earlier list.

Each part of the surface has one shape: `{owner: {member: description}}`. An owner is a function, a command,
a section of the settings, a table or a JSON document. A member is its parameter, flag, key or column.
"""

import contextlib
import dataclasses
import inspect
import io
import json
import re
import runpy
import sys
import typing
from unittest import mock

import duckdb
import pytest
import typer

import llmtel
import llmtel.capture
from llmtel.cli.app import app, main
from llmtel.project import PROJECT_DIR
from llmtel.settings import Settings

READOUTS = {"readout of an A/B test": "shorter_prompt", "readout of a shadow test": "small_model"}


def breaks(released, today):
    """One line for each thing removed or changed. An addition breaks nothing, unless it is required."""
    found = [f"{owner} is gone" for owner in released if owner not in today]
    for owner in released.keys() & today.keys():
        before, now = released[owner], today[owner]
        found += [
            f"{owner}: {member} was '{was}', and is " + (f"'{now[member]}'" if member in now else "gone")
            for member, was in before.items()
            if now.get(member) != was
        ]
        found += [
            f"{owner}: {member} is new and required"
            for member in now.keys() - before.keys()
            if now[member].startswith("required")
        ]
    return sorted(found)


def ask(folder, *arguments):
    """What a command prints with `--format json`."""
    printed = io.StringIO()
    # `status` exits with 1 once the warehouse is overdue, and still prints its answer.
    with contextlib.redirect_stdout(printed), contextlib.suppress(SystemExit):
        main([*arguments, "--format", "json", "-w", str(folder)])
    return json.loads(printed.getvalue())


def python(folder):
    found = {
        "llmtel.open": parameters(llmtel.open),
        "llmtel.safety_score": parameters(llmtel.safety_score),
        "llmtel.LlmtelError": {"Exception": "a base class"}
        if issubclass(llmtel.LlmtelError, Exception)
        else {},
        "llmtel.capture.context": parameters(llmtel.capture.context),
        "llmtel.capture.Recorder": parameters(llmtel.capture.Recorder),
        **_members("llmtel.capture.Recorder()", llmtel.capture.Recorder),
        "llmtel.project.PROJECT_DIR / flows/nightly.py:nightly": parameters(_nightly()),
    }
    with llmtel.open(folder) as warehouse:
        found |= _members("llmtel.open()", type(warehouse))
        for name in warehouse.experiments():
            found |= dict(_attributes("llmtel.open().readout()", warehouse.readout(name)))
    return found


def _nightly():
    # Importing Prefect takes seconds, and its decorator keeps the function's parameters.
    prefect = mock.Mock(flow=lambda **_: lambda function: function)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("prefect", "prefect.artifacts", "prefect.cache_policies"):
            patch.setitem(sys.modules, name, prefect)
        return runpy.run_path(str(PROJECT_DIR / "flows" / "nightly.py"))["nightly"]


def parameters(function):
    found = {}
    given = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
    for position, it in enumerate(given, 1):
        if it.kind is it.VAR_KEYWORD and typing.get_origin(it.annotation) is typing.Unpack:
            [keywords] = typing.get_args(it.annotation)
            found |= dict.fromkeys(typing.get_type_hints(keywords), "optional, keyword-only")
        elif it.kind in (it.VAR_POSITIONAL, it.VAR_KEYWORD):
            found[it.name] = it.kind.description
        else:
            default = "required" if it.default is it.empty else f"default {it.default!r}"
            place = "" if it.kind is it.KEYWORD_ONLY else f", position {position}"
            found[it.name] = f"{default}, {it.kind.description}{place}"
    return found


def _members(owner, kind):
    return {
        f"{owner}.{name}": parameters(method)
        for name, method in inspect.getmembers(kind, inspect.isfunction)
        if not name.startswith("_")
    }


def _attributes(owner, value):
    fields = [field.name for field in dataclasses.fields(value)]
    yield f"the result of {owner}", dict.fromkeys(fields, "attribute")
    yield from _members(owner, type(value)).items()
    for name in fields:
        items = getattr(value, name)
        if isinstance(items, tuple) and items and dataclasses.is_dataclass(items[0]):
            yield from _attributes(f"{owner}.{name}[]", items[0])


def commands(command=None, path="llmtel"):
    command = command or typer.main.get_command(app)
    members = {}
    arguments = [it for it in command.params if it.param_type_name == "argument"]
    for it in command.params:
        default = getattr(it.default, "value", it.default)
        facts = ["required" if it.required else f"default {default!r}"]
        if it.multiple or it.nargs == -1:
            facts.append("repeats")
        if it in arguments:
            names = [f"argument {arguments.index(it) + 1}"]
        else:
            names = [*it.opts, *it.secondary_opts]
            facts.append("a switch" if it.is_flag else "takes a value")
        members |= dict.fromkeys(names, ", ".join(facts))
        usage, _ = it.get_help_record(typer.Context(command)) or ("", "")
        for choices in re.findall(r"<(\w+(?:\|\w+)+)>", usage):
            members |= {f"{names[0]} {choice}": "choice" for choice in choices.split("|")}
    found = {path: members}
    for name, subcommand in getattr(command, "commands", {}).items():
        found |= commands(subcommand, f"{path} {name}")
    return found


def settings():
    schema = Settings.model_json_schema()
    found = {}

    def walk(node, path, members, key):
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]]
        for option in node.get("anyOf", ()):
            walk(option, path, members, key)
        if "items" in node:
            walk(node["items"], f"{path}[]", members, key)
        if isinstance(node.get("additionalProperties"), dict):
            walk(node["additionalProperties"], f"{path}.NAME", members, key)
        members.update({f"{key} = {choice}": "choice" for choice in node.get("enum", ())})
        for name, child in node.get("properties", {}).items():
            section = found.setdefault(path or "the top level", {})
            default = f"default {child['default']!r}" if "default" in child else "optional"
            section[name] = "required" if name in node.get("required", ()) else default
            walk(child, f"{path}.{name}".lstrip("."), section, name)

    walk(schema, "", {}, "")
    return found


def tables(folder):
    found = {}
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
        for table, column, kind in connection.execute("""
            select table_name, column_name, data_type from duckdb_columns()
            where database_name = 'warehouse' and schema_name = 'main'
            order by table_name, column_index
        """).fetchall():
            found.setdefault(table, {})[column] = kind
    return found


def metrics(folder):
    with llmtel.open(folder) as warehouse:
        in_table = warehouse.sql("select metric, unit from metrics order by metric").fillna("")
    listed = ask(folder, "metrics")
    return {
        "the table metrics": {name: f"unit: {unit}" for name, unit in in_table.itertuples(index=False)},
        "llmtel metrics": {row["metric"]: f"unit: {row['unit']}" for row in listed},
    }


def json_keys(folder):
    documents = {title: ask(folder, "readout", name) for title, name in READOUTS.items()}
    documents |= {"list of readouts": ask(folder, "readout"), "status": ask(folder, "status")}
    return {title: dict(sorted(_keys(document, ""))) for title, document in documents.items()}


def _keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")
    # The keys under step_seconds are the names of the night's steps, which are not public.
    elif isinstance(value, dict) and not path.endswith(".step_seconds"):
        for key, item in value.items():
            yield f"{path}.{key}", f"is {item}" if key == "schema_version" else "key"
            yield from _keys(item, f"{path}.{key}")


PARTS = {
    "python": python,
    "commands": lambda folder: commands(),
    "settings": lambda folder: settings(),
    "tables": tables,
    "metrics": metrics,
    "json": json_keys,
}
