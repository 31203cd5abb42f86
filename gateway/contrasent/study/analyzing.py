"""The calls that meet people's responses: `analyze` and `encode`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files as shipped
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from contrasent.api.extras import require_extra
from contrasent.api.inputs import TableLayout, files_in, only
from contrasent.api.lab import Lab
from contrasent.api.saving import Saving
from contrasent.api.signatures import documented, options_in
from contrasent.core.errors import InputError, refuse_unused, say, warn
from contrasent.core.files import ResponseMap, file_hash, fingerprint, match_maps
from contrasent.core.protocols import LEFT_TO_RIGHT, Pooling, WordReadout, require_readout
from contrasent.documents import Row, marked_csv
from contrasent.io.lists import read_responses
from contrasent.io.materials import dump_map, parse_map
from contrasent.io.output import check_output, write_output
from contrasent.io.text import DATA, File, InMemory, read_bytes
from contrasent.io.trials import Columns, Trial
from contrasent.options import Group, Numbers, OneModel, ReadoutChoice
from contrasent.schema import taken, validated
from contrasent.study import readings
from contrasent.study.documents import Manifest, Pool, read_manifest
from contrasent.study.plotting import Drawing
from contrasent.study.readings import read_states
from contrasent.study.reports import Analysis, AnalysisSettings, Encoding, Metric

_NORMS = "peelle2020"
Analysed = tuple[Analysis, Iterable[Row]]  # with a row for each trial


class _TrialColumns(Columns, Group):
    TOPIC = "Tables of trials"


class _Analyzing(_TrialColumns, Drawing, Saving, TableLayout, AnalysisSettings):
    models: list[str] = Field([])
    """Compare these models, and not the set's."""
    readout: list[str] = Field([])
    """How to read a choice's sentences: left-to-right, uncorrected, chain or pll. With several,
    each is a contender. By default, as the set was read."""
    orders: int | None = Field(None, description=ReadoutChoice.model_fields["orders"].description)
    order_seed: int | None = Field(None, description="Seeds a chain's word orders.")
    trial_table: Path | None = None
    """Write a .csv with a row a trial and a column a model, as for lmer."""
    maps: list[Path] = Field([])
    """Compare these maps, which `encode` saved, on measured responses."""
    responses: list[str] = Field([])
    """With maps: by default, all that every map predicts."""

    def settings(self) -> AnalysisSettings:
        return taken(AnalysisSettings, dict(self))

    def chain(self) -> dict[str, int]:
        given = {"orders": self.orders, "order_seed": self.order_seed}
        return {field: value for field, value in given.items() if value is not None}

    def refuse_those_of_choices(self, reason: str) -> None:
        refuse_unused(reason, readout=self.readout, **dict.fromkeys(self.chain(), True))

    def readouts(self) -> list[WordReadout]:
        names = self.readout or [LEFT_TO_RIGHT.name]
        chains = ({} if "chain" in names and name != "chain" else self.chain() for name in names)
        chosen = ({"readout": name, **chain} for name, chain in zip(names, chains, strict=True))
        return [validated(ReadoutChoice, one).word_readout for one in chosen]


@documented(options_in(_Analyzing))
def analyze(answers: Any, set: Any = None, *, lab: Lab | None = None, **options: Any) -> Analysis:
    """Find the model that best predicts people's choices, cloze answers or brain responses.

    It takes what the page saved, or tables with a row a trial, and compares the set's models.
    It takes cloze norms too, and `peelle2020` names those that are shipped.
    """
    from contrasent.study import records

    given, lab = validated(_Analyzing, options), readings.lab_for(lab, set)
    files, sets = files_in(answers), [] if set is None else files_in(set)
    given.check_outputs(files, sets)
    given.require_own_output("verdict", "analyze")
    if given.trial_table is not None:
        records.check_table(given.trial_table)
    files, sets = list(map(_held, files)), list(map(_held, sets))
    manifest = read_manifest(only(sets)) if sets else None
    models = given.models or (manifest.set.pool.models if manifest else [])
    given = given.model_copy(update={"models": list(dict.fromkeys(models))})
    if given.maps:
        given.refuse_those_of_choices("with `maps`")
        found, rows = _of_responses(files, given, lab)
    else:
        unused = {"column": given.column, "header=False": given.header is False}
        refuse_unused("without `maps`", **unused, responses=given.responses)
        found, rows = _of_trials(files, sets, given, manifest, lab)
    lab.last = found
    if given.trial_table is not None:
        write_output(given.trial_table, marked_csv(list(rows)))
    lab.deliver(found, given.output, found.warnings)
    given.draw(found)
    return found


