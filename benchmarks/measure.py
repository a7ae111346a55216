"""Runs a command, and measures it together with every process that it starts."""

import math
import resource
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """The highest sum of the processes' resident memory, sampled ten times a second."""
    output: str


def measure(command: list[str], max_bytes: float = math.inf, max_seconds: float = math.inf) -> Measurement:
    """Past either limit, the command and its processes are killed, and this raises an error."""
    cpu_before, start, peak = _children_cpu(), time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output, psutil.Popen(command, stdout=output) as process:
        while True:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
                )
            if peak > max_bytes or time.perf_counter() - start > max_seconds:
                _kill_tree(process)
                raise RuntimeError(
                    f"Stopped at {peak / 1e9:.1f} GB after {time.perf_counter() - start:.0f} s."
                )
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.1)
                break
        seconds = time.perf_counter() - start
        if status:
            raise subprocess.CalledProcessError(status, command)
        output.seek(0)
        return Measurement(seconds, _children_cpu() - cpu_before, peak, output.read())


def _kill_tree(process: psutil.Process) -> None:
    for member in [*process.children(recursive=True), process]:
        with suppress(psutil.NoSuchProcess):
            member.kill()


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
