"""Runs the suites of expectations/ with Great Expectations, each on one small table."""

import json
import os
from pathlib import Path
from typing import Any

# Great Expectations reads this on import, and it overrides any setting of a context.
os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from llmtel.errors import LlmtelError
from llmtel.quality.checks import Check

_EXAMPLES = 3


def validate(suite_file: Path, table: pd.DataFrame) -> list[Check]:
    """In the suite's order. Severity `critical` blocks, and any other warns."""
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    suite = gx.ExpectationSuite(**json.loads(suite_file.read_text(encoding="utf-8")))
    asset = context.data_sources.add_pandas("draft").add_dataframe_asset(suite.name)
    batch = asset.add_batch_definition_whole_dataframe("whole").get_batch({"dataframe": table})
    results = {
        result.expectation_config.meta["name"]: result  # type: ignore[union-attr]
        for result in batch.validate(suite, result_format="SUMMARY").results
    }
    names = [expectation.meta["name"] for expectation in suite.expectations]  # type: ignore[index]
    return [_as_check(suite.name, results[name], table) for name in names]


def _as_check(suite: str, outcome: Any, table: pd.DataFrame) -> Check:
    expectation, counts = outcome.expectation_config, outcome.result
    name = expectation.meta["name"]
    if "element_count" not in counts:
        raise LlmtelError(f"The check {suite}.{name} could not run: {_reason(outcome.exception_info)}")
    checked = counts["element_count"] - (counts.get("missing_count") or 0)
    return Check(
        suite=suite,
        check_name=name,
        description=expectation.description,
        severity="block" if expectation.severity == "critical" else "warn",
        is_passed=bool(outcome.success) if checked else None,
        checked_rows=checked,
        failed_rows=counts["unexpected_count"],
        observed=None if outcome.success else _observed(expectation.meta["observed"], table, counts, checked),
        advice=expectation.meta.get("advice"),
    )


def _observed(pattern: str, table: pd.DataFrame, counts: dict[str, Any], checked: int) -> str:
    """`pattern` is a format string: over the counts `failed` and `checked`, or else over a failing row."""
    failed = counts["unexpected_count"]
    if "{failed" in pattern:
        return pattern.format(failed=failed, checked=checked)
    rows = table.loc[counts["partial_unexpected_index_list"][:_EXAMPLES]].to_dict("records")
    shown = "; ".join(pattern.format_map(row) for row in rows)
    return f"{shown}; and {failed - len(rows):,} more" if failed > len(rows) else shown


def _reason(info: dict[str, Any]) -> str:
    details = info if "exception_message" in info else next(iter(info.values()))
    return str(details["exception_message"])