def _held(file: File) -> File:
    """A pipe can be read only once, and its hash is needed too."""
    if not isinstance(file, Path) or file.is_file():
        return file
    if str(file).lower() == _NORMS:
        return InMemory(_NORMS, (shipped(__package__) / f"norms/{_NORMS}.csv.gz").read_bytes())
    return InMemory(str(file), read_bytes(file, DATA.size))


def _of_trials(
    files: list[File], sets: list[File], given: _Analyzing, manifest: Manifest | None, lab: Lab
) -> Analysed:
    from contrasent.study import cloze, records, trials, verdict

    pool = manifest.set.pool if manifest else None
    every, warnings = trials.trials_in(files, given, given.layout, manifest)
    counted, excluded, unanswered = trials.attended(every, given.min_catch)
    told: dict[str, Any] = {"excluded": excluded, "unanswered": unanswered, "warnings": warnings}
    words: dict[int, str] = {}
    if counted[0].is_choice:
        scores = trials.score_choices(counted, _preferences(counted, given, pool, lab))
        texts = [text for trial in counted for text in trial.shown]
        lender = None if given.readout or given.chain() else pool
        models = readings.readers_of(lab, given.models, texts, lender)
    else:
        if not given.models:
            raise InputError("name the models, with `set` or `models`")
        given.refuse_those_of_choices("on cloze answers")
        made = cloze.score_cloze(counted, given.models, lab)
        words = dict(zip(map(id, counted), made.words, strict=True))
        scores, counted = made.scores, list(compress(counted, made.scored))
        told |= {"calibration": made.calibration, "changes": made.changes}
        told["out_of_vocabulary"], models = made.outside, list(map(lab.info, given.models))
    told["provenance"] = records.sources_of([*files, *sets], models)
    measure: Metric = "accuracy" if counted[0].is_choice else "log_likelihood"
    rows = records.trial_rows(every, counted, scores, words, {one.subject for one in excluded})
    return verdict.analyse(scores, measure, given.settings(), **told), rows


def _preferences(
    trials: Sequence[Trial], given: _Analyzing, pool: Pool | None, lab: Lab
) -> dict[str, list[float]]:
    """Each contender's log-probability of a trial's first sentence, less that of its second."""
    preferences = {
        model: [trial.log_probs[model][0] - trial.log_probs[model][1] for trial in trials]
        for model in trials[0].log_probs
    }
    if not (preferences or given.models):
        raise InputError("name the models, with `set`, `models` or `log_prob_columns`")
    texts = sorted({text for trial in trials for text in trial.shown})
    for label, own in _log_probs(texts, given, pool, lab):
        if label in trials[0].log_probs:
            raise InputError(f"{label} has columns in the table, and is named too; drop one")
        preferences[label] = [own[trial.shown[0]] - own[trial.shown[1]] for trial in trials]
    return preferences


def _log_probs(
    texts: Sequence[str], given: _Analyzing, pool: Pool | None, lab: Lab
) -> Iterator[tuple[str, Mapping[str, float]]]:
    if not (given.readout or given.chain()):
        yield from readings.completed_log_probs(lab, given.models, texts, pool).items()
        return
    readouts = given.readouts()
    if not given.models:
        raise InputError("`readout` says how models are read; name some with `models`")
    lab.prepare(given.models)
    infos = list(map(lab.info, given.models))
    for readout in readouts:
        require_readout(readout, infos)
    for model, info in zip(given.models, infos, strict=True):
        for readout in dict.fromkeys(readout.suiting(info.family) for readout in readouts):
            yield readout.label(model), readings.read_log_probs(lab, model, readout, texts)


