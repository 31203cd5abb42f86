"""Fluent dreams for ten of BERT's units, against the most exciting sentences of a corpus.

CORPUS is a table with the column text. It prints Markdown, and exits with 1 if a target is missed.
"""

import argparse
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.io.lists import read_corpus
from contrasent.io.text import Layout
from contrasent.tasks.dream import DreamSpec
from contrasent.tasks.excite import ExciteSpec
from contrasent.tasks.methods import DEFAULT_MODEL
from contrasent.tasks.score import ScoreResult
from support import REFEREE, drawn_neurons, job_of, load, losses, print_table, run_once, seeds

UNITS, WINS_TARGET, LOSS_TARGET = 10, 9, 5.5
LENGTH: dict[str, Any] = {"min_words": 8, "max_words": 14}


def main(corpus: Path, folder: Path, device: str) -> None:
    texts = read_corpus(corpus, Layout(column="text", as_typed=True)).texts
    models = load([DEFAULT_MODEL, DEFAULT_JUDGE], device)
    folder.mkdir(parents=True, exist_ok=True)
    neurons, bests, dreams = drawn_neurons(UNITS), [], []
    for layer, unit in neurons:
        baseline = job_of(ExciteSpec, sentences=texts, layer=layer, unit=unit, top=1, **LENGTH)
        found = run_once(baseline, models, folder / f"corpus-{layer}-{unit}.json")
        bests += found.of_kind(ScoreResult)
    for (layer, unit), seed in zip(neurons, seeds(), strict=False):
        spec = job_of(DreamSpec, sentences=[seed], layer=[layer], unit=[unit], **LENGTH)
        dreams += run_once(spec, models, folder / f"dream-{layer}-{unit}.json").of_kind(ScoreResult)
    loss = losses(load([REFEREE], device)[REFEREE], [dream.sentence for dream in dreams])
    rows = [
        [
            *map(str, neuron),
            f"{best.score:.2f}",
            f"{dream.score:.2f}",
            f"{nats:.1f}",
            dream.sentence,
        ]
        for neuron, best, dream, nats in zip(neurons, bests, dreams, loss, strict=True)
    ]
    print_table(["layer", "unit", "corpus", "dream", "loss", "dreamed sentence"], rows)
    wins = np.sum([dream.score > best.score for dream, best in zip(dreams, bests, strict=True)])
    print(f"{wins} of {UNITS} beat the corpus, with a median loss of {median(loss):.2f}.")
    if wins < WINS_TARGET or median(loss) > LOSS_TARGET:
        raise SystemExit("a target is missed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "folder"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
