"""A night in progress. Opening one takes the lock; closing it records the outcome and sends the alerts."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import replace
from importlib.metadata import version
from typing import Any, TypeVar

from llmtel import history
from llmtel.alerts.delivery import Ledger, last_destinations, remember_destinations
from llmtel.alerts.step import send_alerts, with_failed_nights
from llmtel.catalog import Metric, load_catalog
from llmtel.catalog.declarations import dimension_variables
from llmtel.catalog.splits import why_not
from llmtel.engines import engine_of
from llmtel.errors import LlmtelError, UsageError, explain
from llmtel.night import warm_up
from llmtel.night.worker import Worker, follow_scheduler
from llmtel.progress import Progress, unwatched
from llmtel.settings import Settings, load_settings
from llmtel.store.loads import Store
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.exported import withdraw
from llmtel.warehouse.last_good import abandon_last_good
from llmtel.workspace import Workspace

Display = Callable[[str], AbstractContextManager[Progress]]
"""Shows a step's label and progress while the step runs."""

_T = TypeVar("_T")
_open: ContextVar["Night | None"] = ContextVar("night", default=None)


class Night:
    """What the steps share. Only the process that runs the flow holds it."""

    def __init__(
        self, workspace: Workspace, settings: Settings, full_refresh: bool, display: Display
    ) -> None:
        self.workspace, self.settings = workspace, settings
        self.draft = Draft(workspace, settings)
        self.engine = engine_of(self.draft)
        self.earlier_runs = history.read_runs(workspace)
        build_id = self.earlier_runs[-1].build_id + 1 if self.earlier_runs else 1
        self.run = history.Run(build_id, history.utc_now(), version("llmtel"), is_full_refresh=full_refresh)
        self.ledger = Ledger.load(workspace)
        self.has_report = False
        self.advice: dict[str, list[str]] = {}
        """For each file that the load understood little of, the lines that say what to try."""
        self._display = display
        self._started = time.monotonic()
        self._workers: dict[str, Worker] = {}

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def is_published(self) -> bool:
        return self.run.status == "published"

    def worker(self, name: str) -> Worker:
        """The worker of that name, started if it is not running."""
        if name not in self._workers or not self._workers[name].is_alive:
            self._workers[name] = Worker(name, self.workspace.private_dir / "logs" / f"{name}.log")
        return self._workers[name]

    def beside_engine(self, step: Callable[..., _T], *arguments: object, progress: Progress) -> _T:
        """Run a step in the process that has the engine: dbt's worker for a Spark session, else this one."""
        if self.engine.has_session:
            return self.worker("dbt").call(step, self.draft, *arguments, progress=progress)
        return step(self.draft, *arguments, progress=progress)

    def stop_engine(self) -> None:
        if self.engine.has_session:
            dbt = self.worker("dbt")
            dbt.call(self.engine.stop)
            dbt.stop()

    def stop_workers(self) -> None:
        for worker in self._workers.values():
            worker.stop()

    @contextmanager
    def step(self, name: str, label: str) -> Iterator[Progress]:
        """Show and time a step. Once the warehouse is published, a step's failure is only a warning."""
        started = time.monotonic()
        try:
            if not self.is_published:
                self.record(step=name)
            with self._display(label) as progress:
                yield progress
        except Exception as error:
            if not self.is_published:
                raise _explained(error)  # noqa: B904
            self.warn(
                [f"The warehouse is published, but {label[0].lower()}{label[1:]} failed. {explain(error)}"]
            )
        finally:
            seconds = self.run.step_seconds.get(name, 0) + time.monotonic() - started
            self.run = replace(self.run, step_seconds=self.run.step_seconds | {name: round(seconds, 2)})

    def warn(self, warnings: Sequence[str]) -> None:
        self.run = replace(self.run, warnings=tuple(dict.fromkeys([*self.run.warnings, *warnings])))

    def record(self, **changes: Any) -> None:
        self.run = replace(self.run, **changes)
        history.write_runs(self.workspace, [*self.earlier_runs, self.run])

    def fail(self, error: BaseException) -> None:
        """Record the failure and send its alert. On a full disk the record fails, but the alert still goes."""
        self.stop_workers()
        self.draft.discard()
        with suppress(OSError):
            if self.draft.expiry_folder.exists():  # Spark's tables may still hold the expired records.
                abandon_last_good(self.draft)
        with suppress(OSError):
            if isinstance(error, Exception):
                self.record(status="failed", error=str(explain(error)), seconds=self.seconds)
            else:
                self.record(status="cancelled", seconds=self.seconds)
        # The export that this night was to replace may hold records that have expired.
        with suppress(LlmtelError, OSError):
            self.warn(withdraw(self.workspace))
        if self.run.status == "failed":
            now = history.utc_now()
            # Not self.ledger: that may hold alerts on numbers that were never published.
            ledger = with_failed_nights(
                Ledger.load(self.workspace), [*self.earlier_runs, self.run], self.settings, now
            )
            self.ledger, warnings = send_alerts(self.workspace, self.settings, ledger, now)
            self.warn(warnings)