def _of_responses(files: Sequence[File], given: _Analyzing, lab: Lab) -> Analysed:
    """The models are the maps' own, unless they have moved."""
    from contrasent.study import records, trials, verdict

    named = given.model_fields_set & Columns.model_fields.keys()
    refuse_unused("with `maps`", **dict.fromkeys(named - {"subject_column"}, True))
    maps = {path: parse_map(read_bytes(path), str(path)) for path in given.maps}
    names = _responses_of(list(maps.values()), given.responses)
    subject = given.subject_column if given.names_any("subject_column") else None
    tables = [read_responses(file, given.layout, names, subject) for file in files]
    subjects = [name for table in tables for name in table.subjects]
    sentences = [sentence for table in tables for sentence in table.sentences]
    if len(files) > 1 and not all(subjects):
        raise InputError("say whose each table's rows are, in a column named by `subject_column`")
    seen = {mark for fitted in maps.values() for mark in fitted.fitted_on or ()}
    rows = [row for row, sentence in enumerate(sentences) if fingerprint(sentence) not in seen]
    if not rows:
        raise InputError("the maps were fitted on all these sentences; give held-out ones")
    held_out = list(dict.fromkeys(sentences[row] for row in rows))
    warnings = [
        f"{path} does not record its sentences; be sure that none of them is here"
        for path, fitted in maps.items()
        if fitted.fitted_on is None
    ]
    warnings += [warning for table in tables for warning in table.warnings]
    if used := len({*sentences}) - len(held_out):
        warnings.append(f"{used} sentences were left out, since a map was fitted on them")
    models = given.models or list(dict.fromkeys(fitted.model for fitted in maps.values()))
    lab.prepare(models)
    infos = {info.revision: info for info in map(lab.info, models)}
    predicted = {}
    for path, fitted in maps.items():
        info = infos.get(fitted.revision) or lab.info(models[0])
        match_maps([fitted], [info])
        states, more = read_states(lab, info.name, held_out, [fitted.layer], fitted.pooling)
        values = fitted.predict(states[:, 0])[:, list(map(fitted.responses.index, names))]
        alone = sum(other.revision == fitted.revision for other in maps.values()) == 1
        label = info.name if alone else f"{info.name} ({path})"
        predicted[label] = dict(zip(held_out, values, strict=True))
        warnings += more
    measured = np.concatenate([table.values for table in tables])[rows]
    chosen = [subjects[row] for row in rows], [sentences[row] for row in rows]
    scores = trials.score_responses(*chosen, measured, predicted)
    told = {"provenance": records.sources_of([*files, *maps], [*infos.values()])}
    found = verdict.analyse(scores, "correlation", given.settings(), warnings=warnings, **told)
    return found, records.response_rows(scores)


def _responses_of(maps: Sequence[ResponseMap], wanted: list[str]) -> list[str]:
    shared = [name for name in maps[0].responses if all(name in m.responses for m in maps)]
    if not shared:
        raise InputError("the maps predict no response in common; fit them to the same ones")
    for name in (name for name in wanted if name not in shared):
        raise InputError(f"not every map predicts {name!r}; choose from {', '.join(shared[:10])}")
    return wanted or shared


class _Encoding(Saving, TableLayout, OneModel):
    save: Path | None = None
    """Save the map in this .safetensors file."""
    responses: list[str] | None = None
    """The columns to predict. By default, all the numbers."""
    layer: Numbers | None = None
    """The block, counted from 1, or several to choose among, as in 2,4,8-12. By default, all."""
    pooling: Pooling | None = None
    """By default, a causal model's last piece, and another's mean."""
    folds: int = Field(5, ge=2)
    """For the held-out r."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the folds."""


@documented(options_in(_Encoding))
def encode(table: Any, *, lab: Lab | None = None, **options: Any) -> Encoding:
    """Fit a ridge map from a model's layer to measured responses, and test it on held-out ones.

    It takes a table of sentences and responses.
    """
    require_extra("study")
    from contrasent.study import encoding

    given, lab = validated(_Encoding, options), readings.lab_for(lab)
    given.check_outputs(files := files_in(table))
    if given.save is not None:
        check_output(given.save, "maps", ".safetensors")
    measured = read_responses(only(files), given.layout, given.responses)
    warn(*measured.warnings)
    if measured.unused and not given.responses:
        say(f"Not taken as responses: {', '.join(measured.unused)}")
    measured = encoding.distinct_sentences(measured, given.folds)
    if given.save is not None:
        encoding.require_usable_unit(measured)
    info = lab.info(given.model)
    layers = sorted({*(given.layer or range(1, (info.layers or 1) + 1))})
    pooling = given.pooling or ("last" if info.family == "causal" else "mean")
    states, warnings = read_states(lab, given.model, measured.sentences, layers, pooling)
    fit = encoding.fit_map(info, layers, pooling, states, measured, given.folds, given.seed)
    content = dump_map(fit.map)
    if given.save is None:
        warnings.append("the map was not kept; to use it, name a .safetensors file as `save`")
    else:
        write_output(given.save, content)
    found = Encoding(
        model=info,
        layer=fit.map.layer,
        pooling=pooling,
        sentences=len(measured.sentences),
        folds=given.folds,
        seed=given.seed,
        responses=fit.responses,
        layers=fit.layers,
        hash=file_hash(content),
        warnings=warnings,
    )
    return lab.deliver(found, given.output, warnings)
