"""Comparing maps on brain responses to sentences that they were not fitted on."""

from collections.abc import Iterable, Sequence

import numpy as np

from contrasent.api.lab import Lab
from contrasent.core.errors import InputError, refuse_unused
from contrasent.core.files import ResponseMap, fingerprint, match_maps
from contrasent.documents import Row
from contrasent.io.lists import read_responses
from contrasent.io.materials import parse_map
from contrasent.io.text import File, read_bytes
from contrasent.io.trials import Columns
from contrasent.study import records, trials, verdict
from contrasent.study.asking import Analyzing
from contrasent.study.documents import Manifest
from contrasent.study.findings import Contender
from contrasent.study.readings import read_states
from contrasent.study.reports import Analysis
from contrasent.study.roles import Roles


def of_responses(
    files: Sequence[File], given: Analyzing, manifest: Manifest | None, lab: Lab
) -> tuple[Analysis, Iterable[Row]]:
    """The models are the maps' own, unless they have moved."""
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
    models = given.models_or(manifest) or list(dict.fromkeys(m.model for m in maps.values()))
    lab.prepare(models)
    infos = {info.revision: info for info in map(lab.info, models)}
    predicted, contenders = {}, []
    for path, fitted in maps.items():
        info = infos.get(fitted.revision) or lab.info(models[0])
        match_maps([fitted], [info])
        states, more = read_states(lab, info.name, held_out, [fitted.layer], fitted.pooling)
        values = fitted.predict(states[:, 0])[:, list(map(fitted.responses.index, names))]
        alone = sum(other.revision == fitted.revision for other in maps.values()) == 1
        label = info.name if alone else f"{info.name} ({path})"
        predicted[label] = dict(zip(held_out, values, strict=True))
        how = {"layer": fitted.layer, "pooling": fitted.pooling, "responses": names}
        contenders.append(Contender(name=label, model=info.name, **how))
        warnings += more
    measured = np.concatenate([table.values for table in tables])[rows]
    chosen = [subjects[row] for row in rows], [sentences[row] for row in rows]
    scores = trials.score_responses(*chosen, measured, predicted)
    roles, shown = Roles(manifest, singly=True), [(getattr(s, "text", ""),) for s in scores.items]
    told = verdict.by_item(scores, shown, roles)
    told["provenance"] = records.sources_of([*files, *maps], [*infos.values()], contenders)
    found = verdict.analyse(scores, "correlation", given.settings(), warnings=warnings, **told)
    return found, records.response_rows(scores, shown, roles)


def _responses_of(maps: Sequence[ResponseMap], wanted: list[str]) -> list[str]:
    shared = [name for name in maps[0].responses if all(name in m.responses for m in maps)]
    if not shared:
        raise InputError("the maps predict no response in common; fit them to the same ones")
    for name in (name for name in wanted if name not in shared):
        raise InputError(f"not every map predicts {name!r}; choose from {', '.join(shared[:10])}")
    return wanted or shared
