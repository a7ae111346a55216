"""What can be found wrong in a moment, before any slow library is started."""

from collections.abc import Sequence

from llmtel.catalog import load_catalog
from llmtel.errors import UsageError
from llmtel.settings import Settings, load_settings
from llmtel.store.loads import Store
from llmtel.workspace import Workspace


def check_settings(workspace: Workspace, settings: Settings) -> None:
    """What the file alone cannot tell: that the metrics it names exist."""
    try:
        catalog = load_catalog(settings)
        rules = settings.alerts
        for name in rules.anomalies if "anomalies" in rules.model_fields_set else ():
            catalog.find(name)
        for number, rule in enumerate(rules.thresholds, 1):
            metric, where = catalog.find(rule.metric), f"'alerts.thresholds[{number}]'"
            if rule.dimension not in metric.dimensions:
                known = ", ".join(metric.dimensions)
                raise UsageError(
                    f"{where}: {rule.metric} has no dimension '{rule.dimension}'. It has {known}."
                )
            if metric.unit == "fraction" and max(rule.above or 0, rule.below or 0) > 1:
                raise UsageError(f"{where}: {rule.metric} runs from 0 to 1. For 5%, write 0.05.")
    except UsageError as error:
        raise UsageError(f"{workspace.settings_file}: {error}") from None


def check_request(workspace: Workspace, paths: Sequence[str], load_ids: Sequence[int]) -> None:
    from llmtel.ingest.files.discovery import discover

    settings = load_settings(workspace)
    check_settings(workspace, settings)
    store = Store(workspace)
    if unknown := set(load_ids) - ({load.load_id for load in store.loads()} if load_ids else set()):
        raise UsageError(f"There is no load {min(unknown)}. Table `loads` of the warehouse lists them.")
    discover(workspace, settings.model_copy(update={"sources": ()}), paths)
