"""`[resources]`, `[schedule]` and `[spark]`: how much of the machine a run may use, and when and where it runs."""

import os
import re
from datetime import datetime
from typing import Annotated

from pydantic import Field, PositiveInt, field_validator

from llmtel.settings.section import Section, TimeZone

# The numbers, or the way that tables are kept, depend on these.
FIXED_PROPERTIES = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.timestampType": "TIMESTAMP_NTZ",
    "spark.sql.ansi.enabled": "false",  # As dbt-spark would set it, from its first query on.
    "spark.sql.legacy.sizeOfNull": "false",
    "spark.sql.parser.escapedStringLiterals": "true",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.sources.default": "parquet",
    "spark.sql.sources.partitionOverwriteMode": "dynamic",
    "spark.sql.hive.manageFilesourcePartitions": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Resources(Section):
    threads: PositiveInt = Field(default_factory=_cores)
    memory: str = "2GB"

    @field_validator("memory")
    @classmethod
    def _is_a_size(cls, size: str) -> str:
        if not re.fullmatch(r"\d+(\.\d+)? ?[MGT]i?B", size, re.IGNORECASE):
            raise ValueError(f'\'{size}\' is not a size. Write it like "4GB" or "512MB".')
        return size

    @property
    def memory_bytes(self) -> int:
        number, unit, binary = re.findall(r"([\d.]+) ?([MGT])(I?)", self.memory.upper())[0]
        return int(float(number) * (1024 if binary else 1000) ** (2 + "MGT".index(unit)))


class Schedule(Section):
    cron: str = "0 3 * * *"
    timezone: TimeZone | None = None
    """The workspace's zone unless set."""
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """Of the Prefect server that is started where the team has none. Any free one unless set."""

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, cron: str) -> str:
        from cronsim import CronSim, CronSimError

        try:
            if len(cron.split()) != 5:
                raise CronSimError("it needs five fields")
            next(CronSim(cron, datetime(2000, 1, 1)))
        except (CronSimError, StopIteration) as error:
            raise ValueError(
                f"'{cron}' is not a cron schedule: {str(error).lower() or 'it never fires'}. "
                'Write minute, hour, day, month and weekday, such as "0 3 * * *" for 03:00 each night.'
            ) from None
        return cron


class Spark(Section):
    master: str | None = None
    properties: dict[str, str | bool | int | float] = Field(default_factory=dict)

    @field_validator("properties", mode="before")
    @classmethod
    def _are_free(cls, properties: object) -> object:
        for name, value in properties.items() if isinstance(properties, dict) else ():
            if isinstance(value, dict) or not name.startswith("spark."):
                raise ValueError('Write each name whole and in quotes, like "spark.executor.memory" = "8g".')
            if name == "spark.master":
                raise ValueError("Give the master as `master` under [spark].")
            if name == "spark.local.dir":
                raise ValueError("Spark's scratch files hold texts, so they stay where `forget` finds them.")
            if name in (*FIXED_PROPERTIES, "spark.sql.warehouse.dir"):
                raise ValueError(f"llmtel's results depend on its own value of {name}. Leave it out.")
        return properties
