"""Results as tables for people."""

import numpy as np
from rich.console import Group, RenderableType
from rich.table import Column, Table

from contrasent.cli.aimed_tables import pursuit_table
from contrasent.cli.cells import UNCHANGED, marked, numbered, numbers, prose, table_of
from contrasent.cli.probability_tables import natural_pairs_table, pairs_table, surprisal_table
from contrasent.core.readout_check import TOO_CLOSE, ReadoutCheck
from contrasent.http.scoring import Distributions
from contrasent.schemas.corpus import CorpusSummary
from contrasent.schemas.results import Estimate, Results, ScoreResult, SynthesisResult
from contrasent.study.reports import Encoding

_TOP_WORDS = 10


def results_table(found: Results) -> RenderableType:
    if found.corpus is not None:
        return _mining_table(found, found.corpus)
    if not (found.results if found.summary is None else found.summary):
        return "No run has finished."
    tables = {
        "score": _score_table,
        "synthesize": _synthesis_table,
        "compare": _comparison_table,
        "surprisal": surprisal_table,
        "pairs": pairs_table,
    }
    return tables.get(found.spec["kind"], pursuit_table)(found)


def distributions_table(found: Distributions) -> Table:
    shown = min(_TOP_WORDS, len(found.words))
    table = table_of(
        prose("prefix"),
        prose(f"likeliest {shown} of {len(found.words)} words"),
        numbers("probability"),
        numbers("log"),
        numbers("share of the list"),
    )
    rows = zip(found.prefixes, found.absolute_log_probs, found.log_probs, strict=True)
    for prefix, row, shares in rows:
        for rank, word in enumerate(np.argsort(np.negative(row), kind="stable")[:shown]):
            chance, share = np.exp([row[word], shares[word]])
            cells = (found.words[word], _chance(chance), f"{row[word]:.3f}", _chance(share))
            table.add_row("" if rank else prefix, *cells)
    return table


def _chance(value: float) -> str:
    return f"{value:.4f}" if value >= 1e-4 else f"{value:.1e}"


def readout_table(found: ReadoutCheck) -> RenderableType:
    table = table_of(numbers("loss"), prose("predictor"))
    table.add_row(f"{found.frequency_loss:.2f}", "word frequency alone")
    table.add_row(f"{found.loss:.2f}", found.model.name)
    for candidate in found.tails:
        in_use = " (in use)" if candidate.loss == found.loss else ""
        table.add_row(f"{candidate.loss:.2f}", f"  with --tail {candidate.tail!r}{in_use}")
    verdict = (
        "The model does better than word frequency."
        if found.beats_frequency
        else "The model does worse than word frequency, so its readout would pass for controversy."
    )
    best = "" if found.best_tail is None else f"\nThe best tail is {found.best_tail!r}."
    if found.tails and 0 < found.loss - found.tails[0].loss < TOO_CLOSE:
        best += f" The one in use is within {TOO_CLOSE} of it, so keep that."
    basis = f"Mean nats at {found.positions} positions, among {found.words} words."
    return Group(table, f"\n{basis}\n{verdict}{best}")


def encoding_table(found: Encoding) -> RenderableType:
    table = table_of(numbers("held-out r"), prose("response"))
    for response in found.responses:
        table.add_row(f"{response.r:.3f}", response.name)
    return Group(
        table,
        f"\nLayer {found.layer} of {found.model.name}, with {found.pooling} pooling; "
        f"{found.sentences} sentences in {found.folds} folds.",
    )


def _score_table(found: Results) -> Table:
    header = "activation" if found.spec["kind"] == "excite" else "score"
    table = table_of(numbers("#"), numbers(header), prose("sentence"))
    for result in found.of_kind(ScoreResult):
        table.add_row(numbered(result.index, result.id), f"{result.score:.4f}", result.sentence)
    return table


def _mining_table(found: Results, corpus: CorpusSummary) -> RenderableType:
    counts = {
        "copies": corpus.copies,
        "outside the bounds on length": corpus.outside_bounds,
        "unusable": corpus.unusable,
    }
    ranked = corpus.sentences - sum(counts.values())
    basis = (
        f"The top {len(found.results)} of {ranked} sentences; {corpus.confirmed} scored exactly."
        if corpus.complete
        else f"Unfinished: the best of {corpus.confirmed} scored exactly, "
        f"with {corpus.screened} of {ranked} sentences screened."
    )
    table = _score_table(found)
    if found.spec["kind"] == "natural-pairs":
        table = natural_pairs_table(found)
        basis = f"{len(found.results)} pairs, from {corpus.screened} of {ranked} sentences."
    left_out = ", ".join(f"{count} {why}" for why, count in counts.items() if count)
    return Group(table, f"\n{basis}", *([f"Left out: {left_out}."] if left_out else []))


def _synthesis_table(found: Results) -> RenderableType:
    results = found.of_kind(SynthesisResult)
    judged = [numbers("fitness")] if any(r.initial_fitness is not None for r in results) else []
    losses = [numbers("loss")] if not judged and any(r.loss is not None for r in results) else []
    table = table_of(
        numbers("#"), Column(no_wrap=True), numbers("score"), *judged, *losses, prose("sentence")
    )

    def figures(score: float, fitness: float | None, loss: float | None) -> list[str]:
        values = [*(fitness for _ in judged), *(loss for _ in losses)]
        return [f"{score:.4f}", *("" if value is None else f"{value:.2f}" for value in values)]

    for result in results:
        before, after = result.seed_sentence, result.sentence
        table.add_row(
            numbered(result.index, result.id),
            "before",
            *figures(result.initial_score, result.initial_fitness, result.initial_loss),
            marked(before, after, "underline"),
        )
        table.add_row(
            "",
            UNCHANGED if result.unchanged else "after",
            *figures(result.score, result.fitness, result.loss),
            marked(after, before, "bold"),
        )
    rose = sum(result.score > result.initial_score for result in results)
    before_mean = np.mean([result.initial_score for result in results])
    after_mean = np.mean([result.score for result in results])
    evaluations = sum(result.evaluations for result in results)
    return Group(
        table,
        f"\n{rose} of {len(results)} rose, in {evaluations} evaluations; "
        f"mean {before_mean:.4f} to {after_mean:.4f}",
    )


def _comparison_table(found: Results) -> RenderableType:
    """In two parts, so that it fits a terminal."""
    gains = table_of(prose("setting"), *map(numbers, ("runs", "gain", "over the first", "loss")))
    costs = table_of(prose("setting"), *map(numbers, ("evaluations", "readings", "seconds")))
    for row in found.summary or ():
        both = (with_interval(gain, 3) for gain in (row.gain, row.gain_over_first))
        gains.add_row(row.setting, str(row.runs), *both, with_interval(row.loss, 1))
        counts = (with_interval(count, 0) for count in (row.evaluations, row.readings))
        costs.add_row(row.setting, *counts, with_interval(row.seconds, 1))
    judge = found.provenance and found.provenance.judge
    fluency = f"Loss is nats a word under {judge.name}." if judge else "No judge gave a loss."
    basis = "Means over runs, ± their 95% intervals over sentences."
    return Group(gains, "", costs, f"\n{basis}\n{fluency}")


def with_interval(estimate: Estimate | None, digits: int) -> str:
    if estimate is None:
        return ""
    margin = "" if estimate.high is None else f" ±{estimate.high - estimate.mean:.{digits}f}"
    return f"{estimate.mean:.{digits}f}{margin}"
