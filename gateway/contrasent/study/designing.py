"""The calls that design an experiment: `select`, `power` and `export`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from contrasent.api.inputs import ListLayout, VocabularyInput, files_in, plain, texts_of
from contrasent.api.lab import Lab
from contrasent.api.saving import Saving
from contrasent.api.signatures import documented, options_in
from contrasent.core.columns import CATCH, CONTROL
from contrasent.core.errors import InputError, UnavailableError
from contrasent.core.files import file_hash
from contrasent.core.limits import MAX_SENTENCE_WORDS
from contrasent.core.notes import refuse_unused, say, warn
from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.core.sentence import Sentence
from contrasent.io.lists import read_corpus, read_sentences
from contrasent.io.output import check_folder, write_folder
from contrasent.io.text import CONTROLS, File, read_bytes
from contrasent.options import NO_MODEL
from contrasent.schema import Input, taken, validated
from contrasent.study import readings
from contrasent.study.documents import (
    MIN_PREFIX,
    Design,
    Item,
    Manifest,
    Pool,
    Recipe,
    SelectionSettings,
    Source,
    StimulusSet,
    parse_results_or_set,
    read_set,
    set_of,
)
from contrasent.study.figures import Drawing, Plot, draw_power
from contrasent.study.reports import Power, Recovery, Simulation
from contrasent.tasks.corpus import sift
from contrasent.tasks.pairs import PairResult
from contrasent.tasks.score import ScoreResult
from contrasent.tasks.task import Results

if TYPE_CHECKING:
    from contrasent.study.simulation import Stimuli

_FEWEST_NATURAL = 200  # for `power` to draw from, if the pool has as many. Models may read each.


class _Selecting(Saving, ListLayout):
    veto: list[str] = Field([])
    """Never choose these items, by id."""
    veto_file: Path | None = None
    """More vetoes: an id or a sentence a line."""
    afresh: bool = False
    """Do not keep the earlier set's items."""
    against: Literal["synthetic", "seed"] | None = None
    """What a sentence from `pairs` is shown beside. By default the other new one of its triplet,
    if the job ran both ways round."""
    min_prefix: int = Field(MIN_PREFIX, ge=1)
    """Cut a cloze trial after this word or later."""
    rank_by_cut: bool = False
    """Rank sentences by their score at the cut, not their mean."""
    natural: Path | None = None
    """Natural sentences for controls, besides the seeds."""
    judge: str | None = None
    """The model whose loss is fluency, or none. By default the jobs', or the lab's."""

    def recipe_for(self, jobs: Sequence[Results]) -> Recipe:
        """It refuses what would have no effect. An earlier set's items are made already."""
        if not any(found.of_kind(PairResult) for found in jobs):
            refuse_unused("without results of `pairs`", against=self.against)
        if not any(result.positions for found in jobs for result in found.of_kind(ScoreResult)):
            cuts = {"min_prefix": "min_prefix" in self.model_fields_set}
            refuse_unused(
                "without results that have positions", **cuts, rank_by_cut=self.rank_by_cut
            )
        if self.natural is None:
            self.refuse_layout("without `natural`")
        return Recipe(self.against, self.min_prefix, self.rank_by_cut)


_SELECT = options_in(SelectionSettings, _Selecting)


