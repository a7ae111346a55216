"""The top level of llmtel.toml, and its loading, which explains any mistake in one sentence."""

import re
import tomllib
import typing
from datetime import date, timedelta
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from llmtel.errors import UsageError, did_you_mean
from llmtel.project import project_variables
from llmtel.settings.alerts import Alerts
from llmtel.settings.deployments import Amount, Deployment
from llmtel.settings.dimensions import dimension
from llmtel.settings.evaluation import Evaluation
from llmtel.settings.exclusions import Exclusion
from llmtel.settings.experiments import Experiment
from llmtel.settings.export import Export
from llmtel.settings.metrics import Declaration
from llmtel.settings.prices import Price
from llmtel.settings.privacy import Privacy
from llmtel.settings.quiet import Quiet
from llmtel.settings.runtime import Resources, Schedule, Spark
from llmtel.settings.section import Section, TimeZone, distinct, plain_name
from llmtel.settings.sources import Source
from llmtel.settings.spend import MOST_BUDGETS, Adjustment, Budget
from llmtel.settings.tables import Table
from llmtel.settings.toxicity import Toxicity
from llmtel.text_files import decode_text
from llmtel.workspace import Workspace

MOST_DIMENSIONS = 30


class Settings(Section):
    timezone: TimeZone = "UTC"
    engine: Literal["duckdb", "spark"] = "duckdb"
    accept_events: tuple[str, ...] = ()
    unactionable: tuple[str, ...] = ()

    sources: tuple[Source, ...] = ()
    quiet: tuple[Quiet, ...] = ()
    tables: dict[str, Table] = Field(default_factory=dict)
    dimensions: tuple[str, ...] = Field(default=(), max_length=MOST_DIMENSIONS)
    exclude: tuple[Exclusion, ...] = ()
    prices: tuple[Price, ...] = ()
    deployments: dict[str, Deployment] = Field(default_factory=dict)
    adjustments: tuple[Adjustment, ...] = ()
    tool_prices: dict[str, Amount] = Field(default_factory=dict)
    """USD per thousand uses of a built-in tool."""
    budgets: dict[str, Budget] = Field(default_factory=dict, max_length=MOST_BUDGETS)
    metrics: dict[str, Declaration] = Field(default_factory=dict)
    experiments: dict[str, Experiment] = Field(default_factory=dict)
    toxicity: Toxicity = Field(default_factory=Toxicity)
    evaluation: Evaluation = Field(default_factory=Evaluation)
    alerts: Alerts = Field(default_factory=Alerts)
    export: Export | None = None
    schedule: Schedule = Field(default_factory=Schedule)
    privacy: Privacy = Field(default_factory=Privacy)
    resources: Resources = Field(default_factory=Resources)
    spark: Spark = Field(default_factory=Spark)

    def silences(self) -> list[Quiet]:
        """What is declared quiet, and the time after each retired source's last day."""
        return [
            *self.quiet,
            *(
                Quiet(source=source.path, start=source.until + timedelta(1))
                for source in self.sources
                if source.until and source.until < date.max
            ),
        ]

    @field_validator("quiet")
    @classmethod
    def _name_sources(cls, quiet: tuple[Quiet, ...], info: ValidationInfo) -> tuple[Quiet, ...]:
        paths = [source.path for source in info.data.get("sources", ())]
        for name in {it.source for it in quiet if it.source and it.source not in paths}:
            raise ValueError(f"'{name}' is not the `path` of any source.{did_you_mean(name, paths)}")
        return quiet

    @field_validator("tables")
    @classmethod
    def _are_table_names(cls, tables: dict[str, Table]) -> dict[str, Table]:
        if "tags" in tables:
            raise ValueError("'tags.KEY' names a tag, so give the table another name.")
        return {plain_name(name): table for name, table in tables.items()}

    @field_validator("dimensions")
    @classmethod
    def _are_dimensions(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        return distinct(tuple(dimension(name, info.data.get("tables", {})) for name in names))

    @field_validator("deployments")
    @classmethod
    def _differ_by_more_than_case(cls, deployments: dict[str, Deployment]) -> dict[str, Deployment]:
        seen: dict[str, str] = {}
        for name in deployments:
            if (first := seen.setdefault(name.lower(), name)) != name:
                raise ValueError(f"'{first}' and '{name}' are the same deployment. Merge them.")
        return deployments

    @field_validator("experiments")
    @classmethod
    def _name_segments(
        cls, experiments: dict[str, Experiment], info: ValidationInfo
    ) -> dict[str, Experiment]:
        def named(segment: str) -> str:
            is_from_table = "." in segment and not segment.startswith("tags.")
            return dimension(segment, info.data.get("tables", {})) if is_from_table else segment

        return {
            name: it.model_copy(update={"segments": tuple(map(named, it.segments))}) if it.segments else it
            for name, it in experiments.items()
        }

    @field_validator("budgets")
    @classmethod
    def _name_dimensions(cls, budgets: dict[str, Budget], info: ValidationInfo) -> dict[str, Budget]:
        tables = info.data.get("tables", {})
        return {
            name: it.model_copy(update={"dimension": it.dimension and dimension(it.dimension, tables)})
            for name, it in budgets.items()
        }

    @field_validator("unactionable")
    @classmethod
    def _are_patterns(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"'{pattern}' is not a regular expression: {error}.") from None
        return patterns

    @field_validator("metrics")
    @classmethod
    def _are_column_names(cls, metrics: dict[str, Declaration]) -> dict[str, Declaration]:
        return {plain_name(name): declaration for name, declaration in metrics.items()}


def load_settings(workspace: Workspace) -> Settings:
    """The workspace's settings; the defaults where it has no file."""
    path = workspace.settings_file
    if not path.exists():
        return Settings()
    try:
        return _with_own_models(parse_settings(_decode(path.read_bytes())), workspace)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _with_own_models(settings: Settings, workspace: Workspace) -> Settings:
    """A metric's `table` may name one of the workspace's models without its schema, `custom`."""
    tables = {it.table for it in settings.metrics.values()} - set(project_variables()["metric_tables"])
    own = tables and tables & {path.stem for path in (workspace.root / "models").rglob("*.sql")}
    metrics = {
        name: it.model_copy(update={"table": f"custom.{it.table}"}) if it.table in own else it
        for name, it in settings.metrics.items()
    }
    return settings.model_copy(update={"metrics": metrics}) if own else settings


def parse_settings(text: str) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"This is not valid TOML: {error}.{_toml_hint(text, str(error))}") from None
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise UsageError(_explain(first)) from None


