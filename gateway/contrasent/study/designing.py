"""The calls that design an experiment: `select`, `power` and `export`."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from contrasent.api.inputs import VocabularyInput, files_in, normalised, only, path_of, texts_of
from contrasent.api.lab import Lab
from contrasent.api.saving import Saving
from contrasent.api.signatures import documented, options_in
from contrasent.core.columns import CATCH, CONTROL
from contrasent.core.errors import InputError, UnavailableError, refuse_unused, say, warn
from contrasent.core.files import file_hash
from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.io.lists import read_sentences
from contrasent.io.output import check_folder, write_folder
from contrasent.io.text import File, read_bytes
from contrasent.options import NO_MODEL, VocabularyChoice
from contrasent.schema import Input, taken, validated
from contrasent.study import documents, lists, readings
from contrasent.study.documents import Design, Item, Manifest, Source, StimulusSet, read_manifest
from contrasent.study.plotting import Drawing
from contrasent.study.pooling import PoolBuilder, Recipe
from contrasent.study.reports import Kind, Power, Recovery, Simulation
from contrasent.tasks.task import Results

_FEWEST_NATURAL = 200  # for `power` to draw from, if the pool has as many. Models may read each.
_SELECT = options_in(documents.SelectionSettings, Recipe)


@documented(_SELECT | {"items": replace(_SELECT["items"], is_required=False)})
def select(
    results: Any, *, natural: Any = None, lab: Lab | None = None, **options: Any
) -> StimulusSet:
    """Choose a balanced, matched set of the most controversial items, with natural controls.

    It takes jobs' results. One may be an earlier set, whose settings and vetoes go on, and whose
    other items stay. Controls come from the seeds, and from any `natural` sentences.
    """
    from contrasent.study import selection

    lab = readings.lab_for(lab, results)
    given = taken(Recipe, options)
    natural = None if natural is None else normalised(natural)
    given.check_outputs(natural)  # a set may be updated in place
    given.require_own_output("pool", "select")
    earlier, jobs, sources = _read_sources(files_in(results))
    if "items" not in options and earlier is None:
        raise InputError("say how many items to choose, as in `items=200`")
    inherited = dict(earlier.settings) if earlier else {}
    settings = validated(documents.SelectionSettings, inherited | options)
    given.refuse_idle(jobs)
    judge = given.judge or _judge_of(earlier, jobs) or lab.judge or DEFAULT_JUDGE
    if judge == NO_MODEL:
        refuse_unused("without a judge", fluency_tolerance="fluency_tolerance" in options)
    vetoes = given.veto + (texts_of(read_sentences(given.veto_file)) if given.veto_file else [])

    builder = PoolBuilder(None if judge == NO_MODEL else judge)
    if earlier is not None:
        builder.add_pool(earlier.pool)
    for found, source in zip(jobs, sources, strict=True):
        builder.add_results(found, source, given)
    if natural is None:
        given.refuse_layout("without `natural`")
    else:
        builder.add_naturals(natural, given)
    pool = builder.pool(settings.seed, lab)
    vetoed = selection.vetoed_ids(pool, vetoes, jobs).union(earlier.vetoed if earlier else ())
    kept = [] if given.afresh or earlier is None else [*earlier.items, *earlier.controls]
    made = selection.select(pool, settings, vetoed, {item.id for item in kept})
    if earlier is None and given.against is None:
        for bias in selection.biases(made.items, pool):
            raise InputError(f'{bias}, or give `against="seed"` if you mean to test one model only')
    made = made.model_copy(update={"warnings": [*builder.warnings, *made.warnings]})
    return lab.deliver(made, given.output, made.warnings)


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
    given.check_outputs(files := files_in(set))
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


class _Exporting(Input):
    catch_file: Path | None = None
    """Your own sentences for catch trials. For cloze, each ends on an obvious word."""


@documented(options_in(Design, _Exporting))
def export(set: Any, to: str | PathLike[str], **options: Any) -> Manifest:
    """Write counterbalanced lists for jsPsych, PsychoPy and BIDS, with a manifest.

    It takes what `select` made, or a manifest, to make its files again.
    """
    check_folder(folder := path_of(to))
    catch_file = taken(_Exporting, options).catch_file
    earlier = read_manifest(only(files_in(set)))
    chosen = earlier.set
    design = validated(Design, dict(earlier.design) | options)
    catch = earlier.catch_sentences if catch_file is None else texts_of(read_sentences(catch_file))
    made = lists.lists_of(chosen, design, catch)
    files = lists.files_of(chosen.pool.task, made, design)
    hashes = {name: file_hash(content) for name, content in files.items()}
    promised = {} if options or catch_file else earlier.files
    if changed := [name for name, hash in promised.items() if hashes.get(name) != hash]:
        warn(f"the manifest has other hashes for {', '.join(changed)}")
    manifest = Manifest(design=design, catch_sentences=catch, files=hashes, set=chosen)
    manifest._origin.lab = readings.lab_for(None, set)
    files["manifest.json"] = manifest.content(".json")
    if chosen.pool.task == "reading":
        say("These sentences have no prefix to cut at, so there is no page and no catch trial.")
    else:
        try:
            files |= lists.fetch_library()
        except UnavailableError as error:
            warn(f"the page will load jsPsych from the internet, since {error}")
    write_folder(folder, files)
    catches, longest = sum(row["group"] == CATCH for row in made[0]), max(map(len, made))
    say(f"{to} has {len(made)} lists of up to {longest} trials, {catches} of them catch trials.")
    return manifest
