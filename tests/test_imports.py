"""Imports point one way, as docs/architecture.md says. Those inside functions count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import llmtel

SOURCE = Path(llmtel.__file__).parent

# From the top down. A module may import the layers below its own, and never a neighbour in it.
LAYERS = [
    "__main__",
    "cli __init__",
    "night api",
    "ingest transform gaps safety experiments evaluation quality alerts report export privacy capacity demo capture",
    "engines",
    "catalog history",
    "warehouse",
    "store",
    "settings",
    "workspace text_files",
    "durable errors figures processes progress project stats",
]
# The same rule inside llmtel.ingest. A record travels up it, from `files` to `rows`.
INGEST_LAYERS = [
    "distributed overlap reload tables __init__",
    "step",
    "inspection",
    "load",
    "rows",
    "decoding vendors",
    "files",
    "records",
]


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import, which this test cannot follow."
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def imports():
    """Pairs of a module of llmtel and a name that it imports, each as the parts of its dotted name."""
    return {
        (path.relative_to(SOURCE.parent).with_suffix("").parts, tuple(name.split(".")))
        for path in SOURCE.rglob("*.py")
        for name in imported_names(path)
    }


@pytest.mark.parametrize(
    ("parent", "layers"),
    [(("llmtel",), LAYERS), (("llmtel", "ingest"), INGEST_LAYERS)],
    ids=["llmtel", "ingest"],
)
def test_each_package_imports_only_the_layers_below_it(imports, parent, layers):
    def child(name):
        return name[len(parent)] if name[: len(parent)] == parent and name != parent else None

    depth = {name: depth for depth, layer in enumerate(layers) for name in layer.split()}
    pairs = {(child(module), child(name)) for module, name in imports if child(module)}
    assert {user for user, _ in pairs} <= depth.keys(), "Give the new package a layer."
    upward = {(user, used) for user, used in pairs if used and user != used and depth[used] <= depth[user]}
    assert upward == set()


def test_no_modules_import_each_other_in_a_cycle(imports):
    def dotted(parts):
        return ".".join(parts).removesuffix(".__init__")

    modules = {dotted(module) for module, _ in imports}
    graph = TopologicalSorter()
    for module, name in imports:
        # The name is either a module, or something that a module defines.
        graph.add(dotted(module), dotted(name) if dotted(name) in modules else dotted(name[:-1]))
    graph.prepare()  # Raises CycleError, which lists the cycle.


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("prefect", "cli"),
        ("typer", "cli"),
        ("rich", "cli"),
        ("dbt", "transform"),
        ("great_expectations", "quality"),
    ],
)
def test_a_framework_stays_in_one_package(imports, library, package):
    assert {module[1] for module, name in imports if name[0] == library} == {package}
