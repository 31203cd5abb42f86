"""The call `host`, and reading what a gateway keeps by its id."""

import re
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

from contrasent.api.inputs import files_in
from contrasent.api.lab import Lab
from contrasent.api.places import RemoteLab
from contrasent.api.signatures import documented, options_in
from contrasent.client import Client
from contrasent.core.errors import InputError, NotFoundError, refuse_unused, warn
from contrasent.io.text import InMemory
from contrasent.jobs.status import KEY_HEADER, Job
from contrasent.schema import validated
from contrasent.study import exporting
from contrasent.study.design import Design
from contrasent.study.hosted import Experiment, ExperimentChange, StoredSet
from contrasent.study.readings import lab_for

_ID = re.compile("[0-9a-f]{32}")
_DOCUMENTS = {"jobs": "results", "sets": "items", "experiments": "manifest"}
_WORDING = ("consent", "instructions", "practice")
_SETTINGS = options_in(ExperimentChange).keys() - {*_WORDING, "completion_url"}
_OF_EXPORTS_ALONE = ("datapipe", "duration", "gap", "jitter")
_OPTIONS = {
    name: replace(option, topic=None)
    for name, option in options_in(ExperimentChange, Design, exporting.Exporting).items()
    if name not in (*_WORDING, *_OF_EXPORTS_ALONE)
}


@documented(_OPTIONS)
def host(set: Any, *, lab: Lab | None = None, **options: Any) -> Experiment:
    """Open an experiment on a gateway, which collects the answers, and give its link.

    It takes what `select` made, or a manifest. Given an experiment, or its id, it tells how many
    have finished, and changes what you name, as in `open=False`.
    """
    client = _client_of(lab := lab_for(lab, set), "a gateway collects the answers")
    settings = {name: options.pop(name) for name in _SETTINGS & options.keys()}
    validated(ExperimentChange, settings)
    id = _id_of(set)
    stored, file = _stored(id, client) if id else (None, set)
    manifest = exporting.manifest_for(file, dict(options))
    fields = manifest.design.model_dump() | manifest.wording.model_dump()
    if stored == "experiments":
        changed = {name.removesuffix("_file"): name for name in options}
        fixed = (changed[name] for name in changed.keys() - ExperimentChange.model_fields.keys())
        refuse_unused("once the experiment is made", **dict.fromkeys(fixed, True))
        changes = settings | {name: fields[name] for name in changed}
        found = client.call("PATCH", f"/v1/experiments/{id}", Experiment, json=changes)
    else:
        once = {"headers": {KEY_HEADER: uuid.uuid4().hex}}
        if stored is None:
            name = settings.get("name") or files_in(file)[0].name[:200]
            content, query = manifest.set.dumped("json"), {"name": name}
            path = "/v1/sets/import"
            id = client.call("POST", path, StoredSet, content=content, params=query, **once).id
        fields |= {"set": id, "catch_sentences": manifest.catch_sentences, "open": True}
        found = client.call("POST", "/v1/experiments", Experiment, json=fields | settings, **once)
    lab.deliver(found, None)
    warn(*filter(None, [found.trouble]))
    return found


def fetched(given: Any, lab: Lab) -> Any:
    """With a document in the place of each job, set or experiment that a gateway keeps."""
    if isinstance(given, list | tuple):
        return [fetched(one, lab) for one in given]
    if (id := _id_of(given)) is None:
        return given
    return _stored(id, _client_of(lab, f"{id} is no file, and may be an id on a gateway"))[1]


def answers_of(answers: Any, set: Any, lab: Lab, options: dict[str, Any]) -> tuple[Any, Any]:
    """An experiment has its answers, its set, and settings for those that `options` lacks."""
    given = answers if isinstance(answers, list | tuple) else [answers]
    if not (ids := list(filter(None, map(_id_of, given)))):
        return answers, fetched(set, lab)
    if len(given) > 1:
        raise InputError("give one experiment, or download the answers of each and give the files")
    client = _client_of(lab, f"{ids[0]} is no file, and may be an experiment on a gateway")
    path = f"/v1/experiments/{ids[0]}"
    experiment = client.call("GET", path, Experiment)
    if not any(one.finished for one in experiment.lists):
        raise InputError(
            f"nobody who counts has finished yet; participants go to {experiment.link}"
        )
    for name, value in experiment.analysis:
        options.setdefault(name, value)
    table = InMemory("answers.csv", client.fetch(f"{path}/answers?format=csv"))
    manifest = InMemory("manifest.json", client.fetch(f"{path}/manifest"))
    return table, manifest if set is None else fetched(set, lab)


def _id_of(given: Any) -> str | None:
    if isinstance(given, Experiment | Job):
        return given.id
    is_name = isinstance(given, str | Path) and _ID.fullmatch(str(given))
    return str(given) if is_name and not Path(given).exists() else None


def _client_of(lab: Lab, reason: str) -> Client:
    if not isinstance(lab, RemoteLab):
        raise InputError(f"{reason}; give one as `server`, or in Python a lab from api.connect")
    return lab.client


def _stored(id: str, client: Client) -> tuple[str, InMemory]:
    for kind, document in _DOCUMENTS.items():
        try:
            return kind, InMemory(id, client.fetch(f"/v1/{kind}/{id}/{document}"))
        except NotFoundError:
            continue
    raise InputError(f"the gateway has no job, set or experiment {id}; its page lists them")
