"""From tables of trials to findings: on choices, on cloze answers, or on ratings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress

from contrasent.api.lab import Lab
from contrasent.core.errors import InputError, refuse_unused
from contrasent.core.protocols import ModelInfo, WordReadout, require_readout
from contrasent.documents import Row
from contrasent.io.text import File
from contrasent.io.trials import Trial
from contrasent.study import cloze, ratings, readings, records, trials, verdict
from contrasent.study.asking import Analyzing
from contrasent.study.documents import Manifest, Pool
from contrasent.study.findings import Contender
from contrasent.study.reports import Analysis, Metric, Ratings


def of_trials(
    files: list[File], sets: list[File], given: Analyzing, manifest: Manifest | None, lab: Lab
) -> tuple[Analysis | Ratings, Iterable[Row]]:
    """With a row for each trial."""
    every, roles, warnings = trials.trials_in(files, given, given.layout, manifest)
    counted, told = trials.attended(every, given.min_catch)
    told["warnings"] = warnings
    if counted[0].is_rating:
        refuse_unused("on ratings", models=given.models)
        given.refuse_those_of_choices("on ratings")
        told["provenance"] = records.sources_of([*files, *sets], [])
        norms = ratings.analyse(counted, roles, given.settings(), **told)
        return norms, records.trial_rows(every, counted, None, {}, norms, roles)

    given = given.model_copy(update={"models": given.models_or(manifest)})
    words: dict[int, str] = {}
    contenders: list[Contender] = []
    if counted[0].is_choice:
        texts = sorted({text for trial in counted for text in trial.shown})
        pool = manifest.set.pool if manifest else None
        models, read = _read(texts, given, pool, lab)
        scores = trials.score_choices(counted, _preferences(counted, read))
        contenders = [contender for contender, _ in read]
    else:
        if not given.models:
            raise InputError("name the models, with `set` or `models`")
        given.refuse_those_of_choices("on cloze answers")
        made = cloze.score_cloze(counted, given.models, lab)
        words = dict(zip(map(id, counted), made.words, strict=True))
        scores, counted = made.scores, list(compress(counted, made.scored))
        told |= {"calibration": made.calibration, "changes": made.changes}
        told["out_of_vocabulary"], models = made.outside, list(map(lab.info, given.models))
    told["provenance"] = records.sources_of([*files, *sets], models, contenders)
    told |= verdict.by_item(scores, [trial.shown for trial in counted], roles)
    measure: Metric = "accuracy" if counted[0].is_choice else "log_likelihood"
    found = verdict.analyse(scores, measure, given.settings(), **told)
    return found, records.trial_rows(every, counted, scores, words, found, roles)


Read = list[tuple[Contender, Mapping[str, float]]]  # with its log-probability of each text


def _preferences(trials: Sequence[Trial], read: Read) -> dict[str, list[float]]:
    """Each contender's log-probability of a trial's first sentence, less that of its second."""
    preferences = {
        model: [trial.log_probs[model][0] - trial.log_probs[model][1] for trial in trials]
        for model in trials[0].log_probs
    }
    if not (preferences or read):
        raise InputError("name the models, with `set`, `models` or `log_prob_columns`")
    for contender, own in read:
        if (label := contender.name) in trials[0].log_probs:
            raise InputError(f"{label} has columns in the table, and is named too; drop one")
        preferences[label] = [own[trial.shown[0]] - own[trial.shown[1]] for trial in trials]
    return preferences


def _read(
    texts: Sequence[str], given: Analyzing, pool: Pool | None, lab: Lab
) -> tuple[list[ModelInfo], Read]:
    """By default the models read as the set was read."""
    if given.readout or given.chain():
        read = list(_read_as_asked(texts, given, lab))
        return list(map(lab.info, given.models)), read
    log_probs = readings.completed_log_probs(lab, given.models, texts, pool)
    infos = readings.readers_of(lab, given.models, texts, pool)
    usual = pool.readout if pool else WordReadout()
    readouts = {info.name: usual.suiting(info.family) for info in infos}
    return infos, [
        (Contender(name=model, model=model, readout=readouts.get(model, usual)), own)
        for model, own in log_probs.items()
    ]


def _read_as_asked(
    texts: Sequence[str], given: Analyzing, lab: Lab
) -> Iterator[tuple[Contender, Mapping[str, float]]]:
    readouts = given.readouts()
    if not given.models:
        raise InputError("`readout` says how models are read; name some with `models`")
    lab.prepare(given.models)
    infos = list(map(lab.info, given.models))
    for readout in readouts:
        require_readout(readout, infos)
    for model, info in zip(given.models, infos, strict=True):
        for readout in dict.fromkeys(readout.suiting(info.family) for readout in readouts):
            contender = Contender(name=readout.label(model), model=model, readout=readout)
            yield contender, readings.read_log_probs(lab, model, readout, texts)
