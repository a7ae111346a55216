"""Loads what is new in the sources into the store."""

from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa

from llmtel.ingest.files.discovery import Paths, discover
from llmtel.ingest.files.positions import Positions, write_positions
from llmtel.ingest.inspection.advice import advise
from llmtel.ingest.load.scanner import FileScan, Scanner
from llmtel.ingest.load.summary import LoadSummary, Summaries, add_summaries
from llmtel.ingest.load.warnings import load_warnings, refuse_paths_without_logs
from llmtel.ingest.load.workers import (
    MapTasks,
    Task,
    affordable_workers,
    map_on_cores,
    pack_splits,
    write_parts,
)
from llmtel.ingest.records.source_options import source_options
from llmtel.progress import Progress, unwatched
from llmtel.settings import Settings
from llmtel.store.admission import Admission, settle
from llmtel.store.loads import Load, Store
from llmtel.store.parts import write_part
from llmtel.store.schema import FILES
from llmtel.workspace import Workspace


def ingest(
    workspace: Workspace,
    settings: Settings,
    paths: Paths = (),
    progress: Progress = unwatched,
    *,
    map_tasks: MapTasks | None = None,
    known: Positions | None = None,
) -> LoadSummary:
    """Read the configured sources and `paths`, and commit one load. The caller holds the workspace's lock."""
    store = Store(workspace)
    files, warnings = discover(workspace, settings, paths)
    admission = Admission.prepare(store, hashes_user_ids=settings.privacy.hash_user_ids)
    sources = {source.path: source_options(source) for source in reversed(settings.sources)}
    scanner = Scanner(workspace.root, files, sources, known or Positions(store), progress)
    load_id = store.last_load_id + 1
    workers = affordable_workers(settings.resources)
    summaries: Summaries = {}

    with store.incoming() as folder:
        tasks = (
            Task(splits, n, load_id, folder, admission)
            for n, splits in enumerate(pack_splits(scanner.splits()))
        )
        for counted in (map_tasks or map_on_cores(workers))(write_parts, tasks):
            add_summaries(summaries, counted)
        for (name, file_id), count in settle(store, folder, settings.resources).items():
            summaries[file_id] = summaries[file_id].ignoring(name, count)
        summaries = {file_id: summary for file_id, summary in summaries.items() if summary.records}
        for scan in scanner.scans:
            if _is_failed_snapshot(scan, summaries):
                scanner.keep_last_snapshot(scan)
        positions = [scan.position for scan in scanner.scans if scan.position]
        for position in positions:
            if summary := summaries.get(position.file_id):
                position.has_logs |= summary.understood > 0
        advice = advise(scanner, summaries)
        refuse_paths_without_logs(scanner, summaries, advice)

        replaced = scanner.replaced_files()
        earlier, again = scanner.positions.by_id, scanner.positions.to_read_again.intersection(replaced)
        if moved := [p for p in positions if p != earlier.get(p.file_id) or p.file_id in again]:
            load = Load(load_id, datetime.now(UTC).replace(tzinfo=None), replaced)
            write_positions(folder, moved)
            _write_files(folder, load, summaries)
            store.commit(folder, load)

    warnings += load_warnings(scanner, summaries)
    return LoadSummary(
        load_id=load_id if summaries else None,
        files=tuple(sorted(summaries.values(), key=lambda summary: summary.source_file)),
        unchanged_files=len(scanner.unchanged) + len(positions) - len(summaries),
        warnings=tuple(warnings),
        advice=advice,
    )


def _is_failed_snapshot(scan: FileScan, summaries: Summaries) -> bool:
    """A table with only its header, or an empty array, is a real version with no rows."""
    if not (scan.is_read_again and scan.file.options.snapshot and scan.position):
        return False
    if summary := summaries.get(scan.position.file_id):
        return not summary.understood
    return bool(not scan.file.size or scan.no_logs_reason or scan.problem or scan.is_growing)


def _write_files(folder: Path, load: Load, summaries: Summaries) -> None:
    counted = FILES.names[FILES.names.index("format") :]
    rows = [
        {"load_id": load.load_id, "file_id": file_id, "source_file": summary.source_file}
        | {"loaded_at": load.loaded_at}
        | {name: getattr(summary, name) for name in counted}
        for file_id, summary in summaries.items()
    ]
    if rows:
        write_part(pa.Table.from_pylist(rows, FILES), folder / "files" / "000000.parquet")
