"""The command `encode`."""

from pathlib import Path
from typing import Annotated

import typer

from contrasent.cli import options
from contrasent.cli.backends import Where
from contrasent.cli.console import say, warn
from contrasent.cli.extras import require_extra
from contrasent.cli.flags import Flags, Given
from contrasent.cli.layout_flags import TableLayout
from contrasent.cli.options import split_list
from contrasent.cli.readings import read_states
from contrasent.cli.report import Reporting
from contrasent.cli.setting_flags import fields_of
from contrasent.cli.tables import encoding_table
from contrasent.core.materials import file_hash
from contrasent.core.protocols import Pooling
from contrasent.io.maps import dump_map
from contrasent.io.output import check_output, write_output
from contrasent.io.responses import read_responses
from contrasent.study.reports import Encoding, LayerChoice


def encode(
    *,
    table: Annotated[
        Path, typer.Argument(help="Sentences and responses: CSV, TSV, xlsx or JSON Lines.")
    ],
    model: options.Model,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE.safetensors", help="Save the map here.")
    ] = None,
    layout: TableLayout,
    responses: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="The columns to predict. By default, all the numbers."),
    ] = None,
    layer: Annotated[Given, Flags(fields_of(LayerChoice))],
    pooling: Annotated[
        Pooling | None,
        typer.Option(help="By default, a causal model's last piece, and another's mean."),
    ] = None,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="For the held-out r.")] = 5,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seeds the folds.")
    ] = 0,
    backend: Where,
    report: Reporting,
) -> None:
    """Fit a ridge map from a model's layer to measured responses, and test it on held-out ones."""
    require_extra("study")
    chosen = LayerChoice(**layer).layer
    if save is not None:
        check_output(save, "maps", ".safetensors")
    measured = read_responses(table, layout, responses and split_list(responses, "--responses"))
    warn(*measured.warnings)
    if measured.unused and not responses:
        say(f"Not taken as responses: {', '.join(measured.unused)}")
    from contrasent.study.encoding import distinct_sentences, fit_map, require_usable_unit

    measured = distinct_sentences(measured, folds)
    if save is not None:
        require_usable_unit(measured)
    info = backend.info(model)
    layers = sorted(set(chosen or range(1, (info.layers or 1) + 1)))
    pooling = pooling or ("last" if info.family == "causal" else "mean")
    states, warnings = read_states(backend, model, measured.sentences, layers, pooling)

    fit = fit_map(info, layers, pooling, states, measured, folds, seed)
    content = dump_map(fit.map)
    if save is None:
        warnings.append("the map was not kept; to use it, add --save FILE.safetensors")
    else:
        write_output(save, content)
    found = Encoding(
        model=info,
        layer=fit.map.layer,
        pooling=pooling,
        sentences=len(measured.sentences),
        folds=folds,
        seed=seed,
        responses=fit.responses,
        layers=fit.layers,
        hash=file_hash(content),
        warnings=warnings,
    )
    report.deliver(found, encoding_table(found), warnings)
