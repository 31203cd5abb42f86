"""Figures 4 to 6 of Yue and Samson on BERT, and whether earlier layers do drop faster.

It writes its results and figures to a folder, and prints its table as Markdown.
"""

import argparse
from pathlib import Path
from statistics import median
from typing import Any

from scipy.stats import spearmanr

from contrasent.study.canvas import Selection
from contrasent.tasks.dream import DreamResult, DreamSpec
from contrasent.tasks.methods import DEFAULT_MODEL
from contrasent.tasks.task import Results
from support import job_of, load, print_table, run_once, save_figure

TEXTS = [
    "It was the grey mare all right, and she was lame; nobody had ever seen an animal so proud and "
    "tired standing in the rain.",
    "The council voted on Tuesday to repair the bridge, although the money will not arrive until "
    "the end of next year.",
]
LAYERS, UNITS = [1, 2, 4, 8, 12], [0, 1, 2]
SWEEPS: dict[str, dict[str, Any]] = {
    "default": {"method": "sleeptalk", "steps": 200},
    "plain": {"method": "sleeptalk", "steps": 80, "rate": 0.03, "normalize": False, "every": 8},
    "paper": {"preset": "paper", "steps": 20, "every": 2},
}


def half_steps(found: Results) -> dict[int, list[int]]:
    """By layer, each run's first step with a BLEU of 50 or less, or one past its last."""
    steps: dict[int, list[int]] = {layer: [] for layer in LAYERS}
    for run in found.of_kind(DreamResult):
        low = (frame.step for frame in run.frames if frame.bleu <= 50)
        steps[run.layer].append(next(low, run.evaluations + 1))
    return steps


def main(folder: Path, device: str) -> None:
    models = load([DEFAULT_MODEL], device)
    folder.mkdir(parents=True, exist_ok=True)
    spec = job_of(
        DreamSpec, sentences=TEXTS[:1], layer=[8], unit=[0], method="sleeptalk", steps=200
    )
    one = Selection({"one": run_once(spec, models, folder / "one.json")})
    for figure in ("steps", "drift", "dreamed-words"):
        save_figure(figure, one, folder)
    rows = []
    for name, settings in SWEEPS.items():
        spec = job_of(DreamSpec, sentences=TEXTS, layer=LAYERS, unit=UNITS, **settings)
        found = run_once(spec, models, folder / f"{name}.json")
        if name == "default":
            save_figure("drop-off", Selection({name: found}), folder)
        steps = half_steps(found)
        rho = spearmanr([(layer, step) for layer in LAYERS for step in steps[layer]])
        cells = [f"{median(s):g} ({min(s)} to {max(s)})" for s in steps.values()]
        rows.append([name, *cells, f"{rho.statistic:.2f}"])
    print_table(["steps to BLEU 50", *(f"layer {n}" for n in LAYERS), "Spearman"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
