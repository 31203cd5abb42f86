"""One run of the method sleeptalk: its text, BLEU and score by step (Yue and Samson, figure 4)."""

from matplotlib.figure import Figure

from contrasent.study.figures.canvas import colour, objective_label, wrapped
from contrasent.study.figures.selection import Selection

_TEXTS = 11


def draw(selection: Selection) -> Figure:
    series = selection.one_run()
    (run,) = series.with_frames()
    frames, steps = run.frames, [frame.step for frame in run.frames]
    spacing = -(-(len(frames) - 1) // (_TEXTS - 1)) or 1
    shown = [
        (str(f.step), f"{f.bleu:.0f}", wrapped(f.sentence, 100))
        for f in [*frames[:-1:spacing], frames[-1]]
    ]
    rows = [("step", "BLEU", "text"), ("seed", "", wrapped(run.seed_sentence, 100)), *shown]
    heights = [text.count("\n") + 1.4 for *_, text in rows]

    figure = Figure((8.4, 2.9 + 0.16 * sum(heights)))
    panels = figure.subplot_mosaic("bs\ntt", height_ratios=[2.4, 0.16 * sum(heights)])
    panels["b"].plot(steps, [frame.bleu for frame in frames], ".-", color=colour(0))
    panels["b"].set(title="BLEU against the seed", xlabel="step", ylim=(-3, 103))
    scores = panels["s"]
    scores.plot(
        steps, [f.embedding_score for f in frames], "--", color=colour(1), label="embeddings"
    )
    read = [(frame.step, frame.score) for frame in frames if frame.score is not None]
    scores.plot(*zip(*read, strict=True), ".-", color=colour(2), label="text, fed back in")
    scores.set(title=objective_label(series.settings).capitalize(), xlabel="step")
    scores.legend()

    table, top = panels["t"], 0.0
    table.set_axis_off()
    table.set_ylim(sum(heights), 0)
    for row, height in zip(rows, heights, strict=True):
        weight = "normal" if top else "bold"
        for x, side, cell in zip((0.03, 0.09, 0.11), ("right", "right", "left"), row, strict=True):
            table.text(x, top, cell, ha=side, va="top", size=9, weight=weight, in_layout=False)
        top += height
    return figure
