"""The results of `surprisal`, `pairs` and `natural-pairs`, as tables for people."""

from statistics import median

from rich.console import Group, RenderableType
from rich.table import Column, Table

from contrasent.cli.cells import UNCHANGED, marked, numbered, numbers, prose, table_of
from contrasent.schemas.results import NaturalPair, PairResult, Results, SurprisalResult


def surprisal_table(found: Results) -> RenderableType:
    table = table_of(numbers("#"), numbers("surprisal"), prose("word"))
    for result in found.of_kind(SurprisalResult):
        for place, word in enumerate([*result.words, *filter(None, [result.closing])]):
            table.add_row(
                "" if place else numbered(result.index, result.id),
                f"{word.surprisal:.3f}",
                word.word,
            )
        table.add_row("", f"{-result.log_prob:.3f}", "(in all)", style="bold")
    return Group(table, f"\nIn nats, by the readout {found.spec['readout']}.")


def pairs_table(found: Results) -> RenderableType:
    """One for each two models."""
    results, parts = found.of_kind(PairResult), []
    for accept, reject in dict.fromkeys((result.accept, result.reject) for result in results):
        own = [result for result in results if (result.accept, result.reject) == (accept, reject)]
        table = table_of(
            numbers("#"),
            Column(no_wrap=True),
            numbers("accept"),
            numbers("reject"),
            prose("sentence"),
        )
        for result in own:
            both = [result.log_probs.get(model) for model in (accept, reject)]
            before, after = result.seed_sentence, result.sentence
            seeds = (f"{one.seed:.1f}" if one else "" for one in both)
            table.add_row(
                numbered(result.index, result.id),
                "seed",
                *seeds,
                marked(before, after, "underline"),
            )
            news = (f"{one.synthetic:.1f}" if one else "" for one in both)
            label = UNCHANGED if result.unchanged else "new"
            table.add_row("", label, *news, marked(after, before, "bold"))
        drop = median(result.score for result in own)
        title = f"{accept} accepts and {reject} rejects, with a median drop of {drop:.1f} nats:"
        parts.append(Group(title, table, ""))
    return Group(*parts, "The figures are log-probabilities.")


def natural_pairs_table(found: Results) -> Table:
    table = table_of(numbers("margin"), numbers("#"), prose("preferred by"), prose("sentence"))
    for pair in found.of_kind(NaturalPair):
        margins = (f"{pair.score:.1f}", "")
        places = map(numbered, pair.indices, pair.ids or (None, None))
        for cells in zip(margins, places, pair.models, pair.sentences, strict=True):
            table.add_row(*cells)
    return table
