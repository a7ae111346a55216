"""What `llmtel readout` prints: an outline of blocks, for the terminal or as Markdown, or else JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from rich import box
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from llmtel.cli.console import out, printable, say
from llmtel.experiments.readout import Readout, Result, Verdict, detectable_text, effect_text, margin_text
from llmtel.figures import UNKNOWN, counted, percent, precise
from llmtel.report.markdown import bullets, escape, table

_KINDS = {"ab": "A/B test", "launch": "launch test", "dark": "dark test", "shadow": "shadow test"}

_LAUNCH_METRICS = (
    *("calls", "total_tokens", "tokens_per_call", "cost_usd", "rate_429", "error_rate"),
    *("latency_ms_p50", "latency_ms_p95", "ttft_ms_p95", "accept_rate", "toxic_fraction"),
)

SCHEMA_VERSION = 1

_COLOURS = {
    **dict.fromkeys(("ship", "ready_for_ab", "better", "pass"), "green"),
    **dict.fromkeys(("do_not_ship", "invalid", "worse", "fail"), "red"),
    **dict.fromkeys(("keep_running", "inconclusive"), "yellow"),
}


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    verdict: str | None = None


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Grid:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: range = range(0)  # the columns to align right


Block = Heading | Paragraph | Bullets | Grid


def listing(readouts: Sequence[Readout]) -> list[Block]:
    if not readouts:
        return [
            Paragraph(
                "There are no experiments. Log `experiment` and `variant` on exposure events or calls, "
                "then run `llmtel run`."
            )
        ]
    rows = []
    for readout in readouts:
        for verdict in readout.verdicts or (None,):
            variant, said = (verdict.variant, _said(verdict)) if verdict else (UNKNOWN, "no verdict")
            units = readout.units.get(variant) if verdict else sum(readout.units.values())
            last_day = str(readout.last_day or UNKNOWN)
            rows.append(
                [readout.experiment, readout.kind, variant, said, f"{units:,}", f"{readout.days}", last_day]
            )
    columns = ["Experiment", "Kind", "Variant", "Verdict", "Units", "Days", "Last day"]
    return [Grid(columns, rows, range(4, 6)), Paragraph("`llmtel readout NAME` gives the reasons.")]


def outline(readout: Readout, show_all: bool) -> list[Block]:
    span = f", {readout.first_day} to {readout.last_day}" if readout.first_day else ""
    ended = ", ended" if readout.has_ended else ""
    blocks: list[Block] = [Heading(f"{readout.experiment}: {_KINDS[readout.kind]}{span}{ended}", level=1)]
    for verdict in readout.verdicts:
        title = f"{verdict.variant} against {readout.control}: {_said(verdict)}"
        blocks += [Heading(title, verdict=verdict.verdict), Bullets(verdict.reasons)]
    if not readout.verdicts:
        blocks += [Heading("No verdict"), Bullets(readout.notes)]
    for verdict in readout.verdicts:
        suffix = f" of {verdict.variant}" if len(readout.verdicts) > 1 else ""
        for title, grid in _tables(readout, verdict, show_all):
            blocks += [Heading(title + suffix), grid]
    if readout.units:
        blocks += [Heading("Health"), *_health(readout)]
    if readout.results:
        blocks.append(Paragraph(_footnote(readout, show_all)))
    return blocks


def _said(verdict: Verdict) -> str:
    return {None: "no verdict", "ready_for_ab": "ready for an A/B test"}.get(
        verdict.verdict, (verdict.verdict or "").replace("_", " ")
    )


def _tables(readout: Readout, verdict: Verdict, show_all: bool) -> Iterator[tuple[str, Grid]]:
    variant = verdict.variant
    others = readout.totals(variant, "other")
    alone = [result for result in others if result.method == "alone" and result.value is not None]
    compared = [result for result in others if result.method != "alone"]
    segments = [
        result for result in readout.results if result.variant == variant and result.dimension != "all"
    ]
    if not show_all:
        # A broken split moves every metric, so an invalid test lists none as moved.
        compared = [result for result in compared if _has_moved(result) and verdict.verdict != "invalid"]
        segments = [result for result in segments if result.role != "other"]
        alone = [result for result in alone if result.metric in _LAUNCH_METRICS]
    for title, results in (
        ("Goals", readout.totals(variant, "goal")),
        ("Guardrails", readout.totals(variant, "guardrail")),
        ("Other metrics" if show_all else "Other metrics that moved", compared),
        ("Segments", segments),
    ):
        if results:
            yield title, _results(readout, results)
    if alone:
        rows = [
            [r.metric, precise(r.value, readout.metric_units[r.metric]), precise(r.projected_per_day)]
            for r in alone
        ]
        yield "LLM metrics", Grid(["Metric", variant, "A day at full traffic"], rows, range(1, 3))


def _has_moved(result: Result) -> bool:
    if result.better != "neither" or result.reason or result.p_adjusted is None:
        return result.status in ("better", "worse")
    return result.p_adjusted < 0.05 and (result.deciding_low or 0) * (result.deciding_high or 0) > 0


def _results(readout: Readout, results: list[Result]) -> Grid:
    rows = []
    for result in results:
        unit = readout.metric_units[result.metric]
        change, interval = effect_text(result, unit)
        status = result.status.replace("_", " ")
        if result.role != "guardrail" and result.better == "neither" and _has_moved(result):
            status = "higher" if (result.diff or 0) > 0 else "lower"
        is_total = result.dimension == "all"
        is_explained = is_total and result.role != "other"  # The verdict's reasons include its note.
        rows.append(
            {
                "Metric": result.metric,
                "Segment": "" if is_total else f"{result.dimension} = {result.segment}",
                "Control": precise(result.control_value, unit),
                "Variant": precise(result.value, unit),
                "Change": change,
                "Interval": interval,
                "Margin": margin_text(result, unit) if result.role == "guardrail" else "",
                "Detectable": detectable_text(result, unit) if result.role == "goal" and is_total else "",
                "Left out": f"{result.pairs_left_out:,}" if result.pairs_left_out else "",
                "Status": status,
                "Note": "" if is_explained else result.reason or "",
            }
        )
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    numbers = range(columns.index("Control"), columns.index("Status"))
    return Grid(columns, [[row[column] for column in columns] for row in rows], numbers)


def _health(readout: Readout) -> Iterator[Block]:
    arms = ", ".join(f"{arm} {units:,}" for arm, units in readout.units.items())
    facts = [f"Units ({readout.unit}): {arms}. It has run {counted(readout.days, 'whole day')}."]
    if readout.kind != "shadow":
        split = (
            ""
            if readout.srm_p_value is None
            else f"Sample ratio: p = {max(readout.srm_p_value, 1e-300):.2g}. "
        )
        facts.append(f"{split}Units seen in two arms: {readout.mixed_units:,}.")
    saved = [
        f"{percent(r.variance_saved, 0)} for {r.metric}{f' in {r.variant}' if len(readout.verdicts) > 1 else ''}"
        for r in readout.results
        if r.role != "other" and r.dimension == "all" and (r.variance_saved or 0) >= 0.005
    ]
    if saved:
        means = "Pairing" if readout.kind == "shadow" else "CUPED"
        facts.append(f"{means} cut the variance by {', '.join(dict.fromkeys(saved))}.")
    yield Bullets([*facts, *(readout.notes if readout.verdicts else ())])
    if readout.pairs:
        counts = {
            "Both answered": "both_answered",
            "Only live failed": "only_live_failed",
            "Only shadow failed": "only_shadow_failed",
            "Both failed": "both_failed",
            "No live twin (left out)": "twin_missing",
        }
        rows = [
            [label, *(f"{getattr(pairs, field):,}" for pairs in readout.pairs)]
            for label, field in counts.items()
        ]
        yield Grid(
            ["Pairs", *(pairs.variant for pairs in readout.pairs)], rows, range(1, len(readout.pairs) + 1)
        )


def _footnote(readout: Readout, show_all: bool) -> str:
    holds = "hold for one look, at the end" if readout.analysis == "fixed" else "hold however often you look"
    per = "pair" if readout.kind == "shadow" else "exposed unit"
    more = (
        "" if show_all else f" --all shows all {len({result.metric for result in readout.results})} metrics."
    )
    return f"The 95% intervals {holds}; goals share the 5%. Totals are per {per}.{more}"


def readout_json(readout: Readout) -> str:
    data = msgspec.to_builtins(readout)
    del data["metric_units"]
    for name in ("verdicts", "pairs"):
        data[name] = {item.pop("variant"): item for item in data[name]}
    return _json({"schema_version": SCHEMA_VERSION, **data})


def listing_json(readouts: Sequence[Readout]) -> str:
    return _json(
        [
            {
                "experiment": readout.experiment,
                "kind": readout.kind,
                "units": readout.units,
                "verdicts": {
                    v.variant: {"verdict": v.verdict, "reasons": v.reasons} for v in readout.verdicts
                },
            }
            for readout in readouts
        ]
    )


def _json(data: Any) -> str:
    return json.dumps(data, indent=2, allow_nan=False)


def markdown(blocks: Sequence[Block]) -> str:
    def text(words: str) -> str:
        return escape(printable(words))

    def prose(words: str) -> str:
        """Our own sentences set the names of settings in backticks; nothing else may open a code span."""
        parts = re.split(r"(`[a-zA-Z_: ]+`)", words)
        return "".join(part if index % 2 else text(part) for index, part in enumerate(parts))

    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"{'#' * block.level} {text(block.text)}")
        elif isinstance(block, Bullets):
            parts.append(bullets(map(prose, block.items)))
        elif isinstance(block, Grid):
            rows = [[*map(printable, row)] for row in block.rows]
            parts.append(table([*map(printable, block.columns)], rows, block.numbers, right="--:"))
        else:
            parts.append(prose(block.text))
    return "\n\n".join(parts)


def print_blocks(blocks: Sequence[Block]) -> None:
    for number, block in enumerate(blocks):
        if number and not (isinstance(blocks[number - 1], Heading) and not isinstance(block, Heading)):
            out.print()
        if isinstance(block, Heading):
            say(_one_line(block.text), f"bold {_COLOURS.get(block.verdict or '', '')}")
        elif isinstance(block, Bullets):
            for item in block.items:
                text = Text(_one_line(item))
                lines = text.wrap(out, out.width - 2) if out.is_terminal else [text]
                out.print("- " + "\n  ".join(line.plain.rstrip() for line in lines), soft_wrap=True)
        elif isinstance(block, Grid):
            _print_grid(block)
        else:
            out.print(Text(_one_line(block.text), style="dim"))


def _print_grid(grid: Grid) -> None:
    """Notes become footnotes. A wide table overflows the terminal, since squeezing would cut numbers."""
    width = len(grid.columns) - (grid.columns[-1] == "Note")
    notes = {
        note: n + 1 for n, note in enumerate(dict.fromkeys(c for row in grid.rows for c in row[width:] if c))
    }
    columns = [_one_line(name) for name in grid.columns[:width]]
    rows = [[_one_line(cell) for cell in row[:width]] for row in grid.rows]
    for cells, row in zip(rows, grid.rows, strict=True):
        cells[-1] += "".join(f" ({notes[note]})" for note in row[width:] if note)
    needed = sum(max(map(cell_len, cells)) + 2 for cells in zip(columns, *rows, strict=True)) - 2
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False, width=needed)
    for n, name in enumerate(columns):
        shown.add_column(Text(name), justify="right" if n in grid.numbers else "left", no_wrap=True)
    for cells in rows:
        styles = [
            _COLOURS.get(cell, "") if name in ("Status", "Verdict") else ""
            for name, cell in zip(columns, cells, strict=True)
        ]
        shown.add_row(*map(Text, cells, styles))
    out.print(shown, crop=False)
    for note, number in notes.items():
        out.print(Text(f"({number}) {_one_line(note)}", style="dim"))


def _one_line(text: str) -> str:
    return re.sub(r"[\n\t]", " ", printable(text))
