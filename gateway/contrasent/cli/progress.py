"""A job's progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator

import rich.progress

from contrasent.cli.console import console, say
from contrasent.schemas.jobs import Progress
from contrasent.schemas.results import CORPUS_KINDS
from contrasent.schemas.specs import JobSpec

Update = tuple[Progress, str | None]  # and what the job is waiting for

_SECONDS_BETWEEN_LINES = 10


def show_progress(updates: Iterable[Update], noun: str = "sentences") -> None:
    (_show_bar if sys.stderr.isatty() else _show_lines)(updates, noun)


def runs_noun(spec: JobSpec) -> str:
    if spec.kind in CORPUS_KINDS:
        return "corpus"
    return "runs" if spec.runs_per_sentence() > 1 else "sentences"


def _show_bar(updates: Iterable[Update], noun: str) -> None:
    with rich.progress.Progress(
        rich.progress.SpinnerColumn(),
        rich.progress.BarColumn(bar_width=16),
        rich.progress.TextColumn("{task.description}", markup=False),
        console=console(stderr=True),
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task("", total=1)
        for progress in _announcing_waits(updates, bar.console.print):
            bar.update(task, completed=progress.fraction, description=describe(progress, noun))


def _show_lines(updates: Iterable[Update], noun: str) -> None:
    last_line, due = "", 0.0
    for progress in _announcing_waits(updates, say):
        line = describe(progress, noun)
        if line != last_line and (time.monotonic() >= due or progress.fraction >= 1):
            say(line)
            last_line, due = line, time.monotonic() + _SECONDS_BETWEEN_LINES


def _announcing_waits(updates: Iterable[Update], show: Callable[[str], None]) -> Iterator[Progress]:
    last_waiting = None
    for progress, waiting in updates:
        if waiting and waiting != last_waiting:
            show(f"Waiting: {waiting}")
        last_waiting = waiting
        yield progress


def describe(progress: Progress, noun: str = "sentences") -> str:
    parts = [f"{progress.succeeded}/{progress.runs} {noun}"]
    if progress.failed:
        parts.append(f"{progress.failed} failed")
    if progress.evaluations:
        parts.append(f"{progress.evaluations} evaluations")
    if progress.seconds_left:
        parts.append(f"about {_duration(progress.seconds_left)} left")
    return f"{int(100 * progress.fraction):3d}%  {', '.join(parts)}"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
