"""Telling how a job goes, by a bar on a terminal or a line now and then, and how it went."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence

import rich.progress

from contrasent.core.errors import notes, say, warn
from contrasent.documents import plain_console
from contrasent.jobs.status import Progress
from contrasent.tasks.spec import Spec
from contrasent.tasks.task import Results, Runs, task_of

Update = tuple[Progress, str | None]  # and what the job is waiting for
_SECONDS_BETWEEN_LINES = 10


def show_progress(updates: Iterable[Update], noun: str = "sentences") -> None:
    has_bar = sys.stderr.isatty() and notes.isEnabledFor(logging.INFO)
    (_show_bar if has_bar else _show_lines)(_announcing_waits(updates), noun)


def runs_noun(spec: Spec) -> str:
    if task_of(spec.kind).findings:
        return "corpus"
    return "runs" if spec.runs_per_sentence > 1 else "sentences"


def describe(progress: Progress, noun: str = "sentences") -> str:
    parts = [f"{progress.succeeded}/{progress.runs} {noun}"]
    if progress.failed:
        parts.append(f"{progress.failed} failed")
    if progress.evaluations:
        parts.append(f"{progress.evaluations} evaluations")
    if progress.seconds_left:
        parts.append(f"about {_duration(progress.seconds_left)} left")
    return f"{int(100 * progress.fraction):3d}%  {', '.join(parts)}"


def warn_of_results(found: Results, origins: Sequence[str]) -> None:
    """Its warnings, and what failed or was left out. `origins` names the sentences of a corpus."""
    runs, doubts = Runs(found.spec), []

    def named(places: Sequence[int], setting: str | None) -> str:
        if runs.task.findings:
            return " and ".join(origins[place] for place in places)
        return f"sentence {places[0] + 1}" + (f", {setting}" if setting and runs.labels[1:] else "")

    for result in found.results:
        # A comparison's warnings are mostly the sentence's, and the same under every setting.
        setting = getattr(result, "setting", None) if found.summary is None else None
        doubts += [f"{named(result.places(), setting)}: {text}" for text in result.warnings]
    warn(*doubts)
    for failure in found.failures:
        where = "the ranking" if runs.task.findings else named([failure.index], failure.setting)
        warn(f"{where} failed: {failure.error}")
    if (corpus := found.corpus) is not None and corpus.unusable:
        rejects = [f"\n  {origins[one.index]}: {one.reason}" for one in corpus.first_unusable]
        which = f", the first {len(rejects)} being" if len(rejects) < corpus.unusable else ""
        warn(f"{corpus.unusable} left out as unusable{which}:{''.join(rejects)}")
    if found.status == "cancelled" and runs.task.findings:
        say("Stopped early. The scores are confirmed, but the corpus may hold higher ones.")
    elif found.status == "cancelled":
        say(f"Stopped early, with the best so far for {len(found.results)} of {len(runs)}.")
    elif corpus and corpus.complete and corpus.screened and not found.results:
        warn("no two sentences of one length are ranked oppositely; give a larger corpus")


def _show_bar(states: Iterable[Progress], noun: str) -> None:
    columns = rich.progress.SpinnerColumn(), rich.progress.BarColumn(16), "{task.description}"
    with rich.progress.Progress(*columns, console=plain_console(stderr=True)) as bar:
        task = bar.add_task("", total=1)
        for progress in states:
            bar.update(task, completed=progress.fraction, description=describe(progress, noun))


def _show_lines(states: Iterable[Progress], noun: str) -> None:
    last_line, due = "", 0.0
    for progress in states:
        line = describe(progress, noun)
        if line != last_line and (time.monotonic() >= due or progress.fraction >= 1):
            say(line)
            last_line, due = line, time.monotonic() + _SECONDS_BETWEEN_LINES


def _announcing_waits(updates: Iterable[Update]) -> Iterator[Progress]:
    last_waiting = None
    for progress, waiting in updates:
        if waiting and waiting != last_waiting:
            say(f"Waiting: {waiting}")
        last_waiting = waiting
        yield progress


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
