"""Loads what is new in the sources into the store."""

from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa

from llmtel.errors import UsageError
from llmtel.ingest.files.discovery import Paths, discover, reading_of
from llmtel.ingest.files.positions import Positions, write_positions
from llmtel.ingest.load.scanner import Feed
from llmtel.ingest.load.summary import LoadSummary
from llmtel.ingest.load.warnings import no_logs, warnings_of
from llmtel.ingest.load.workers import (
    MapTasks,
    Tally,
    Task,
    add,
    affordable_workers,
    on_cores,
    packed,
    write_parts,
)
from llmtel.progress import Progress, unwatched
from llmtel.settings import Settings
from llmtel.store.admission import Admission
from llmtel.store.loads import Load, Store, write_part
from llmtel.store.schema import FILES
from llmtel.store.screening import settle
from llmtel.workspace import Workspace


def ingest(
    workspace: Workspace,
    settings: Settings,
    paths: Paths = (),
    progress: Progress = unwatched,
    *,
    map_tasks: MapTasks | None = None,
) -> LoadSummary:
    """Read the configured sources and `paths`, and commit one load. The caller holds the workspace's lock."""
    store = Store(workspace)
    files, warnings = discover(workspace, settings, paths)
    admission = Admission.prepare(store, hashes_user_ids=settings.privacy.hash_user_ids)
    feed = Feed(workspace.root, Positions(store), progress)
    feed.plan(files)
    load_id = store.last_load_id + 1
    workers = affordable_workers(settings.resources)
    tally: Tally = {}

    with store.incoming() as folder:
        tasks = (
            Task(splits, n, load_id, folder, admission) for n, splits in enumerate(packed(feed.splits()))
        )
        for counted in (map_tasks or on_cores(workers))(write_parts, tasks):
            add(tally, counted)
        for (name, file_id), count in settle(store, folder, settings.resources).items():
            tally[file_id] = tally[file_id].ignoring(name, count)
        tally = {file_id: summary for file_id, summary in tally.items() if summary.records}
        positions = [visit.position for visit in feed.visits if visit.position]
        for position in positions:
            if summary := tally.get(position.file_id):
                position.has_logs |= summary.records > summary.rejected_records
        _refuse_paths_without_logs(feed, tally)

        if moved := [p for p in positions if p != feed.positions.by_id.get(p.file_id)]:
            replaces = tuple(v.position.file_id for v in feed.visits if v.is_read_again and v.position)
            load = Load(load_id, datetime.now(UTC).replace(tzinfo=None), replaces)
            write_positions(folder, moved)
            _write_files(folder, load, tally)
            store.commit(folder, load)

    warnings += warnings_of(feed, tally, [reading_of(source) for source in settings.sources])
    return LoadSummary(
        load_id=load_id if tally else None,
        files=tuple(sorted(tally.values(), key=lambda summary: summary.source_file)),
        unchanged_files=len(feed.unchanged) + len(positions) - len(tally),
        warnings=tuple(warnings),
    )


def _refuse_paths_without_logs(feed: Feed, tally: Tally) -> None:
    given = [visit for visit in [*feed.visits, *feed.unchanged] if visit.file.is_given]
    sentences = [
        no_logs(visit, tally.get(visit.position.file_id)) if visit.position else visit.problem
        for visit in given
    ]
    if given and all(sentences):
        others = f" The other {len(given) - 1:,} hold none either." if len(given) > 1 else ""
        raise UsageError(f"{sentences[0]}{others}")


def _write_files(folder: Path, load: Load, tally: Tally) -> None:
    counted = FILES.names[FILES.names.index("format") :]
    rows = [
        {"load_id": load.load_id, "file_id": file_id, "source_file": summary.source_file}
        | {"loaded_at": load.loaded_at}
        | {name: getattr(summary, name) for name in counted}
        for file_id, summary in tally.items()
    ]
    if rows:
        write_part(pa.Table.from_pylist(rows, FILES), folder / "files" / "000000.parquet")
