"""What every section of the settings has in common."""

import re
import zoneinfo
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

from llmtel.errors import did_you_mean


class Section(BaseModel):
    """Validators raise ValueError with a whole sentence; the loader adds the file and the key."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _known_zone(name: str) -> str:
    if name == "UTC":
        return name
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    if name.lower() not in zones:
        hint = did_you_mean(name, zones.values()) or " Use a name such as 'Europe/Berlin'."
        raise ValueError(f"'{name}' is not a time zone.{hint}")
    return zones[name.lower()]


TimeZone = Annotated[str, AfterValidator(_known_zone)]


def plain_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise ValueError(f"Write the name '{name}' in lower-case letters, digits and underscores.")
    return name


def distinct(items: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))
