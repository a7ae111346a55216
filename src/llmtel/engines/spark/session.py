"""The night's one Spark session. It lives in the process that runs dbt, which finds it there."""

import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from llmtel.errors import LlmtelError, UsageError, first_line, how_to_install
from llmtel.settings.runtime import FIXED_PROPERTIES
from llmtel.warehouse.draft import Draft

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_OLDEST_JAVA = 17
_LEAST_MEGABYTES = 1024
_running: "SparkSession | None" = None


def check_ready(draft: Draft) -> None:
    """What would otherwise end in a Java stack trace."""
    if not all(map(importlib.util.find_spec, ("pyspark", "dbt.adapters.spark"))):
        raise UsageError(f"The Spark engine is an extra.{how_to_install('spark')}")
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=str(Path(home, "bin")) if home else None)
    said = subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    version = re.search(r'version "(?:1\.)?(\d+)', said)
    if not version or int(version[1]) < _OLDEST_JAVA:
        found = f"{java} is Java {version[1]}" if version else f"there is none in {home or 'the PATH'}"
        raise UsageError(
            f"Spark needs Java {_OLDEST_JAVA} or later, and {found}. Install it, such as with "
            f"`apt install openjdk-{_OLDEST_JAVA}-jre-headless`, or point JAVA_HOME at it."
        )
    if sign := re.search(r"[][{}*?\\:,%']", str(draft.workspace.root)):
        raise UsageError(
            f"Spark gives the {sign[0]} in {draft.workspace.root} a meaning of its own. "
            "Move the workspace to a path without it."
        )
    for name, metric in draft.settings.metrics.items():
        expressions = filter(None, [*metric.forms(), metric.denominator])
        if any('"' in re.sub("'[^']*'", "", expression) for expression in expressions):
            raise UsageError(
                f"The metric '{name}' in llmtel.toml has double quotes, which to Spark mean a text and not "
                "a column. Leave them out."
            )


def session(draft: Draft) -> "SparkSession":
    global _running
    if _running is None:
        _running = _start(draft)
    return _running


def stop_session() -> None:
    """The executors end here. Java itself ends with this process, however that ends."""
    global _running
    if _running is not None:
        _running.stop()
        _running = None


def _start(draft: Draft) -> "SparkSession":
    from pyspark.sql import SparkSession

    settings = draft.settings.spark
    master = settings.master or f"local[{draft.settings.resources.threads}]"
    properties = _defaults(draft) | (_on_this_machine(draft) if master.startswith("local") else {})
    properties |= settings.properties | FIXED_PROPERTIES
    # Not a URI: Hadoop would keep the %20 of a space.
    properties |= {"spark.master": master, "spark.sql.warehouse.dir": f"file:{draft.spark_folder}"}
    draft.spark_scratch.mkdir(parents=True, exist_ok=True)
    os.environ["PYSPARK_PYTHON"] = str(
        properties.get("spark.pyspark.python") or os.environ.get("PYSPARK_PYTHON") or sys.executable
    )
    if master.startswith("local"):
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ.pop("SPARK_LOCAL_DIRS", None)  # It would override spark.local.dir.
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        return SparkSession.builder.config(map=dict(properties)).getOrCreate()
    except Exception as error:
        raise LlmtelError(
            f"Spark did not start with the master {master}: {first_line(error)}. Check [spark] in llmtel.toml."
        ) from error
    finally:
        # pyspark takes Ctrl-C for itself.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, on_interrupt)


def _defaults(draft: Draft) -> dict[str, str | bool | int | float]:
    megabytes = draft.settings.resources.memory_bytes // 2**20
    return {
        "spark.app.name": "llmtel",
        "spark.log.level": "ERROR",
        "spark.ui.showConsoleProgress": False,
        "spark.driver.memory": f"{max(megabytes, _LEAST_MEGABYTES)}m",
        # Shuffle files hold texts, so they stay where `forget` looks.
        "spark.local.dir": str(draft.spark_scratch),
        "spark.sql.parquet.compression.codec": "zstd",
        # It takes any condition on two tables for a reason to join them first, with no key: all rows by all.
        "spark.sql.optimizer.excludedRules": "org.apache.spark.sql.catalyst.optimizer.ReorderJoin",
        # Inferring filters takes long on the widest models.
        "spark.sql.constraintPropagation.enabled": False,
        # Plans run to megabytes here, and Spark would print each one at every stage, for its UI.
        "spark.sql.maxPlanStringLength": 10_000,
        "spark.sql.ui.explainMode": "simple",
        "spark.sql.ui.retainedExecutions": 20,
    }


def _on_this_machine(draft: Draft) -> dict[str, str | bool | int | float]:
    return {
        "spark.ui.enabled": False,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.shuffle.partitions": draft.settings.resources.threads,
    }