@documented(_SELECT | {"items": replace(_SELECT["items"], is_required=False)})
def select(results: Any, *, lab: Lab | None = None, **options: Any) -> StimulusSet:
    """Choose a balanced, matched set of the most controversial items, with natural controls.

    It takes jobs' results. One may be an earlier set, whose settings and vetoes go on, and whose
    other items stay.
    """
    from contrasent.study import selection
    from contrasent.study.pooling import PoolBuilder

    given, lab = taken(_Selecting, options := plain(options)), readings.lab_for(lab, results)
    given.check_outputs()  # a set may be updated in place
    given.require_own_output("pool", "select")
    earlier, jobs = _read_sources(files_in(results))
    if "items" not in options and earlier is None:
        raise InputError("say how many items to choose, as in `items=200`")
    settings = validated(SelectionSettings, dict(earlier.settings if earlier else {}) | options)
    recipe = given.recipe_for([found for found, _ in jobs])
    judge = given.judge or _judge_of(earlier, jobs) or lab.judge or DEFAULT_JUDGE
    if judge == NO_MODEL:
        refuse_unused("without a judge", fluency_tolerance="fluency_tolerance" in options)
    vetoes = given.veto + (texts_of(read_sentences(given.veto_file)) if given.veto_file else [])

    builder = PoolBuilder(None if judge == NO_MODEL else judge)
    if earlier is not None:
        builder.add_pool(earlier.pool, "the earlier set")
    for found, source in jobs:
        builder.add_results(found, source, recipe)
    if given.natural is not None:
        builder.add_naturals(*_naturals(given.natural, given))
    pool = builder.pool(settings.seed, partial(readings.read_surprisals, lab, judge))
    vetoed = selection.ids_of(pool, vetoes) | {*(earlier.vetoed if earlier else ())}
    vetoed |= selection.ids_vetoed_in(pool, [found for found, _ in jobs])
    kept = [] if given.afresh or earlier is None else [*earlier.items, *earlier.controls]
    made = selection.select(pool, settings, vetoed, {item.id for item in kept})
    if earlier is None and given.against is None:
        for bias in selection.biases(made.items, pool):
            raise InputError(f'{bias}, or give `against="seed"` if you mean to test one model only')
    made = made.model_copy(update={"warnings": [*builder.warnings, *made.warnings]})
    return lab.deliver(made, given.output, made.warnings)


def _read_sources(files: list[File]) -> tuple[StimulusSet | None, list[tuple[Results, Source]]]:
    earlier, jobs = None, []
    for file in files:
        found = parse_results_or_set(content := read_bytes(file), file)
        if isinstance(found, Results):
            about = {"spec": found.spec, "provenance": found.provenance}
            jobs.append((found, Source(file=file.name, hash=file_hash(content), **about)))
        elif earlier is None:
            earlier = found
        else:
            raise InputError(f"{file} is a second stimulus set; go on from one at a time")
    return earlier, jobs


def _judge_of(earlier: StimulusSet | None, jobs: list[tuple[Results, Source]]) -> str | None:
    if earlier is not None:
        return earlier.pool.judge or NO_MODEL
    judges = (found.spec.get("judge") for found, _ in jobs)
    return next((judge for judge in judges if judge not in (None, NO_MODEL)), None)


def _naturals(path: Path, given: ListLayout) -> tuple[dict[str, dict[str, float]], Source]:
    corpus = read_corpus(path, given.layout, CONTROLS)
    places, summary = sift(texts_of(corpus), 1, MAX_SENTENCE_WORDS)
    if summary.unusable:
        first = summary.first_unusable[0]
        warn(
            f"{summary.unusable} left out as unusable, the first being "
            f"{corpus.origins[first.index]}: {first.reason}"
        )
    texts = [Sentence.parse(corpus.texts[place]).text for place in places]
    source = Source(file=path.name, hash=file_hash("\n".join(texts).encode()))
    return {text: {} for text in texts}, source


class _Simulating(Drawing, Saving, VocabularyInput):
    pass


