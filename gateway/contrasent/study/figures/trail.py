"""A run's accepted edits, one sentence a line (thesis, figures 3-1 to 3-3)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, HPacker, TextArea
from matplotlib.patches import Patch

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.schemas.results import HistoryEntry, Step, SynthesisResult
from contrasent.study.figures.canvas import GREY, colour, legend, objective_label
from contrasent.study.figures.selection import Selection

_MOST_LINES = 400  # a PNG cannot be much taller
_NEW = {"color": colour(0), "weight": "bold"}
_GONE = {"color": colour(3), "style": "italic"}

Span = tuple[str, dict[str, str]]


@dataclass(frozen=True)
class _Line:
    label: str
    score: float | None  # a sweep gives few of its steps an exact one
    spans: list[Span]


def draw(selection: Selection) -> Figure:
    series = selection.one_run()
    (run,) = series.searches()
    steps = run.history if run.trail is None else run.trail
    if len(steps) > _MOST_LINES:
        raise InputError(
            f"the run has {len(steps)} edits, and a figure holds {_MOST_LINES}; "
            "plot its convergence, or read them in the results"
        )
    lines = list(_lines(run, steps))
    longest = max(sum(len(text) + 1 for text, _ in line.spans) for line in lines)
    figure = Figure((3.6 + 0.085 * longest, 1.5 + 0.27 * len(lines)))
    scores, texts = figure.subplots(1, 2, sharey=True, width_ratios=[2.6, 0.085 * longest])
    rows = range(len(lines))
    known = [(line.score, row) for row, line in enumerate(lines) if line.score is not None]
    scores.plot(*zip(*known, strict=True), "o-", color=GREY, mfc="black", mec="black", ms=4)
    scores.set_yticks(rows, [line.label for line in lines])
    scores.set(xlabel=objective_label(series.settings), ylim=(len(lines) - 0.5, -0.5))
    scores.set_ylabel("evaluation" if run.trail is None else "")
    texts.set_axis_off()
    for row, line in enumerate(lines):
        ink = "none" if line.score is None else "#555555"  # so that the words line up
        _write(texts, row, [(f"{line.score or 0:.3f} ", {"color": ink}), *line.spans])
    handles = [Patch(color=style["color"]) for style in (_NEW, _GONE)]
    legend(figure, handles, ["added, in bold", "[removed]"])
    return figure


def _lines(run: SynthesisResult, steps: Sequence[Step]) -> Iterator[_Line]:
    """Without the closing punctuation, which no edit touches."""
    yield _Line("seed", run.initial_score, _plain(run.seed_sentence))
    before = run.seed_sentence
    scores = {one.sentence: one.score for one in run.history} | {run.sentence: run.score}
    scores |= {one.sentence: one.score for one in run.front}
    for step in steps:
        label = str(step.evaluation) if isinstance(step, HistoryEntry) else ""
        yield _Line(label, scores.get(step.sentence), _marked(before, step))
        before = step.sentence
    if _plain(run.sentence) != _plain(before):  # it stepped down, or was re-ranked
        yield _Line("returned", run.score, _plain(run.sentence))


def _plain(text: str) -> list[Span]:
    return [(" ".join(Sentence.parse(text).words), {})]


def _marked(before: str, step: Step) -> list[Span]:
    words, start = Sentence.parse(step.sentence).words, step.position
    old = Sentence.parse(before).words
    gone = () if step.edit == "insert" else old[start : start + step.width]
    end = start + len(gone) + len(words) - len(old)
    spans: list[Span] = [
        (" ".join(words[:start]), {}),
        (f"[{' '.join(gone)}]" if gone else "", _GONE),
        (" ".join(words[start:end]), _NEW),
        (" ".join(words[end:]), {}),
    ]
    return [span for span in spans if span[0]]


def _write(axes: Axes, row: int, spans: list[Span]) -> None:
    pieces = [TextArea(text, textprops=dict(style)) for text, style in spans]
    box = HPacker(children=[*pieces], align="baseline", pad=0, sep=4)
    axes.add_artist(
        AnnotationBbox(
            box,
            (0, row),
            xycoords=axes.get_yaxis_transform(),
            box_alignment=(0, 0.5),
            frameon=False,
        )
    )
