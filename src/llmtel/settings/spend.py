"""`[[adjustments]]` and `[budgets.NAME]`: what changes the bill, and what it should stay under."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from llmtel.settings.deployments import Dated
from llmtel.settings.section import Section

MOST_BUDGETS = 1000
BUDGET_KEYS = ("feature", "tenant_id", "model", "deployment")
"""The dimensions that a budget names by a key of their own. Spend is always kept by these."""
_MOST_FACTOR = 5


class Adjustment(Dated):
    """A discount or a surcharge on tokens. `deployment`, `model` and `provider` each narrow it."""

    deployment: str | None = None
    model: str | None = None
    provider: str | None = None
    factor: float

    @field_validator("factor")
    @classmethod
    def _is_no_percentage(cls, factor: float) -> float:
        if not 0 <= factor <= _MOST_FACTOR:
            raise ValueError(
                f"It multiplies the price, and must be from 0 to {_MOST_FACTOR}. For 20% off, write 0.8."
            )
        return factor


class Budget(Section):
    """Each key but `monthly_usd` narrows it. `dimension` and `segment` name any other dimension's value."""

    model_config = Section.model_config | {"coerce_numbers_to_str": True}

    monthly_usd: Annotated[float, Field(gt=0, le=1e12)]
    feature: str | None = None
    tenant_id: str | None = None
    model: str | None = None
    deployment: str | None = None
    dimension: str | None = None
    segment: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _takes_tenant_for_tenant_id(cls, keys: object) -> object:
        if isinstance(keys, dict) and "tenant_id" not in keys:
            return {"tenant_id" if key == "tenant" else key: value for key, value in keys.items()}
        return keys

    @field_validator("segment", mode="before")
    @classmethod
    def _is_text(cls, segment: object) -> object:
        return str(segment).lower() if isinstance(segment, bool) else segment

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.dimension is None) != (self.segment is None):
            raise ValueError('Give both a `dimension`, such as "tags.team", and its value as `segment`.')
        if self.dimension in BUDGET_KEYS and getattr(self, self.dimension) is not None:
            raise ValueError(f"It names its {self.dimension} twice. Remove `dimension` and `segment`.")
        return self

    @property
    def scope(self) -> dict[str, str]:
        """The value that a call must have, by dimension."""
        named = {key: getattr(self, key) for key in BUDGET_KEYS} | {self.dimension: self.segment}
        return {key: value for key, value in named.items() if key and value is not None}
