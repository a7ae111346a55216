"""Where the flows, the dbt project and the expectation suites are. They are only ever read."""

from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries them inside the package; in a checkout they sit beside src/.
PROJECT_DIR = _PACKAGE / "_project" if (_PACKAGE / "_project").is_dir() else _PACKAGE.parents[1]


@cache
def project_variables() -> dict[str, Any]:
    """The `vars` of dbt_project.yml, which list the dimensions and the models that have metrics."""
    import yaml  # Most commands never need it.

    return dict(yaml.safe_load((PROJECT_DIR / "dbt_project.yml").read_text(encoding="utf-8"))["vars"])
