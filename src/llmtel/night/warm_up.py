"""What the workers do while they wait for their step: import their slow libraries."""

import sys

from llmtel.warehouse.draft import Draft


def dbt(draft: Draft) -> None:
    from llmtel.transform.dbt import warm_up

    warm_up(draft)


def great_expectations() -> None:
    # Great Expectations imports every engine that happens to be installed, and the gate needs only pandas.
    for engine in ("pyspark", "boto3", "botocore", "azure", "google.cloud"):
        sys.modules[engine] = None  # type: ignore[assignment]
    import llmtel.quality.suites  # noqa: F401
