"""`[privacy]`: how long the store keeps what. Days count from loading."""

from typing import Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from llmtel.settings.section import Section


class Privacy(Section):
    keep_text_days: NonNegativeInt | None = None
    keep_days: PositiveInt | None = None
    delete_early_days: NonNegativeInt = 0
    """Deleting records writes the whole warehouse anew. With this, several nights' worth go at once."""
    hash_user_ids: bool = False

    @model_validator(mode="after")
    def _leaves_some_days(self) -> Self:
        if self.delete_early_days and self.delete_early_days >= (self.keep_days or 0):
            raise ValueError("`delete_early_days` must be less than `keep_days`. Lower it, or leave it out.")
        return self
