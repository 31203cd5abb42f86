"""The calls that design an experiment: `select` and `power`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from contrasent.api.inputs import VocabularyInput, files_in, normalised, only, read_texts, texts_of
from contrasent.api.lab import Lab
from contrasent.api.saving import Saving
from contrasent.api.signatures import documented, options_in
from contrasent.core.columns import CONTROL
from contrasent.core.errors import InputError, refuse_unused
from contrasent.core.files import file_hash
from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.io.lists import read_corpus, read_sentences
from contrasent.io.text import CONTROLS, File, read_bytes
from contrasent.options import NO_MODEL, VocabularyChoice
from contrasent.schema import taken, validated
from contrasent.study import documents, lists, readings
from contrasent.study.documents import Item, Source, StimulusSet, read_manifest
from contrasent.study.hosting import fetched
from contrasent.study.offers import Sifting
from contrasent.study.plotting import Drawing
from contrasent.study.pooling import PoolBuilder, Recipe
from contrasent.study.reports import Kind, Power, Recovery, Simulation
from contrasent.tasks.task import Results

_FEWEST_NATURAL = 200  # for `power` to draw from, if the pool has as many. Models may read each.


class _Selecting(Drawing, Recipe):
    pass


_SELECT = options_in(documents.SelectionSettings, Recipe, Drawing)


@documented(_SELECT | {"items": replace(_SELECT["items"], is_required=False)})
def select(
    results: Any, *, natural: Any = None, lab: Lab | None = None, **options: Any
) -> StimulusSet:
    """Choose a balanced, matched set of the most controversial items, with natural controls.

    It takes jobs' results. One may be an earlier set, whose settings and vetoes go on, and whose
    other items stay. Controls come from the seeds, and from any `natural` sentences. The
    figure shows its balance.
    """
    lab = readings.lab_for(lab, results)
    given = taken(_Selecting, options)
    natural = None if natural is None else normalised(natural)
    given.check_outputs(natural)  # a set may be updated in place
    given.require_own_output("pool", "select")
    if given.veto_file:
        given = given.model_copy(
            update={"veto": given.veto + texts_of(read_sentences(given.veto_file))}
        )
    choice = Choice(files_in(fetched(results, lab)), given, options, lab)
    if natural is None:
        given.refuse_layout("without `natural`")
    else:
        name = first.name if isinstance(first := next(iter(natural), None), Path) else "natural"
        corpus = read_texts(natural, given, read=partial(read_corpus, limit=CONTROLS))
        choice.builder.add_naturals(corpus, name)
    made = choice.make()
    lab.deliver(made, given.output, made.warnings)
    if given.save:
        from contrasent.study import balance, figures

        figures.Plot(partial(balance.draw_balance, made)).save(*given.save)
    return made


class Choice:
    """All of `select` that touches no disk. It refuses at once what it can, and `make` is slow."""

    def __init__(
        self, files: list[File], given: Sifting, options: Mapping[str, Any], lab: Lab
    ) -> None:
        self._given, self._lab = given, lab
        self._earlier, self._jobs, sources = earlier, jobs, _ = _read_sources(files)
        if "items" not in options and earlier is None:
            raise InputError("say how many items to choose, as in `items=200`")
        inherited = dict(earlier.settings) if earlier else {}
        self._settings = validated(documents.SelectionSettings, inherited | dict(options))
        given.refuse_idle(jobs)
        judge = given.judge or _judge_of(earlier, jobs) or lab.judge or DEFAULT_JUDGE
        if judge == NO_MODEL:
            refuse_unused("without a judge", fluency_tolerance="fluency_tolerance" in options)
        self.builder = PoolBuilder(None if judge == NO_MODEL else judge)
        if earlier is not None:
            self.builder.add_pool(earlier.pool)
        for found, source in zip(jobs, sources, strict=True):
            self.builder.add_results(found, source, given)

    def make(self) -> StimulusSet:
        from contrasent.study import criteria, selection

        earlier, given = self._earlier, self._given
        builder, settings = self.builder, self._settings
        # A misspelt name is refused before any model is loaded.
        wishes = criteria.wishes_of(settings.match, builder.labels.names, bool(builder.judge))
        pool = builder.pool(settings.seed, self._lab, [w.column for w in wishes if w.column])
        vetoed = selection.vetoed_ids(pool, given.veto, self._jobs)
        vetoed.update(earlier.vetoed if earlier else ())
        kept = [] if given.afresh or earlier is None else [*earlier.items, *earlier.controls]
        rows = defaultdict(list)
        for item in (item for item in kept if item.match):
            rows[item.match].append(item.id)
        try:
            made = selection.select(pool, settings, vetoed, {i.id for i in kept}, [*rows.values()])
        except InputError as error:
            raise InputError("; and ".join([str(error), *builder.left_out])) from None
        if earlier is None and given.against is None:
            remedy = 'or give `against="seed"` if you mean to test one model only'
            for bias in selection.biases(made.items, pool):
                raise InputError(f"{bias}, {remedy}")
        return made.model_copy(update={"warnings": [*self.builder.warnings, *made.warnings]})


def _read_sources(files: list[File]) -> tuple[StimulusSet | None, list[Results], list[Source]]:
    earlier, jobs, sources = None, [], []
    for file in files:
        found = documents.parse_results_or_set(content := read_bytes(file), file)
        if isinstance(found, Results):
            about = {"spec": found.spec, "provenance": found.provenance}
            sources.append(Source(file=file.name, hash=file_hash(content), **about))
            jobs.append(found)
        elif earlier is None:
            earlier = found
        else:
            raise InputError(f"{file} is a second stimulus set; go on from one at a time")
    return earlier, jobs, sources


def _judge_of(earlier: StimulusSet | None, jobs: list[Results]) -> str | None:
    if earlier is not None:
        return earlier.pool.judge or NO_MODEL
    judges = (found.spec.get("judge") for found in jobs)
    return next((judge for judge in judges if judge not in (None, NO_MODEL)), None)


class _Simulating(Drawing, Saving, VocabularyInput):
    pass


@documented(options_in(Simulation, _Simulating))
def power(set: Any, *, lab: Lab | None = None, **options: Any) -> Power:
    """Simulate experiments of several sizes, and show how often they find a winner.

    It takes what `select` made, or a manifest.
    """
    from contrasent.study import simulation, standin

    lab = readings.lab_for(lab, set)
    given = taken(_Simulating, options)
    given.check_outputs(files := files_in(fetched(set, lab)))
    settings, manifest = validated(Simulation, options), read_manifest(only(files))
    chosen, pool = manifest.set, manifest.set.pool
    if pool.task == "reading":
        cause = f"{files[0]} has no choices or cloze trials"
        raise InputError(f"{cause}; select from pairs or jsd jobs")
    if pool.task == "cloze":
        refuse_unused("on cloze trials", **{f: f in options for f in ("choice_noise", "misfit")})
    else:
        given.refuse_vocabulary("on choices")
    stand_in = simulation.stand_in_of(pool)
    settings = simulation.with_lapse(settings, pool.task == "cloze" and stand_in is None)
    usual = standin.widened(readings.vocabulary_of(pool.sources), pool.models)
    words = VocabularyChoice(**own).shared_vocabulary if (own := given.chosen()) else usual
    counts = sorted({*(settings.items or (max(1, len(chosen.items) // n) for n in (1, 2, 4, 8)))})
    natural = [item for item in pool.candidates if item.group == CONTROL]
    natural = lists.shuffled(natural, settings.seed)[: max(_FEWEST_NATURAL, 2 * max(counts))]
    sets: dict[Kind, list[Item]] = {"chosen": chosen.items, "natural": natural}
    found: list[Recovery] = []
    warnings = []
    for name, items in sets.items():
        if not items:
            warnings.append("the set has no natural sentences to compare; give `select` some")
            continue
        if len(items) < max(counts):
            warnings.append(f"beyond its {len(items)} {name} items, a simulation repeats some")
        read = simulation.stimuli_of(items, pool, settings, words, lab)
        found += simulation.recoveries(read, name, pool.models, counts, manifest.design.parts)
    made = Power(
        models=pool.models,
        stand_in=stand_in,
        recoveries=found,
        settings=settings,
        warnings=warnings,
    )
    lab.deliver(made, given.output, warnings)
    given.draw(made)
    return made
