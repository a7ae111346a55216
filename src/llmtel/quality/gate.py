"""The nightly step. Each suite of expectations/ judges the small table that the query beside it gives.

Only llmtel's own invariants block. A check on the team's data warns: the store is append-only, so
otherwise one bad record would fail every night for ever.
"""

from pathlib import Path

import duckdb
import pyarrow as pa

from llmtel.engines import engine_of
from llmtel.errors import LlmtelError
from llmtel.history import utc_now
from llmtel.progress import Progress, unwatched
from llmtel.project import PROJECT_DIR
from llmtel.quality.checks import Check, write_checks
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.query import rows_if_built


def gather(draft: Draft, progress: Progress = unwatched) -> dict[Path, pa.Table]:
    """Each suite's file, and the table that it judges: the rows of NAME.sql and of NAME.engine.sql.

    The first reads the draft. The second reads call-level tables, so it must suit every engine.
    """
    suites = sorted((PROJECT_DIR / "expectations").glob("*.json"))
    if not suites:
        raise LlmtelError(
            f"{PROJECT_DIR} has no expectations, so nothing can be checked. Install llmtel again."
        )
    tables: dict[Path, pa.Table] = {}
    with draft.connect() as connection:
        known = {"checked_load_id": _checked_load_id(connection), "now": utc_now()}
        for suite in suites:
            progress(len(tables), len(suites))
            parts = []
            for file in sorted(suite.parent.glob(f"{suite.stem}.*sql")):
                query = file.read_text(encoding="utf-8")
                parameters = {name: value for name, value in known.items() if f"${name}" in query}
                if file.name.endswith(".engine.sql"):
                    parts.append(engine_of(draft).table(query, **parameters))
                else:
                    parts.append(connection.sql(query, params=parameters).to_arrow_table())
            tables[suite] = pa.concat_tables(parts, promote_options="permissive")
    return tables


def check(draft: Draft, tables: dict[Path, pa.Table]) -> list[str]:
    """Write `main.quality_checks`. Returns warnings; raises if the draft must not be published."""
    from llmtel.quality.suites import validate

    checks = [check for suite, table in tables.items() for check in validate(suite, table.to_pandas())]
    with draft.connect() as connection:
        write_checks(connection, checks)
    failed = [check for check in checks if check.is_passed is False]
    if broken := [check for check in failed if check.severity == "block"]:
        raise LlmtelError(
            "The new build broke llmtel's own rules, so it was not published. "
            f"{' '.join(map(_sentence, broken))} "
            "Try `llmtel run --full-refresh`. If that fails too it is a bug in llmtel: please report it, "
            "and meanwhile set the load aside with --skip-load."
        )
    # Loading has warned of each file's rejects and borrowed times already.
    return [f"{_sentence(check)} {check.advice}" for check in failed if check.suite != "files"]


def _checked_load_id(connection: duckdb.DuckDBPyConnection) -> int:
    """The last load of the build that the draft started from; 0 if it started empty."""
    builds = rows_if_built(
        connection, "select max(last_load_id) as load_id from main.builds where is_current"
    )
    return (builds[0]["load_id"] or 0) if builds else 0


def _sentence(check: Check) -> str:
    return f"Check {check.suite}.{check.check_name} failed: {check.observed}."
