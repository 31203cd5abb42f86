"""The command `analyze`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from contrasent.cli.analyze_brain import BrainFlags
from contrasent.cli.analyze_trials import Contenders
from contrasent.cli.backends import Where
from contrasent.cli.figure_files import Save, check_figures, save_figures
from contrasent.cli.flags import Flags, Given, refuse_unused
from contrasent.cli.layout_flags import TableLayout
from contrasent.cli.report import Reporting
from contrasent.cli.setting_flags import fields_of
from contrasent.cli.study_flags import column_flags
from contrasent.cli.study_tables import analysis_table
from contrasent.core.errors import InputError
from contrasent.io.layout import Layout
from contrasent.io.trials import Columns, Trial, read_trials
from contrasent.study.reports import Analysis, AnalysisSettings


def analyze(
    *,
    files: Annotated[
        list[Path],
        typer.Argument(
            help="What the page saved, or tables with a row a trial: CSV, TSV, xlsx or JSON Lines."
        ),
    ],
    contenders: Annotated[Contenders, Flags(Contenders)],
    columns: Annotated[Columns, Flags(column_flags)],
    layout: TableLayout,
    brain: Annotated[BrainFlags, Flags(BrainFlags)],
    given: Annotated[Given, Flags(fields_of(AnalysisSettings))],
    save: Save = None,
    backend: Where,
    report: Reporting,
) -> None:
    """Find the model that best predicts people's choices, cloze answers or brain responses."""
    from contrasent.study.verdict import analyse

    check_figures(save)
    settings = AnalysisSettings(**given)
    if brain.maps:
        contenders.refuse_choice_flags("with --map")
        contenders.refuse_cloze_flags("with --map")
        scores, warnings = brain.scores(files, columns, layout, contenders.names(), backend)
        found = analyse(scores, "correlation", settings).model_copy(update={"warnings": warnings})
    else:
        refuse_unused(
            "without --map",
            sentence_column=layout.column,
            no_header=layout.header is False,
            responses=brain.responses,
        )
        found = _of_trials(files, columns, layout, contenders, settings, backend)
    report.deliver(found, analysis_table(found), found.warnings)
    if save:
        from contrasent.study.figures import draw_verdict

        save_figures(save, lambda: draw_verdict(found))


def _of_trials(
    files: list[Path],
    columns: Columns,
    layout: Layout,
    contenders: Contenders,
    settings: AnalysisSettings,
    backend: Where,
) -> Analysis:
    from contrasent.study.trials import attended
    from contrasent.study.verdict import analyse

    by_file, warnings, shown = {}, list[str](), contenders.shown_texts()
    for path in files:
        by_file[path], more = read_trials(path, columns, layout, shown)
        warnings += more
    _require_alike(by_file)
    trials = contenders.with_roles([trial for own in by_file.values() for trial in own])
    counted = attended(trials, settings.min_catch)
    outside = None
    if counted.trials[0].is_choice:
        found = analyse(contenders.on_choices(counted.trials, backend), "accuracy", settings)
    else:
        scores, outside = contenders.on_cloze(counted.trials, backend)
        found = analyse(scores, "log_likelihood", settings)
    return found.model_copy(
        update={
            "excluded": counted.excluded,
            "unanswered": counted.unanswered,
            "out_of_vocabulary": outside,
            "warnings": [*warnings, *_doubts(by_file)],
        }
    )


def _doubts(by_file: dict[Path, list[Trial]]) -> Iterator[str]:
    in_files = Counter(name for own in by_file.values() for name in {t.subject for t in own})
    for name, count in in_files.items():
        if count > 1:
            yield f"subject {name} is in {count} files, which count as one person's"
    if count := sum(trial.answer == "None" for own in by_file.values() for trial in own):
        yield f"'None' was taken as a word ({count} times); if it is no answer, empty its cells"


def _require_alike(by_file: dict[Path, list[Trial]]) -> None:
    (first, (model, *_)), *others = by_file.items()
    for path, (trial, *_) in others:
        if trial.is_choice != model.is_choice or trial.log_probs.keys() != model.log_probs.keys():
            raise InputError(f"{first} and {path} have other tasks or models; analyse each apart")
