"""The command `select`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from contrasent.cli.backends import Where
from contrasent.cli.console import warn
from contrasent.cli.flags import Flags, Given, refuse_unused
from contrasent.cli.inputs import told
from contrasent.cli.layout_flags import ListLayout, refuse_layout
from contrasent.cli.options import split_list
from contrasent.cli.readings import read_surprisals
from contrasent.cli.report import Reporting
from contrasent.cli.setting_flags import fields_of
from contrasent.cli.study_tables import set_table
from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SENTENCE_WORDS
from contrasent.core.materials import file_hash
from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.core.sentence import Sentence
from contrasent.io.layout import Layout
from contrasent.io.limits import CONTROLS
from contrasent.io.lists import read_corpus, read_sentences
from contrasent.io.text import read_bytes
from contrasent.schemas.corpus import sift
from contrasent.schemas.results import PairResult, Results, ScoreResult
from contrasent.schemas.settings import NO_MODEL
from contrasent.study.documents import (
    MIN_PREFIX,
    SelectionSettings,
    Source,
    StimulusSet,
    parse_results_or_set,
)

_SETTINGS = [field for field in SelectionSettings.model_fields if field != "items"]


@dataclass(frozen=True, kw_only=True)
class _Sources:
    against: Annotated[
        Literal["synthetic", "seed"] | None,
        typer.Option(
            help="What a sentence from `pairs` is shown beside. By default the other new one of "
            "its triplet, if the job ran both ways round."
        ),
    ] = None
    min_prefix: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help=f"Cut a cloze trial after this word or later. [default: {MIN_PREFIX}]",
        ),
    ] = None
    rank_by_cut: Annotated[
        bool,
        typer.Option(
            "--rank-by-cut", help="Rank sentences by their score at the cut, not their mean."
        ),
    ] = False
    natural: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Natural sentences for controls, besides the seeds."),
    ] = None
    layout: ListLayout
    judge: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The model whose loss is fluency, or none. By default the jobs', or the default.",
        ),
    ] = None

    def refuse_unused(self, jobs: list[Results]) -> None:
        """An earlier set's items are made already."""
        if not any(found.of_kind(PairResult) for found in jobs):
            refuse_unused("without results of `pairs`", against=self.against)
        if not any(result.positions for found in jobs for result in found.of_kind(ScoreResult)):
            cuts = {"min_prefix": self.min_prefix, "rank_by_cut": self.rank_by_cut}
            refuse_unused("without results that have positions", **cuts)
        if self.natural is None:
            refuse_layout("without --natural", self.layout)


def _vetoes(
    veto: Annotated[
        list[str] | None, typer.Option(metavar="ID,ID", help="Never choose these items.")
    ] = None,
    veto_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More vetoes: an id or a sentence a line.")
    ] = None,
) -> list[str]:
    named = split_list(veto, "--veto") if veto else []
    return named + (told(read_sentences(veto_file)).texts if veto_file else [])


def select(
    *,
    files: Annotated[
        list[Path],
        typer.Argument(
            help="Jobs' results. One may be an earlier set, whose settings and vetoes go on, and "
            "whose other items stay."
        ),
    ],
    items: Annotated[
        int | None, typer.Option(metavar="N", help="How many controversial items to choose.")
    ] = None,
    settings: Annotated[Given, Flags(fields_of(SelectionSettings, _SETTINGS))],
    vetoes: Annotated[list[str], Flags(_vetoes)],
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Do not keep the earlier set's items.")
    ] = False,
    sources: Annotated[_Sources, Flags(_Sources)],
    backend: Where,
    report: Reporting,
) -> None:
    """Choose a balanced, matched set of the most controversial items, with natural controls."""
    from contrasent.study import selection
    from contrasent.study.documents import Recipe
    from contrasent.study.pooling import PoolBuilder

    earlier, jobs = _read(files)
    if items is None and earlier is None:
        raise InputError("say how many items to choose, as in --items 200")
    given = settings | ({} if items is None else {"items": items})
    chosen = SelectionSettings(**(dict(earlier.settings) if earlier else {}) | given)

    judge = sources.judge or _usual_judge(earlier, jobs)
    sources.refuse_unused([found for found, _ in jobs])
    if judge == NO_MODEL:
        refuse_unused("without a judge", fluency_tolerance="fluency_tolerance" in settings)
    recipe = Recipe(sources.against, sources.min_prefix or MIN_PREFIX, sources.rank_by_cut)
    builder = PoolBuilder(None if judge == NO_MODEL else judge)
    if earlier is not None:
        builder.add_pool(earlier.pool, "the earlier set")
    for found, source in jobs:
        builder.add_results(found, source, recipe)
    if sources.natural is not None:
        builder.add_naturals(*_naturals(sources.natural, sources.layout))
    pool = builder.pool(chosen.seed, partial(read_surprisals, backend, judge))

    vetoed = selection.ids_of(pool, vetoes) | set(earlier.vetoed if earlier else ())
    vetoed |= selection.ids_vetoed_in(pool, [found for found, _ in jobs])
    kept = [] if afresh or earlier is None else [*earlier.items, *earlier.controls]
    made = selection.select(pool, chosen, vetoed, {item.id for item in kept})
    if earlier is None and sources.against is None:
        for bias in selection.biases(made.items, pool):
            raise InputError(f"{bias}, or give --against seed if you mean to test one model only")
    made = made.model_copy(update={"warnings": [*builder.warnings, *made.warnings]})
    report.deliver(made, set_table(made), made.warnings)


def _read(paths: list[Path]) -> tuple[StimulusSet | None, list[tuple[Results, Source]]]:
    earlier, jobs = None, []
    for path in paths:
        content = read_bytes(path)
        found = parse_results_or_set(content, path)
        if isinstance(found, Results):
            about = {"spec": found.spec, "provenance": found.provenance}
            jobs.append((found, Source(file=path.name, hash=file_hash(content), **about)))
        elif earlier is None:
            earlier = found
        else:
            raise InputError(f"{path} is a second stimulus set; go on from one at a time")
    return earlier, jobs


def _usual_judge(earlier: StimulusSet | None, jobs: list[tuple[Results, Source]]) -> str:
    if earlier is not None:
        return earlier.pool.judge or NO_MODEL
    judges = (found.spec.get("judge") for found, _ in jobs)
    return next((judge for judge in judges if judge not in (None, NO_MODEL)), DEFAULT_JUDGE)


def _naturals(path: Path, layout: Layout) -> tuple[dict[str, dict[str, float]], Source]:
    corpus = told(read_corpus(path, layout, CONTROLS))
    places, summary = sift(corpus.texts, 1, MAX_SENTENCE_WORDS)
    if summary.unusable:
        first = summary.first_unusable[0]
        warn(
            f"{summary.unusable} left out as unusable, the first being "
            f"{corpus.origins[first.index]}: {first.reason}"
        )
    texts = [Sentence.parse(corpus.texts[place]).text for place in places]
    source = Source(file=path.name, hash=file_hash("\n".join(texts).encode()))
    return {text: {} for text in texts}, source
