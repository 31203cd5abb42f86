"""Figures of searches and of scored sentences."""

from collections.abc import Iterator, Sequence
from textwrap import fill

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, HPacker, TextArea
from numpy.typing import NDArray

from contrasent.core.errors import InputError
from contrasent.core.files import Values
from contrasent.core.limits import WORDS_PER_MODEL
from contrasent.core.sentence import Sentence
from contrasent.study.canvas import GREY, WHOLE_TICKS, Selection, colour, dashes, with_legend
from contrasent.tasks.synthesize import HistoryEntry, Step, SynthesisResult

_POINTS = 1000
_MOST_LINES = 400  # a PNG cannot be much taller
_SCORE_IT = "run `contrasent score` on it, with the objective jsd or cosine, and plot that"
_NEW = {"color": colour(0), "weight": "bold"}
_GONE = {"color": colour(3), "style": "italic"}

Span = tuple[str, dict[str, str]]
Line = tuple[str, float | None, list[Span]]  # a sweep gives few of its steps an exact score


def draw_convergence(selection: Selection) -> Figure:
    """The best score so far, as a mean over runs with its SD (thesis, figure 3-4)."""
    series = selection.all_runs()
    objective = series[0].objective
    if any(one.objective != objective for one in series):
        raise InputError("these runs have different objectives; choose one file or `setting`")
    figure = Figure((7, 4.4))
    axes = figure.subplots()
    lines, labels = [], []
    for number, one in enumerate(series):
        runs = one.searches()
        last = max(run.evaluations for run in runs)
        evaluations = np.unique(np.linspace(0, last, _POINTS).astype(np.int64))
        curves = best_so_far(runs, evaluations)
        mean = curves.mean(0)
        lines += axes.plot(evaluations, mean, dashes(number) if last else "o", color=colour(number))
        labels.append(f"{one.label} (n = {len(runs)})")
        if len(runs) > 1:
            spread = curves.std(0, ddof=1)
            band = mean - spread, mean + spread
            axes.fill_between(evaluations, *band, color=colour(number), alpha=0.13, lw=0)
    axes.locator_params("x", **WHOLE_TICKS)
    axes.margins(x=0)
    axes.set(title="Best score so far: mean and SD", xlabel="evaluations", ylabel=objective)
    return with_legend(figure, lines, labels)


def best_so_far(runs: Sequence[SynthesisResult], evaluations: NDArray[np.int64]) -> Values:
    """(runs, evaluations). A run that has stopped keeps its last score."""
    curves = []
    for run in runs:
        # Results of version 0.1 have only the history.
        seen = [(one.evaluation, one.score) for one in run.best_scores]
        seen += [(move.evaluation, move.score) for move in run.history]
        times, scores = zip(*sorted([(0, run.initial_score), *seen]), strict=True)
        best = np.maximum.accumulate(scores)
        curves.append(best[np.searchsorted(times, evaluations, side="right") - 1])
    return np.array(curves)


def draw_top_words(selection: Selection) -> Figure:
    """Each model's five likeliest words at the most controversial position (thesis, figure A-1)."""
    series = selection.one_run()
    (run,) = series.runs
    if run.peak is None:
        cause = f"sentence {run.index + 1} of {series.source} has no next words on record"
        raise InputError(f"{cause}; {_SCORE_IT}")
    probabilities = np.array(run.peak.probabilities)  # (models, words)
    order = np.argsort(-probabilities.max(0), kind="stable")
    probabilities, words = probabilities[:, order], [run.peak.words[i] for i in order]
    count = len(probabilities)

    figure = Figure((max(7, 0.11 * len(words) * (count + 1)), 4.4))
    axes = figure.subplots()
    width = 0.8 / count
    for number, row in enumerate(probabilities):
        places = np.arange(len(words)) + (number - (count - 1) / 2) * width
        bars = axes.bar(places, row, width, color=colour(number), alpha=0.3)
        for place in np.argsort(-row, kind="stable")[:WORDS_PER_MODEL]:
            bars[place].set_alpha(1)
    axes.set_xticks(range(len(words)), words, rotation=45, ha="right", rotation_mode="anchor")
    position = run.peak.position
    prefix = Sentence.parse(run.sentence).prefixes()[position]
    axes.set_title(fill(f"After “{prefix}”, which scores {run.positions[position]:.3f}", 85))
    axes.set(xlabel="next word (a pale bar is outside that model's top five)", ylabel="probability")
    return with_legend(figure, list(map(colour, range(count))), series.settings["models"])


