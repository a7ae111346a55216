"""The warnings of a load: everything that makes its numbers less than they seem."""

from collections.abc import Iterator

from llmtel.figures import counted
from llmtel.ingest.load.scanner import Feed, Visit
from llmtel.ingest.load.summary import FileSummary
from llmtel.ingest.load.workers import Tally
from llmtel.ingest.records.source_options import READER_VERSION, Reading

_SHOWN = 5


def no_logs(visit: Visit, summary: FileSummary | None) -> str | None:
    """The sentence for a file that has never given a call, an event or a recognised record."""
    if visit.position is None or visit.position.has_logs or visit.is_growing:
        return None
    if summary and summary.rejections:
        first = summary.rejections[0]
        return (
            f"{visit.file.name} holds no logs that llmtel can read. Line {first.first_line}: {first.reason}"
        )
    why = visit.no_logs_reason or ("It is empty." if not visit.file.size else "")
    return f"{visit.file.name} holds no logs. {why}".rstrip()


def warnings_of(feed: Feed, tally: Tally, readings: list[Reading]) -> Iterator[str]:
    read = [(visit, tally.get(visit.position.file_id) if visit.position else None) for visit in feed.visits]
    with_logs = [(v, s) for v, s in read if s and v.position and v.position.has_logs]
    yield from _first_few([visit.problem for visit, _ in read])
    yield from _first_few([no_logs(v, s) for v, s in read if v.file.size and not v.problem])
    yield from _first_few([_growing(visit) for visit, _ in read])
    yield from _first_few([_rejected(summary) for visit, summary in with_logs if not visit.problem])
    yield from _first_few([_unusable(summary) for _, summary in with_logs])
    yield from _missing_fields(with_logs)
    if borrowers := [summary for _, summary in with_logs if summary.borrowed_times]:
        where = borrowers[0].source_file if len(borrowers) == 1 else counted(len(borrowers), "file")
        records = counted(sum(summary.borrowed_times for summary in borrowers), "record")
        yield (
            f"{records} in {where} had no time, and took that of a neighbour or of the file. "
            "If the logs do hold one, name it in the source's fields."
        )
    yield from _read_again(feed, readings)


def _first_few(sentences: list[str | None]) -> list[str]:
    kept = [sentence for sentence in sentences if sentence]
    if len(kept) <= _SHOWN:
        return kept
    return [*kept[: _SHOWN - 1], f"The like goes for {len(kept) - _SHOWN + 1:,} more files."]


def _growing(visit: Visit) -> str | None:
    if not visit.is_growing:
        return None
    where = f"the record on line {visit.last_line:,}"
    return f"{visit.file.name} ends in the middle of {where}, which is left for the next run."


def _rejected(summary: FileSummary) -> str | None:
    if not summary.rejections:
        return None
    first = summary.rejections[0]
    count = counted(summary.rejected_records, "record")
    return f"{summary.source_file}: {count} rejected. Line {first.first_line}: {first.reason}"


def _unusable(summary: FileSummary) -> str | None:
    if not summary.unusable_values:
        return None
    fields = ", ".join(f"{name} ({count:,})" for name, count in summary.unusable_values.most_common(_SHOWN))
    return f"{summary.source_file}: values cut short, mistyped or out of range are left unknown: {fields}."


def _missing_fields(read: list[tuple[Visit, FileSummary]]) -> Iterator[str]:
    named = {pair for visit, _ in read for pair in visit.file.reading.fields.items()}
    found = {(name, visit.file.reading.fields[name]) for visit, s in read for name in s.found_fields}
    for name, path in sorted(named - found):
        yield f"No new record has '{path}', which a source names for {name}. Check its spelling."


def _read_again(feed: Feed, readings: list[Reading]) -> Iterator[str]:
    for load_id, count in feed.held_back.items():
        yield (
            f"Load {load_id} is set aside, so {counted(count, 'file')} in it did not get the new settings or "
            "version. Bring the load back to have them read again."
        )
    known = feed.positions.by_id
    again = [visit.position for visit in feed.visits if visit.is_read_again and visit.position]
    earlier = [known[new.file_id].manner for new in again if new.manner != known[new.file_id].manner]
    if not earlier:
        return
    current = {(READER_VERSION, reading.fingerprint) for reading in [Reading(), *readings]} - set(earlier)
    seen = {visit.position.file_id for visit in [*feed.visits, *feed.unchanged] if visit.position}
    stale = sum(p.has_logs and p.file_id not in seen and p.manner not in current for p in known.values())
    sentence = f"{counted(len(earlier), 'file')} read again, since settings or llmtel's readers changed."
    if stale:
        sentence += f" {counted(stale, 'file')} read the earlier way could not be found, and those rows stay."
    yield sentence
