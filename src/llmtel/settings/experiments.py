"""`[experiments.NAME]`."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from llmtel.errors import did_you_mean
from llmtel.project import project_variables
from llmtel.settings.section import Section, distinct

Kind = Literal["ab", "launch", "dark", "shadow"]


class Experiment(Section):
    """Metric and arm names are checked by the readout, not here: a typo in one must not stop the night."""

    kind: Kind | None = None  # None: as the logs suggest
    control: str | None = None  # None: the arm named "control"; in a shadow test the live one
    weights: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    unit: Literal["user_id", "session_id", "conversation_id", "interaction_id", "tenant_id"] = "user_id"
    feature: str | None = None
    start: date | None = None
    end: date | None = None

    goals: Annotated[tuple[str, ...], AfterValidator(distinct)] = ()
    guardrails: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    absolute_guardrails: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    better: dict[str, Literal["higher", "lower"]] = Field(default_factory=dict)
    segments: Annotated[tuple[str, ...], AfterValidator(distinct)] = ()

    analysis: Literal["sequential", "fixed"] = "sequential"
    planned_units: int = Field(5000, ge=2)
    min_days: int | None = Field(None, ge=0)  # None: 7, or 1 in a shadow test
    min_effect: float | None = Field(None, gt=0)
    cuped: bool = True

    @field_validator("guardrails", "absolute_guardrails", "better", mode="before")
    @classmethod
    def _joins_dotted_keys(cls, table: object) -> object:
        """TOML reads the unquoted key measure.revenue as a table within a table."""
        if not isinstance(table, dict):
            return table
        joined = {}
        for key, value in table.items():
            if isinstance(value, dict):
                joined.update({f"{key}.{inner}": setting for inner, setting in value.items()})
            else:
                joined[key] = value
        return joined

    @field_validator("segments")
    @classmethod
    def _are_dimensions(cls, segments: tuple[str, ...]) -> tuple[str, ...]:
        columns = list(project_variables()["dimensions"])
        for segment in segments:
            if segment not in columns and not (segment.startswith("tags.") and segment != "tags."):
                raise ValueError(
                    f"'{segment}' is not a segment.{did_you_mean(segment, columns)} "
                    f"Use {', '.join(columns)}, or a tag as 'tags.{segment or 'NAME'}'."
                )
        return segments

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.start and self.end and self.end < self.start:
            raise ValueError(f"`end` ({self.end}) is before `start` ({self.start}). Swap or correct them.")
        if twice := self.guardrails.keys() & self.absolute_guardrails.keys():
            raise ValueError(f"{min(twice)} is in `guardrails` and in `absolute_guardrails`. Keep one.")
        return self
