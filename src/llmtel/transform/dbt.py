"""The one place that calls dbt."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from llmtel.engines import engine_of
from llmtel.engines.engine import Model
from llmtel.errors import LlmtelError
from llmtel.progress import Progress, unwatched
from llmtel.project import PROJECT_DIR
from llmtel.transform.baseline import build_variables
from llmtel.transform.inputs import dbt_variables
from llmtel.warehouse.draft import Draft

# The models that must exist before Python reads texts. Everything else is a mart.
FACTS = ("path:models/staging", "path:models/intermediate", "tag:facts")
QUIET = ("--log-level", "none", "--no-write-json")

# The parsed project, by engine. Parsing takes longer than a small night's SQL, and no setting changes its result.
_manifests: dict[str, Any] = {}


class ModelError(LlmtelError):
    """A dbt model or test failed."""


def invoke(
    draft: Draft,
    folder: Path,
    arguments: Sequence[str],
    variables: dict[str, Any],
    *,
    project: Path = PROJECT_DIR,
    output: dict[str, Any] | None = None,
    **runner: Any,
) -> Any:
    """Run dbt on a draft, and let go of its file afterwards. `folder` gets dbt's profile, log and `target`.

    `output` replaces the connection that the draft's engine would give.
    """
    folder.mkdir(parents=True, exist_ok=True)
    profile = {"llmtel": {"target": "draft", "outputs": {"draft": output or engine_of(draft).dbt_output}}}
    (folder / "profiles.yml").write_text(json.dumps(profile), encoding="utf-8")
    # A user's own dbt project may be configured through the environment. None of that is meant for this one.
    for name in [name for name in os.environ if name.startswith("DBT_")]:
        del os.environ[name]
    os.environ.update(
        DBT_SEND_ANONYMOUS_USAGE_STATS="false",
        DBT_VERSION_CHECK="false",
        DBT_PROJECT_DIR=str(project),
        DBT_PROFILES_DIR=str(folder),
        DBT_TARGET_PATH=str(folder / "target"),
        DBT_LOG_PATH=str(folder),
        DBT_LOG_LEVEL_FILE="none",
    )
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    try:
        # The variables are given as a value, because dbt would parse the text of --vars as YAML, which is slow.
        return dbtRunner(**runner).invoke(list(arguments), vars=variables)
    finally:
        DuckDBConnectionManager.close_all_connections()


def warm_up(draft: Draft) -> None:
    """Import dbt and parse the project. It needs no draft file, so it can run while other steps do."""
    _manifest(draft)


def run_dbt(draft: Draft, arguments: Sequence[str], progress: Progress = unwatched) -> Any:
    """Run a dbt command as a step of the night: silently, and raising an error if it fails."""

    def on_event(event: Any) -> None:
        if event.info.name == "LogModelResult":
            progress(event.data.index, event.data.total)

    variables = dbt_variables(draft.settings) | engine_of(draft).dbt_variables | build_variables(draft)
    return _run_quietly(draft, arguments, variables, manifest=_manifest(draft), callbacks=[on_event])


def build_models(draft: Draft, selection: Sequence[str], progress: Progress) -> None:
    """Afterwards the draft shows the models, whichever engine built them."""
    engine = engine_of(draft)
    engine.send_inputs()
    results = run_dbt(draft, ["run", *selection], progress)
    engine.show_models([_model(result.node) for result in results])


def models_downstream_of(draft: Draft, name: str) -> set[str]:
    """llmtel's models that read this one, directly or through others."""
    nodes = [node for node in _manifest(draft).nodes.values() if node.resource_type == "model"]
    found = {f"model.llmtel.{name}"}
    while more := {node.unique_id for node in nodes if found.intersection(node.depends_on.nodes)} - found:
        found |= more
    return {key.rpartition(".")[2] for key in found}


def _model(node: Any) -> Model:
    return Model(
        node.schema,
        node.name,
        view_sql=node.compiled_code if node.config.materialized == "view" else None,
        journal=tuple(node.config.get("journal") or ()),
        description=node.description if node.config.persist_docs else None,
        comments={name: column.description for name, column in node.columns.items()},
    )


def _manifest(draft: Draft) -> Any:
    engine = draft.settings.engine
    if engine not in _manifests:
        _manifests[engine] = _run_quietly(draft, ["parse"], {})
    # dbt keeps the SQL of ephemeral models in the manifest, and would use it again in a run that needs other SQL.
    for node in _manifests[engine].nodes.values():
        node.compiled, node.extra_ctes_injected, node.extra_ctes, node._pre_injected_sql = (
            False,
            False,
            [],
            None,
        )
    return _manifests[engine]


def _run_quietly(draft: Draft, arguments: Sequence[str], variables: dict[str, Any], **runner: Any) -> Any:
    folder = draft.workspace.private_dir / "dbt"
    flags = [*QUIET, "--log-level-file", "info", "--no-use-colors-file"]
    outcome = invoke(draft, folder, [*arguments, *flags], variables, **runner)
    if not outcome.success:
        raise ModelError(f"dbt failed at {explain_failure(outcome)} Its log is {folder / 'dbt.log'}.")
    return outcome.result


def explain_failure(outcome: Any) -> str:
    failed = [result for result in outcome.result or [] if result.status in ("error", "fail")]
    cause = f"{failed[0].node.name}: {failed[0].message}" if failed else str(outcome.exception)
    return re.sub(r"\s+", " ", re.sub(r"\w+ Error in model .*", "", cause)).strip()[:600]