@documented(options_in(Simulation, _Simulating))
def power(set: Any, *, lab: Lab | None = None, **options: Any) -> Power:
    """Simulate participants from each model, and show how often that model is recovered.

    It takes what `select` made, or a manifest.
    """
    from contrasent.study.lists import shuffled
    from contrasent.study.simulation import item_counts, recoveries

    given, lab = taken(_Simulating, options := plain(options)), readings.lab_for(lab, set)
    given.check_outputs(files := files_in(set))
    settings, document = validated(Simulation, options), read_set(files)
    chosen, parts = set_of(document), document.design.parts if isinstance(document, Manifest) else 1
    pool = chosen.pool
    if pool.task == "reading":
        raise InputError(
            f"{files[0]} has no choices or cloze trials; select from pairs or jsd jobs"
        )
    if pool.task == "cloze":
        refuse_unused("on cloze trials", **{f: f in options for f in ("choice_noise", "misfit")})
    else:
        given.refuse_vocabulary("on choices")
    counts = item_counts(settings, len(chosen.items))
    natural = [item for item in pool.candidates if item.group == CONTROL]
    sets: dict[Literal["chosen", "natural"], list[Item]] = {
        "chosen": chosen.items,
        "natural": shuffled(natural, settings.seed)[: max(_FEWEST_NATURAL, 2 * max(counts))],
    }
    found: list[Recovery] = []
    warnings = []
    for name, items in sets.items():
        if not items:
            warnings.append("the set has no natural sentences to compare; give `select` some")
            continue
        if len(items) < max(counts):
            warnings.append(f"beyond its {len(items)} {name} items, a simulation repeats some")
        read = _as_models_see(items, pool, settings, given, lab)
        found += recoveries(read, name, pool.models, counts, settings, parts)
    made = Power(models=pool.models, recoveries=found, settings=settings, warnings=warnings)
    lab.deliver(made, given.output, warnings)
    Plot(partial(draw_power, made)).save(*given.save)
    return made


def _as_models_see(
    items: Sequence[Item], pool: Pool, settings: Simulation, given: VocabularyInput, lab: Lab
) -> "Stimuli":
    from contrasent.study.simulation import Choices, Cloze

    if pool.task == "cloze":
        words, prefixes = readings.vocabulary_for(given, pool), [one.prefix or "" for one in items]
        rows = readings.read_next_words(lab, pool.models, prefixes, words)
        return Cloze(np.array(list(rows)), settings)
    pairs = [item.sentences for item in items]
    texts = sorted({text for pair in pairs for text in pair})
    found = readings.completed_log_probs(lab, pool.models, texts, pool).values()
    return Choices(np.array([[own[a] - own[b] for a, b in pairs] for own in found]), settings)


class _Exporting(Input):
    catch_file: Path | None = None
    """Your own sentences for catch trials. For cloze, each ends on an obvious word."""


@documented(options_in(Design, _Exporting))
def export(set: Any, to: str | PathLike[str], **options: Any) -> Manifest:
    """Write counterbalanced lists for jsPsych, PsychoPy and BIDS, with a manifest.

    It takes what `select` made, or a manifest, to make its files again.
    """
    from contrasent.study.formats import fetch_library, files_of
    from contrasent.study.lists import default_catch_sentences, lists_of

    check_folder(folder := Path(to))
    catch_file, read = taken(_Exporting, options).catch_file, read_set(files_in(set))
    earlier, chosen = read if isinstance(read, Manifest) else None, set_of(read)
    design = validated(Design, dict(earlier.design if earlier else {}) | options)
    catch = earlier.catch_sentences if earlier else default_catch_sentences()
    catch = catch if catch_file is None else texts_of(read_sentences(catch_file))
    lists = lists_of(chosen, design, catch)
    files = files_of(chosen.pool.task, lists, design)
    hashes = {name: file_hash(content) for name, content in files.items()}
    promised = earlier.files if earlier and not (options or catch_file) else {}
    if changed := [name for name, hash in promised.items() if hashes.get(name) != hash]:
        warn(f"the manifest has other hashes for {', '.join(changed)}")
    manifest = Manifest(design=design, catch_sentences=catch, files=hashes, set=chosen)
    manifest._origin.lab = readings.lab_for(None, set)
    files["manifest.json"] = manifest.content(".json")
    if chosen.pool.task == "reading":
        say("These sentences have no prefix to cut at, so there is no page and no catch trial.")
    else:
        try:
            files |= fetch_library()
        except UnavailableError as error:
            warn(f"the page will load jsPsych from the internet, since {error}")
    write_folder(folder, files)
    catches, longest = sum(row["group"] == CATCH for row in lists[0]), max(map(len, lists))
    say(f"{to} has {len(lists)} lists of up to {longest} trials, {catches} of them catch trials.")
    return manifest
