"""The draft: this run's private copy of the last good build. Steps meet here."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from llmtel.settings import Settings
from llmtel.workspace import Workspace


@dataclass(frozen=True)
class Draft:
    workspace: Workspace
    settings: Settings

    @property
    def folder(self) -> Path:
        return self.workspace.private_dir / "draft"

    @property
    def file(self) -> Path:
        return self.folder / "warehouse.duckdb"

    @property
    def last_good_digest_file(self) -> Path:
        """A run continues the published warehouse only if it has this digest."""
        return self.workspace.private_dir / "last-good.digest"

    @property
    def expiry_folder(self) -> Path:
        """Lists the records that have expired since the last good build, until a build without them is published."""
        return self.workspace.private_dir / "expiry"

    @property
    def forgetting_marker(self) -> Path:
        """Exists from `llmtel forget` until a warehouse without those people is published."""
        return self.workspace.private_dir / "forgetting"

    @property
    def sandbox_folder(self) -> Path:
        """Holds the copy of the warehouse on which `llmtel dbt` works, while it runs."""
        return self.workspace.private_dir / "sandbox"

    @property
    def spark_folder(self) -> Path:
        """Spark's tables. They belong to the last good build, and go when it does."""
        return self.workspace.private_dir / "spark"

    @property
    def spark_scratch(self) -> Path:
        return self.workspace.private_dir / "spark-scratch"

    @property
    def duckdb_config(self) -> dict[str, str | bool | int | float | list[str]]:
        return {
            # BI drivers lag behind DuckDB, and cannot open the newest file format.
            "storage_compatibility_version": "v1.2.0",
            "memory_limit": self.settings.resources.memory,
            "threads": self.settings.resources.threads,
            # A checkpoint after each large model would write the tables' last rows again and again.
            "checkpoint_threshold": "1GB",
            "temp_directory": str(self.folder / "spill"),
            "autoinstall_known_extensions": False,
        }

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def clear(self) -> None:
        """Leave its folder there, but empty."""
        self.discard()
        self.folder.mkdir(parents=True)

    @contextmanager
    def connect(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """One process at a time can hold the draft, so a step keeps it open only while it works."""
        with duckdb.connect(self.file, config=self.duckdb_config) as connection:
            connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
            yield connection
