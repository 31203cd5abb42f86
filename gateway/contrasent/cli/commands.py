"""The commands that give results: `synthesize`, `score` and `next-word`."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from contrasent.cli import options
from contrasent.cli.backends import Backend, InProcess, OnServer
from contrasent.cli.console import say
from contrasent.cli.model_flags import ModelFlags
from contrasent.cli.options import spec_option, split_list
from contrasent.cli.report import Report
from contrasent.core.errors import InputError
from contrasent.files.lists import read_sentences, read_vocabulary
from contrasent.schemas.scoring import ModelPrefixes
from contrasent.schemas.specs import (
    AcceptanceName,
    Preset,
    SamplerName,
    ScoreSpec,
    SynthesizeSpec,
)


def synthesize(
    sentences: options.Sentences = None,
    input_files: options.InputFiles = None,
    models: options.Models = None,
    weights: options.Weights = None,
    preset: Annotated[Preset | None, spec_option("preset")] = None,
    sampler: Annotated[SamplerName | None, spec_option("sampler")] = None,
    proposer: Annotated[str | None, spec_option("proposer", "NAME")] = None,
    proposals: Annotated[int | None, spec_option("proposals", "K")] = None,
    acceptance: Annotated[AcceptanceName | None, spec_option("acceptance")] = None,
    discount: Annotated[float | None, spec_option("discount", "GAMMA")] = None,
    min_words: Annotated[int | None, spec_option("min_words", "N")] = None,
    max_words: Annotated[int | None, spec_option("max_words", "N")] = None,
    seed: Annotated[int | None, spec_option("seed", "N")] = None,
    patience: Annotated[int | None, spec_option("patience", "N")] = None,
    max_evaluations: Annotated[int | None, spec_option("max_evaluations", "N")] = None,
    time_limit: Annotated[float | None, spec_option("time_limit", "SECONDS")] = None,
    vocabulary_size: options.VocabularySize = None,
    vocabulary_file: options.VocabularyFile = None,
    server: options.Server = None,
    device: options.Device = None,
    family: options.Family = None,
    tail: options.Tail = None,
    revision: options.Revision = None,
    as_json: options.Json = False,
    output: options.OutputFile = None,
) -> None:
    """Edit sentences until the models disagree about them."""
    report = Report(as_json, output)
    backend = _backend(server, ModelFlags(device, family, tail, revision))
    given = {
        "sentences": _texts(sentences, input_files, "sentences"),
        **_vocabulary(vocabulary_size, vocabulary_file),
        **_cohort(models, weights, backend),
        "preset": preset,
        "sampler": sampler,
        "proposer": proposer,
        "proposals": proposals,
        "acceptance": acceptance,
        "discount": discount,
        "min_words": min_words,
        "max_words": max_words,
        "seed": seed,
        "patience": patience,
        "max_evaluations": max_evaluations,
        "time_limit": time_limit,
    }
    spec = SynthesizeSpec(**{field: value for field, value in given.items() if value is not None})
    report.results(backend.run(spec))


def score(
    sentences: options.Sentences = None,
    input_files: options.InputFiles = None,
    models: options.Models = None,
    weights: options.Weights = None,
    vocabulary_size: options.VocabularySize = None,
    vocabulary_file: options.VocabularyFile = None,
    server: options.Server = None,
    device: options.Device = None,
    family: options.Family = None,
    tail: options.Tail = None,
    revision: options.Revision = None,
    as_json: options.Json = False,
    output: options.OutputFile = None,
) -> None:
    """Measure how far the models disagree about sentences."""
    report = Report(as_json, output)
    backend = _backend(server, ModelFlags(device, family, tail, revision))
    spec = ScoreSpec(
        sentences=_texts(sentences, input_files, "sentences"),
        **_vocabulary(vocabulary_size, vocabulary_file),
        **_cohort(models, weights, backend),
    )
    report.results(backend.run(spec))


def next_word(
    model: options.Model,
    prefixes: options.Sentences = None,
    input_files: options.InputFiles = None,
    vocabulary_size: options.VocabularySize = None,
    vocabulary_file: options.VocabularyFile = None,
    server: options.Server = None,
    device: options.Device = None,
    family: options.Family = None,
    tail: options.Tail = None,
    revision: options.Revision = None,
    as_json: options.Json = False,
    output: options.OutputFile = None,
) -> None:
    """Show one model's next-word distribution after each prefix."""
    report = Report(as_json, output)
    backend = _backend(server, ModelFlags(device, family, tail, revision))
    request = ModelPrefixes(
        model=model,
        prefixes=_texts(prefixes, input_files, "prefixes"),
        **_vocabulary(vocabulary_size, vocabulary_file),
    )
    request.require_room(request.shared_vocabulary)
    report.distributions(backend.next_word(request))


def _backend(server: str | None, flags: ModelFlags) -> Backend:
    if server is None:
        return InProcess(flags)
    flags.refuse_for_server()
    return OnServer(server)


def _texts(arguments: list[str] | None, files: list[Path] | None, noun: str) -> list[str]:
    if arguments and files:
        raise InputError(f"give {noun} as arguments or with --input, not both")
    if files:
        return [text for file in files for text in read_sentences(file)]
    if not arguments:
        raise InputError(f"there are no {noun}; give each in quotes, or a file with --input")
    for text in arguments:
        if re.search(r"\.\w+$|/", text) and os.path.isfile(text):  # noqa: PTH113 (it never raises)
            raise InputError(f"{text} is a file; to read its {noun}, write --input {text}")
    if noun == "sentences" and len(arguments) > 1 and all(" " not in text for text in arguments):
        say(f"warning: these are {len(arguments)} sentences of one word; put a sentence in quotes")
    return arguments


def _vocabulary(size: int | None, file: Path | None) -> dict[str, Any]:
    return {"vocabulary_size": size, "vocabulary": None if file is None else read_vocabulary(file)}


def _cohort(
    models: list[str] | None, weights: list[str] | None, backend: Backend
) -> dict[str, Any]:
    return {
        "models": backend.default_models() if models is None else split_list(models, "--models"),
        "weights": None if weights is None else split_list(weights, "--weights"),
    }
