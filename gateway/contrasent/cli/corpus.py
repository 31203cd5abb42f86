"""What the commands that take a corpus share: their flags, and accounting for all of it."""

import typer

from contrasent.cli.console import say, warn
from contrasent.cli.report import INTERRUPTED, JobReport
from contrasent.cli.setting_flags import fields_of
from contrasent.core.errors import ContrasentError
from contrasent.schemas.results import NaturalPair, Results, RunResult
from contrasent.schemas.spec import CorpusSpec

corpus_flags = fields_of(CorpusSpec, ["top", "min_words", "max_words"])


def deliver_ranking(found: Results, origins: list[str], report: JobReport) -> None:
    def origin(result: RunResult) -> str:
        places = result.indices if isinstance(result, NaturalPair) else [result.index]
        return " and ".join(origins[place] for place in places)

    report.hand_over(found, (f"{origin(r)}: {text}" for r in found.results for text in r.warnings))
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
