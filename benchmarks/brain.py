"""Response maps on fMRI data, and whether the JSD tracks the distance between their predictions.

It runs the commands as a user would, writes to a folder, and prints its tables as Markdown.
"""

import argparse
import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import stats

from contrasent.api.stored import read_results
from contrasent.io.lists import read_responses
from contrasent.study.reports import Encoding
from contrasent.tasks.score import ScoreResult
from support import CONTRASENT, print_table

COHORT = ["openai-community/gpt2", "FacebookAI/roberta-base"]


def contrasent(*arguments: object) -> None:
    subprocess.run([*CONTRASENT, *map(str, arguments)], check=True, stdout=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="sentences and responses, as `encode` reads them")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--held-out", type=int, default=300)
    parser.add_argument("--vocabulary-size", type=int, default=500)
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    folder, device = given.folder, f"--device={given.device}"
    folder.mkdir(parents=True, exist_ok=True)

    fits = []
    for number, model in enumerate(COHORT):
        output = folder / f"encoding-{number}.json"
        contrasent("encode", given.table, "--model", model, "--output", output, device)
        fits.append(Encoding.model_validate_json(output.read_bytes()))
    print_table(
        ["held-out r", "layer", *(f"`{response.name}`" for response in fits[0].responses)],
        [[f.model.name, str(f.layer), *(f"{r.r:.3f}" for r in f.responses)] for f in fits],
    )

    split(given.table, folder, given.held_out)
    maps = [folder / f"map-{number}.safetensors" for number in range(len(COHORT))]
    for model, saved in zip(COHORT, maps, strict=True):
        contrasent("encode", folder / "fitted.csv", "--model", model, "--save", saved, device)
    job = ["--models", ",".join(COHORT), "--input", folder / "held-out.txt", device]
    scores = {}
    for objective in ("jsd", "brain", "brain-rms"):
        flags = [f"--map={saved}" for saved in maps if objective != "jsd"]
        flags += [f"--objective={objective}", f"--vocabulary-size={given.vocabulary_size}"]
        contrasent("score", *job, *flags, "--output", folder / f"{objective}.json")
        scores[objective] = [
            r.score for r in read_results(folder / f"{objective}.json").of_kind(ScoreResult)
        ]

    figures = [f"--save={folder}/scatter.{format}" for format in ("png", "svg")]
    contrasent("plot", "scatter", folder / "jsd.json", folder / "brain.json", *figures)
    rows = []
    for objective in ("brain", "brain-rms"):
        found = stats.pearsonr(scores["jsd"], scores[objective])
        r, (low, high) = found.statistic, found.confidence_interval()
        cells = [f"{r:.2f}", f"{low:.2f} to {high:.2f}", f"{r**2:.3f}", f"{found.pvalue:.2g}"]
        rows.append([f"`{objective}`", *cells])
    print_table(["JSD against", "r", "95% interval", "R²", "p"], rows)


def split(table: Path, folder: Path, held_out: int) -> None:
    measured = read_responses(table)
    texts = [sentence.text for sentence in measured.sentences]
    chosen = np.random.default_rng(0).choice(sorted(set(texts)), held_out, replace=False)
    (folder / "held-out.txt").write_text("\n".join(chosen), encoding="utf-8")
    with (folder / "fitted.csv").open("w", encoding="utf-8", newline="") as file:
        rows = zip(texts, measured.values.tolist(), strict=True)
        csv.writer(file).writerows(
            [["sentence", *measured.names], *([t, *v] for t, v in rows if t not in chosen)]
        )


if __name__ == "__main__":
    main()