@contextmanager
def open_night(
    workspace: Workspace,
    full_refresh: bool = False,
    display: Display = lambda label: nullcontext(unwatched),
    engine: str | None = None,
) -> Iterator[Night]:
    """Begin a night, or join the one that is open.

    The command line opens it before it starts Prefect, so that a second run is refused at once and a
    Prefect server that is down counts as a failed night. On a Prefect worker the flow opens it.
    """
    if (night := _open.get()) is not None and night.workspace == workspace:
        yield night
        return
    follow_scheduler()
    try:
        settings = load_settings(workspace)
    except UsageError:
        # These let the run be recorded and its failure be sent. Loading fails again below.
        settings = Settings(alerts=last_destinations(workspace))
    settings = settings.model_copy(update={"engine": engine or settings.engine})
    with ExitStack() as stack:
        stack.enter_context(workspace.lock())
        night = Night(workspace, settings, full_refresh, display)
        stack.enter_context(history.alive(workspace))
        stack.callback(_open.reset, _open.set(night))
        stack.callback(night.stop_workers)
        try:
            night.record()
            check_settings(workspace, load_settings(workspace))
            remember_destinations(workspace, settings.alerts)
            night.engine.check_ready()
            night.worker("dbt").warm_up(warm_up.dbt, night.draft)
            yield night
        except BaseException as error:
            if not night.is_published:
                night.fail(error)
                raise _explained(error)  # noqa: B904
            if not isinstance(error, Exception):
                raise
            night.warn([f"The warehouse is published, but the run did not end cleanly. {explain(error)}"])
        finally:
            with suppress(OSError):
                night.record(seconds=night.seconds)


def _explained(error: BaseException) -> BaseException:
    explained = explain(error) if isinstance(error, Exception) else error
    if explained is not error:
        explained.__cause__ = error
    return explained


def check_settings(workspace: Workspace, settings: Settings) -> None:
    """Check the settings against the catalogue: the metrics and dimensions that alerts name must exist."""
    try:
        catalog = load_catalog(settings)
        rules = settings.alerts
        for name in rules.anomalies if "anomalies" in rules.model_fields_set else ():
            catalog.find(name)
        for number, rule in enumerate(rules.thresholds, 1):
            metric, where = catalog.find(rule.metric), f"'alerts.thresholds[{number}]'"
            if rule.dimension not in metric.dimensions:
                raise UsageError(f"{where}: {_why_no_dimension(metric, rule.dimension, settings)}")
            if metric.unit == "fraction" and max(rule.above or 0, rule.below or 0) > 1:
                raise UsageError(f"{where}: {rule.metric} runs from 0 to 1. For 5%, write 0.05.")
    except UsageError as error:
        raise UsageError(f"{workspace.settings_file}: {error}") from None


def _why_no_dimension(metric: Metric, dimension: str, settings: Settings) -> str:
    variables = dimension_variables(settings)
    if dimension in variables["metric_dimensions"]:
        return why_not(metric, dimension, variables["team_tables"])
    known = ", ".join(metric.dimensions)
    return f"{metric.name} has no dimension '{dimension}'. It has {known}. Add others to `dimensions`."


def check_request(
    workspace: Workspace, paths: Sequence[str], load_ids: Sequence[int], is_attended: bool
) -> None:
    """Find mistakes in the settings and the arguments at once, before any slow library is started."""
    from llmtel.ingest.files.discovery import discover

    try:
        settings = load_settings(workspace)
        check_settings(workspace, settings)
    except UsageError:
        if not is_attended and last_destinations(workspace).notify:
            with open_night(workspace):  # It meets the same mistake, and sends it as a failed night.
                pass
        raise
    store = Store(workspace)
    if unknown := set(load_ids) - set(store.load_ids() if load_ids else ()):
        raise UsageError(f"There is no load {min(unknown)}. Table `loads` of the warehouse lists them.")
    discover(workspace, settings.model_copy(update={"sources": ()}), paths)
