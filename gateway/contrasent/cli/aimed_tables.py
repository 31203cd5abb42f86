"""The results of `dream` and `restyle` as tables for people."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Column, Table

from contrasent.cli.cells import UNCHANGED, marked, numbered, numbers, prose, table_of
from contrasent.schemas.merging import count_settings
from contrasent.schemas.results import AimedResult, DreamResult, DropOff, RestyleResult, Results

_FRAMES_SHOWN = 21  # of a lone run
_EMBEDDINGS = "`embeddings` is what they reached; the other figures are of the text, fed back in."


def pursuit_table(found: Results) -> RenderableType:
    runs = [result for result in found.results if isinstance(result, AimedResult)]
    sweeps = count_settings(found.spec) > 1
    parts: list[RenderableType] = [_before_and_after(runs, sweeps)]
    if len(runs) == 1 and runs[0].frames:
        parts += ["", _by_step(runs[0])]
    if len(runs) == 1 and len(runs[0].front) > 1:
        parts += ["", _front(runs[0])]
    if sweeps and found.drop_off:
        parts += ["", _drop_off(found.drop_off)]
    return Group(*parts, *([f"\n{_EMBEDDINGS}"] if runs[0].frames else []))


def _before_and_after(runs: Sequence[AimedResult], sweeps: bool) -> Table:
    rows = list(map(_figures, runs))
    headers = [name for name in rows[0] if any(any(row[name]) for row in rows)]
    places = ["#", "layer", "unit"] if sweeps else ["#"]
    table = table_of(
        *map(numbers, places), Column(no_wrap=True), *map(numbers, headers), prose("sentence")
    )
    for run, row in zip(runs, rows, strict=True):
        neuron = (run.layer, run.unit) if sweeps and isinstance(run, DreamResult) else ()
        before, after = run.seed_sentence, run.sentence
        ended = UNCHANGED if run.unchanged else "after"
        table.add_row(
            numbered(run.index, run.id),
            *map(str, neuron),
            "before",
            *(row[name][0] for name in headers),
            marked(before, after, "underline"),
        )
        table.add_row(
            *[""] * len(places),
            "so far" if run.stop_reason in (None, "failed", "cancelled") else ended,
            *(row[name][1] for name in headers),
            marked(after, before, "bold"),
        )
    return table


def _figures(run: AimedResult) -> dict[str, tuple[str, str]]:
    """Before and after, by column."""
    figures: dict[str, tuple[float | None, float | None]] = {}
    if isinstance(run, RestyleResult):
        figures["content"] = None, run.content_loss
        figures["style"] = run.initial_style_loss, run.style_loss
    figures[_score_name(run)] = run.initial_score, run.score
    figures["embeddings"] = None, run.frames[-1].embedding_score if run.frames else None
    if run.initial_fitness is None:
        figures["loss"] = run.initial_loss, run.loss
    figures["fitness"] = run.initial_fitness, run.fitness
    return {name: (_shown(old), _shown(new)) for name, (old, new) in figures.items()}


def _by_step(run: AimedResult) -> Table:
    table = table_of(*map(numbers, ("step", "BLEU", _score_name(run), "embeddings")), prose("text"))
    spacing = -(-len(run.frames) // _FRAMES_SHOWN)
    for frame in [*run.frames[:-1:spacing], run.frames[-1]]:
        scores = map(_shown, (frame.score, frame.embedding_score))
        text = marked(frame.sentence, run.seed_sentence.lower(), "bold")
        table.add_row(str(frame.step), f"{frame.bleu:.0f}", *scores, text)
    return table


def _front(run: AimedResult) -> Table:
    table = table_of(numbers(_score_name(run)), numbers("loss"), prose("the front"))
    for point in run.front:
        table.add_row(_shown(point.score), _shown(point.loss), point.sentence)
    return table


def _drop_off(curves: Sequence[DropOff]) -> Table:
    table = table_of(*map(numbers, ("layer", "unit", "runs", "BLEU 50 at step", "BLEU 0 at step")))
    for curve in curves:
        steps = ("never" if step is None else step for step in (curve.half_step, curve.zero_step))
        table.add_row(*map(str, (curve.layer, curve.unit, curve.runs, *steps)))
    return table


def _score_name(run: AimedResult) -> str:
    return "activation" if isinstance(run, DreamResult) else "score"


def _shown(value: float | None) -> str:
    return "" if value is None else f"{value:.{0 if abs(value) >= 100 else 2}f}"