def draw_positions(selection: Selection) -> Figure:
    """The objective after each word of a sentence."""
    series = selection.one_run()
    (run,) = series.runs
    if not run.positions:
        raise InputError(f"the objective of {series.source} takes a sentence whole; {_SCORE_IT}")
    words = Sentence.parse(run.sentence).words
    figure = Figure((max(7, 0.3 * len(words)), 4))
    axes = figure.subplots()
    axes.bar(range(len(words)), run.positions, color=colour(0))
    mean = axes.axhline(run.score, color=GREY, linestyle="--")
    axes.set_xticks(range(len(words)), words, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_title(fill(run.sentence, 85))
    axes.set(xlabel="the next word is predicted after", ylabel=series.objective)
    return with_legend(figure, [mean], [f"the sentence's score, {run.score:.3f}"])


def draw_trail(selection: Selection) -> Figure:
    """A run's accepted edits, one sentence a line (thesis, figures 3-1 to 3-3)."""
    series = selection.one_run()
    (run,) = series.searches()
    steps = run.history if run.trail is None else run.trail
    if len(steps) > _MOST_LINES:
        raise InputError(
            f"the run has {len(steps)} edits, and a figure holds {_MOST_LINES}; "
            "plot its convergence, or read them in the results"
        )
    labels, exact, lines = zip(*_lines(run, steps), strict=True)
    longest = max(sum(len(text) + 1 for text, _ in line) for line in lines)
    figure = Figure((3.6 + 0.085 * longest, 1.5 + 0.27 * len(lines)))
    scores, texts = figure.subplots(1, 2, sharey=True, width_ratios=[2.6, 0.085 * longest])
    known = [(score, row) for row, score in enumerate(exact) if score is not None]
    scores.plot(*zip(*known, strict=True), "o-", color=GREY, mfc="black", mec="black", ms=4)
    scores.set_yticks(range(len(lines)), labels)
    scores.set(xlabel=series.objective, ylim=(len(lines) - 0.5, -0.5))
    scores.set_ylabel("evaluation" if run.trail is None else "")
    texts.set_axis_off()
    for row, (score, line) in enumerate(zip(exact, lines, strict=True)):
        ink = "none" if score is None else "#555555"  # so that the words line up
        _write(texts, row, [(f"{score or 0:.3f} ", {"color": ink}), *line])
    return with_legend(figure, [_NEW["color"], _GONE["color"]], ["added, in bold", "[removed]"])


def draw_scatter(selection: Selection) -> Figure:
    """Two scorings of the same sentences, such as JSD and brain distance (thesis, figure 2-1)."""
    series = selection.all_runs()
    if len(series) != 2:
        raise InputError(
            "this figure needs two files: the results of `score` on the same sentences, with one "
            "objective in each"
        )
    first, second = ({run.sentence: run.score for run in one.runs} for one in series)
    if unpaired := sorted(first.keys() ^ second.keys()):
        raise InputError(
            f"{len(unpaired)} sentences are in only one of the files, such as {unpaired[0]!r}; "
            "score the same sentences in both"
        )
    x, y = np.array([(first[sentence], second[sentence]) for sentence in first]).T
    if len(x) < 3 or not (np.ptp(x) and np.ptp(y)):
        raise InputError("a correlation needs three or more sentences whose scores differ")

    line = scipy.stats.linregress(x, y)
    figure = Figure((6, 4.6))
    axes = figure.subplots()
    axes.scatter(x, y, 14, colour(0), alpha=0.6, linewidths=0)
    ends = np.array([x.min(), x.max()])
    axes.plot(ends, line.intercept + line.slope * ends, color=colour(3))
    r = line.rvalue
    axes.set_title(f"r = {r:.2f}, R² = {r**2:.3f}, p = {line.pvalue:.2g}, n = {len(x)}")
    axes.set(xlabel=series[0].objective, ylabel=series[1].objective)
    return figure


def draw_front(selection: Selection) -> Figure:
    """One search's front: the sentences that no other beats in both score and fluency."""
    series = selection.one_run()
    (run,) = series.searches()
    if not run.front:
        raise InputError(f"{series.source} has no front; plot a search that judged fluency")
    listing = "\n".join(fill(f"{n}. {one.sentence}", 90) for n, one in enumerate(run.front, 1))
    height = 0.17 * (listing.count("\n") + 1)
    figure = Figure((7, 3.8 + height))
    axes, below = figure.subplots(2, height_ratios=[3.2, height])
    losses, scores = [point.loss for point in run.front], [point.score for point in run.front]
    axes.plot(losses, scores, "o-", drawstyle="steps-pre", color=colour(0), label="front")
    for number, place in enumerate(zip(losses, scores, strict=True), 1):
        axes.annotate(str(number), place, (-4, 5), textcoords="offset points", ha="right", size=9)
    if run.initial_loss is not None:
        axes.plot(run.initial_loss, run.initial_score, "s", color=GREY, label="seed")
    axes.set(xlabel="loss under the judge (nats a word)", ylabel=series.objective)
    axes.legend()
    below.set_axis_off()
    below.text(0, 1, listing, va="top", size=9, in_layout=False)
    return figure


def _lines(run: SynthesisResult, steps: Sequence[Step]) -> Iterator[Line]:
    """Each one's label, score and text, without the closing punctuation, which no edit touches."""
    yield "seed", run.initial_score, _plain(run.seed_sentence)
    before = run.seed_sentence
    scores = {one.sentence: one.score for one in run.history} | {run.sentence: run.score}
    scores |= {one.sentence: one.score for one in run.front}
    for step in steps:
        label = str(step.evaluation) if isinstance(step, HistoryEntry) else ""
        yield label, scores.get(step.sentence), _marked(before, step)
        before = step.sentence
    if _plain(run.sentence) != _plain(before):  # it stepped down, or was re-ranked
        yield "returned", run.score, _plain(run.sentence)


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
    place = axes.get_yaxis_transform()
    line = AnnotationBbox(box, (0, row), xycoords=place, box_alignment=(0, 0.5), frameon=False)
    axes.add_artist(line)
