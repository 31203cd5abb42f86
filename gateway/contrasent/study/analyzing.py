"""The calls that meet people's responses: `analyze` and `encode`."""

from collections.abc import Iterable
from importlib.resources import files as shipped
from pathlib import Path
from typing import Any

from pydantic import Field

from contrasent.api.extras import require_extra
from contrasent.api.inputs import TableLayout, files_in, only
from contrasent.api.lab import Lab
from contrasent.api.saving import Saving
from contrasent.api.signatures import documented, options_in
from contrasent.core.errors import refuse_unused, say, warn
from contrasent.core.files import file_hash
from contrasent.core.protocols import Pooling
from contrasent.documents import Row, marked_csv
from contrasent.io.lists import read_responses
from contrasent.io.materials import dump_map
from contrasent.io.output import check_output, write_output
from contrasent.io.text import DATA, File, InMemory, read_bytes
from contrasent.options import Numbers, OneModel
from contrasent.schema import taken, validated
from contrasent.study import hosting, readings
from contrasent.study.asking import Analyzing
from contrasent.study.documents import read_manifest
from contrasent.study.findings import NORMS
from contrasent.study.readings import read_states
from contrasent.study.reports import Analysis, AnalysisSettings, Encoding, Ratings


@documented(options_in(Analyzing))
def analyze(
    answers: Any, set: Any = None, *, lab: Lab | None = None, **options: Any
) -> Analysis | Ratings:
    """Find the model that best predicts people's choices, cloze answers or brain responses.

    It takes an experiment on a gateway, what the page saved, or tables with a row a trial, and
    compares the set's models. It takes cloze norms too, and `peelle2020` names those that are
    shipped. Of ratings it makes norms.
    """
    from contrasent.study import comparing, records, report, responses

    lab = readings.lab_for(lab, answers, set)
    answers, set = hosting.answers_of(answers, set, lab, options)
    given = validated(Analyzing, options)
    files, sets = files_in(answers), [] if set is None else files_in(set)
    given.check_outputs(files, sets)
    given.require_own_output("verdict", "analyze")
    if given.trial_table is not None:
        records.check_table(given.trial_table)
    if given.report is not None:
        report.check_report(given.report)
    files, sets = list(map(_held, files)), list(map(_held, sets))
    manifest = read_manifest(only(sets)) if sets else None
    found: Analysis | Ratings
    if given.maps:
        given.refuse_those_of_choices("with `maps`")
        found, rows = responses.of_responses(files, given, manifest, lab)
    else:
        unused = {"column": given.column, "header=False": given.header is False}
        refuse_unused("without `maps`", **unused, responses=given.responses)
        found, rows = comparing.of_trials(files, sets, given, manifest, lab)
    lab.last = found
    if given.trial_table is not None:
        write_output(given.trial_table, marked_csv(list(rows)))
    lab.deliver(found, given.output, found.warnings)
    given.draw(found)
    if given.report is not None:
        write_output(given.report, report.report(found, manifest))
    return found


def analysed(
    answers: File, manifest: File, settings: AnalysisSettings, lab: Lab
) -> tuple[Analysis | Ratings, Iterable[Row]]:
    """What `analyze` finds, and its trial table. It writes nothing."""
    from contrasent.study import comparing

    given = validated(Analyzing, dict(taken(AnalysisSettings, dict(settings))))
    return comparing.of_trials([answers], [manifest], given, read_manifest(manifest), lab)


def _held(file: File) -> File:
    """A pipe can be read only once, and its hash is needed too."""
    if not isinstance(file, Path) or file.is_file():
        return file
    if str(file).lower() == NORMS:
        return InMemory(NORMS, (shipped(__package__) / f"norms/{NORMS}.csv.gz").read_bytes())
    return InMemory(str(file), read_bytes(file, DATA.size))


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