def _decode(data: bytes) -> str:
    try:
        text = decode_text(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _toml_hint(text: str, error: str) -> str:
    if "hex value" in error or "Unescaped" in error:
        return " Put text that holds a backslash, such as a Windows path, in 'single quotes'."
    if any(quote in text for quote in "“”‘’"):
        return " Use straight quotes, not typographic ones."
    return " Text goes in quotes, decimals take a point, and dates read 2026-03-01."


def _explain(problem: ErrorDetails) -> str:
    location = problem["loc"]
    if problem["type"] == "extra_forbidden":
        key, known = str(location[-1]), _keys_at(location[:-1])
        hint = did_you_mean(key, known) or f" The keys here are {', '.join(known)}."
        if len(location) > 1 and key in Settings.model_fields:
            hint = " It belongs at the top of the file, above the first [section]."
        return f"'{_dotted(location)}' is not a setting.{hint}"
    if problem["type"] == "missing":
        return f"'{_dotted(location)}' is missing. Add it."
    if problem["type"] == "value_error":
        return f"'{_dotted(location)}': {problem['ctx']['error']}"
    rule = problem["msg"].removeprefix("Input ").replace("valid tuple", "list").replace("valid ", "")
    return f"'{_dotted(location)}' {rule}, not {problem['input']!r}."


def _dotted(location: tuple[int | str, ...]) -> str:
    return "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")


def _keys_at(location: tuple[int | str, ...]) -> list[str]:
    section: type[BaseModel] = Settings
    names_an_entry = False
    for step in location:
        if not names_an_entry and step in section.model_fields:
            annotation = section.model_fields[str(step)].annotation
            names_an_entry = typing.get_origin(annotation) is dict
            section = _section_in(annotation) or section
        else:
            names_an_entry = False
    return [field.alias or name for name, field in section.model_fields.items()]


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, typing.get_args(annotation))), None)
