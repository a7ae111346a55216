"""The steps that the flow runs, in order. Each chooses the process for its work, and collects its warnings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from llmtel import history
from llmtel.alerts import step as alerts
from llmtel.alerts.own_data import failed_export
from llmtel.alerts.state_changes import Clock
from llmtel.errors import LlmtelError, explain
from llmtel.night import warm_up
from llmtel.night.freshness import last_loads
from llmtel.night.night import Night
from llmtel.store.loads import Store
from llmtel.warehouse.last_good import copy_ahead

# Each step imports its module when it runs, so that the first steps do not wait for the later ones' imports.


def expire(night: Night) -> None:
    with night.step("expire", "Deleting what has expired"):
        from llmtel.privacy.expiry import expire

        night.warn(expire(night.workspace, night.settings, is_published=night.is_published))


def ingest(night: Night, paths: Sequence[str]) -> None:
    with night.step("ingest", "Loading new records") as progress:
        from llmtel.ingest.distributed import ingest_on_engine

        if not night.run.is_full_refresh:
            night.worker("dbt").warm_up(copy_ahead, night.draft)
        loaded = night.beside_engine(ingest_on_engine, paths, progress=progress)
        night.warn(loaded.warnings)
        night.advice = {advice.source_file: advice.lines for advice in loaded.advice}
        store = Store(night.workspace)
        night.record(last_load_id=store.last_load_id)
        if not store.last_load_id:
            night.warn(
                ["There are no records yet. Give `llmtel run` a PATH, or add [[sources]] to llmtel.toml."]
            )


def build_facts(night: Night) -> None:
    with night.step("facts", "Merging records into calls") as progress:
        from llmtel.transform.facts import build_facts

        # This starts only now, because until here every core was busy starting Prefect and dbt.
        night.worker("checks").warm_up(warm_up.great_expectations)
        is_full = night.run.is_full_refresh
        night.warn(
            night.worker("dbt").call(build_facts, night.draft, progress=progress, full_refresh=is_full)
        )


def load_tables(night: Night) -> None:
    with night.step("tables", "Loading your tables"):
        from llmtel.ingest.tables.step import load_tables

        night.warn(load_tables(night.draft))


def find_gaps(night: Night) -> None:
    with night.step("gaps", "Looking for gaps in the logs"):
        from llmtel.gaps.step import record_gaps

        night.warn(record_gaps(night.draft))


def measure_distances(night: Night) -> None:
    with night.step("distances", "Measuring edit distances") as progress:
        from llmtel.transform.distances import measure_distances

        night.warn(night.beside_engine(measure_distances, progress=progress))


def score_responses(night: Night) -> None:
    with night.step("toxicity", "Scoring responses") as progress:
        from llmtel.safety.step import score_responses

        night.warn(night.beside_engine(score_responses, progress=progress))


def measure_responses(night: Night) -> None:
    with night.step("evaluations", "Measuring responses") as progress:
        from llmtel.evaluation.text_measures import measure_responses

        night.warn(night.beside_engine(measure_responses, progress=progress))


def build_marts(night: Night) -> None:
    with night.step("marts", "Deriving metrics") as progress:
        from llmtel.transform.marts import build_marts
        from llmtel.transform.team.project import has_models

        dbt = night.worker("dbt")
        night.warn(dbt.call(build_marts, night.draft, progress=progress))
        if not night.engine.has_session and not has_models(night.workspace):
            dbt.stop()  # The later steps can use its memory.


def write_readouts(night: Night) -> None:
    with night.step("readouts", "Reading out experiments") as progress:
        from llmtel.experiments.step import write_readouts

        night.warn(write_readouts(night.draft, progress))


def write_evaluations(night: Night) -> None:
    with night.step("evaluations", "Summing up evaluations") as progress:
        from llmtel.evaluation.step import write_evaluations

        night.warn(write_evaluations(night.draft, progress))


def build_team_models(night: Night) -> None:
    with night.step("models", "Building your models"):
        from llmtel.transform.team.project import has_models
        from llmtel.transform.team.step import build_team_models, give_up

        if not has_models(night.workspace):
            night.warn(build_team_models(night.draft))
            return
        dbt = night.worker("dbt")
        try:
            night.warn(dbt.call(build_team_models, night.draft))
        except LlmtelError as error:  # Whatever a team's models do, llmtel's own tables are published.
            night.warn(give_up(night.draft, error))
        if not night.engine.has_session:
            dbt.stop()


def add_team_metrics(night: Night) -> None:
    with night.step("models", "Deriving the metrics on your models"):
        from llmtel.transform.team.metrics import add_team_metrics

        night.warn(add_team_metrics(night.draft))


def check_quality(night: Night) -> None:
    with night.step("checks", "Checking the draft") as progress:
        from llmtel.ingest.overlap import warn_of_overlaps
        from llmtel.quality.gate import check, gather

        try:
            night.warn(night.beside_engine(warn_of_overlaps, progress=progress))
        except Exception as error:  # The search only gives advice, so its failure must not stop the night.
            night.warn([f"The search for sources that overlap failed. {explain(error)}"])
        tables = night.beside_engine(gather, progress=progress)
        night.stop_engine()
        checks = night.worker("checks")
        night.warn(checks.call(check, night.draft, tables))
        checks.stop()


def raise_alerts(night: Night) -> None:
    with night.step("alerts", "Looking for alerts"):
        runs = [*night.earlier_runs, replace(night.run, status="published")]
        now = history.utc_now()
        loads = last_loads(night.draft, Clock(now, night.settings.timezone).today)
        night.ledger, warnings = alerts.raise_alerts(night.draft, night.ledger, runs, loads, now)
        night.warn(warnings)


def publish(night: Night) -> None:
    with night.step("publish", "Publishing"):
        from llmtel.warehouse.publish import publish

        outcome: dict[str, Any] = {
            "status": "published",
            "published_at": history.utc_now(),
            "seconds": night.seconds,
            "step": None,
        }
        with night.draft.connect() as connection:
            history.write_builds(connection, [*night.earlier_runs, replace(night.run, **outcome)])
        night.engine.hide_files()
        publish(night.draft)
        night.record(**outcome)
        night.ledger.save(night.workspace)


def export(night: Night) -> None:
    if night.settings.export is None:
        return
    with night.step("export", "Exporting"):
        from llmtel.export import export

        try:
            problems = export(night.draft, night.run)
        except Exception as error:
            problems = [f"The warehouse is published, but the export is not up to date. {explain(error)}"]
        night.warn(problems)
        if problems:
            now = history.utc_now()
            alert = failed_export(" ".join(problems), Clock(now, night.settings.timezone))
            night.ledger = night.ledger.holding([*night.ledger.alerts, alert], now)


def write_report(night: Night) -> None:
    with night.step("report", "Writing the report"):
        from llmtel.report.step import write_report

        night.has_report = write_report(night.workspace).exists()


def send_alerts(night: Night) -> None:
    with night.step("alerts", "Sending alerts"):
        night.ledger, warnings = alerts.send_alerts(
            night.workspace, night.settings, night.ledger, history.utc_now()
        )
        night.warn(warnings)
