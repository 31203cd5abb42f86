"""Telling how a job went: its table, its warnings, what failed or was left out, and the status."""

import codecs
from collections.abc import Iterable

import typer

from contrasent.cli.console import say, warn
from contrasent.cli.report import JobReport
from contrasent.cli.signals import INTERRUPTED
from contrasent.cli.tables import results_table
from contrasent.core.errors import ContrasentError
from contrasent.schemas.exports import export
from contrasent.schemas.merging import count_runs, count_settings
from contrasent.schemas.results import (
    DreamResult,
    Failure,
    NaturalPair,
    PairResult,
    Results,
    RunResult,
)


def tell_runs(found: Results, report: JobReport) -> None:
    warnings = (f"{_named(found, r)}: {text}" for r in found.results for text in r.warnings)
    _hand_over(found, warnings, report)
    for failure in found.failures:
        say(f"failed: {_named(found, failure)}: {failure.error}")
    total = count_runs(found.spec)
    if found.status == "cancelled":
        say(f"Stopped early, with the best so far for {len(found.results)} of {total}.")
        raise typer.Exit(INTERRUPTED)
    if found.failures:
        noun = "runs" if count_settings(found.spec) > 1 else "sentences"
        raise ContrasentError(f"{len(found.failures)} of {total} {noun} failed")


def tell_ranking(found: Results, origins: list[str], report: JobReport) -> None:
    def origin(result: RunResult) -> str:
        places = result.indices if isinstance(result, NaturalPair) else [result.index]
        return " and ".join(origins[place] for place in places)

    warnings = (f"{origin(r)}: {text}" for r in found.results for text in r.warnings)
    _hand_over(found, warnings, report)
    if (corpus := found.corpus) is not None and corpus.unusable:
        named = corpus.first_unusable
        which = f", the first {len(named)} being" if len(named) < corpus.unusable else ""
        warn(f"{corpus.unusable} left out as unusable{which}:")
        for reject in named:
            say(f"  {origins[reject.index]}: {reject.reason}")
    if found.status == "cancelled":
        say("Stopped early. The scores are exact, but the corpus may hold higher ones.")
        raise typer.Exit(INTERRUPTED)
    if found.failures:
        raise ContrasentError(f"the ranking stopped early: {found.failures[0].error}")
    if corpus is None or not corpus.screened:
        raise ContrasentError("every sentence was left out, for the reasons above")
    if not found.results:
        warn("no two sentences of one length are ranked oppositely; give a larger corpus")


def _hand_over(found: Results, warnings: Iterable[str], report: JobReport) -> None:
    rows = {
        ".csv": lambda: codecs.BOM_UTF8 + export(found, "csv"),  # or Excel garbles accents
        ".jsonl": lambda: export(found, "jsonl"),
    }
    if found.status != "succeeded":
        report.keep_earlier_output(found)
    report.deliver(found, results_table(found), warnings, rows)
    report.checkpointing.finish(found.status == "succeeded")


def _named(found: Results, run: RunResult | Failure) -> str:
    """A comparison's warnings are mostly the sentence's, and the same under every setting."""
    several = count_settings(found.spec) > 1
    assert not isinstance(run, NaturalPair)
    own = isinstance(run, Failure | DreamResult | PairResult)
    setting = f", {getattr(run, 'setting', '')}" if several and own else ""
    return f"sentence {run.index + 1}{setting}"
