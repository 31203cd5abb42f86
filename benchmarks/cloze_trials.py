"""The search for one cloze trial.

It keeps the results in FOLDER, with their prefixes in prefixes.txt for `blind.py`, prints Markdown,
and exits with 1 if a target is missed.
"""

import argparse
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.spatial.distance import jensenshannon

from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import most_frequent
from contrasent.jobs.slices import RUNS_PER_SLICE
from contrasent.study.standin import with_rest
from contrasent.tasks.synthesize import SynthesisResult, SynthesizeSpec
from support import GPT2, ROBERTA, all_seeds, interval, job_of, load, print_table, run_once

TARGET = 0.45


def main(folder: Path, first: int, sentences: int, device: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    models, words = load([DEFAULT_JUDGE, GPT2, ROBERTA], device), most_frequent()
    texts = all_seeds()[first : first + sentences]
    spec = job_of(SynthesizeSpec, sentences=texts, models=[GPT2, ROBERTA], objective="cloze")
    found = run_once(spec, models, folder / f"from-{first}.json", at_once=RUNS_PER_SLICE)
    runs = [run for run in found.of_kind(SynthesisResult) if run.peak]
    prefixes = [Sentence.parse(r.sentence).prefixes()[r.peak.position] for r in runs if r.peak]
    (folder / "prefixes.txt").write_text("".join(f"{p}\n" for p in prefixes), encoding="utf-8")
    read = [
        np.exp(with_rest(models[m].next_word(prefixes, words, 0, False))) for m in (GPT2, ROBERTA)
    ]
    values = np.square(jensenshannon(read[0], read[1], axis=1)).tolist()
    values += [0] * (len(texts) - len(runs))
    names = [*words.words, "(another)"]
    likeliest = ([f"{names[row.argmax()]} {row.max():.0%}" for row in own] for own in read)
    cells = zip(prefixes, (f"{value:.2f}" for value in values), *likeliest, strict=False)
    print_table(["prefix", "JSD", "GPT-2", "RoBERTa"], list(cells))
    means = interval([run.initial_score for run in runs], 3), interval(values, 3)
    evaluations = f"{fmean(run.evaluations for run in runs):.0f}"
    print_table(["seeds' best cuts", "results", "evaluations"], [[*means, evaluations]])
    if fmean(values) < TARGET:
        raise SystemExit("a target is missed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument(
        "--first", type=int, default=12, help="The seeds before it were for tuning."
    )
    parser.add_argument("--sentences", type=int, default=12)
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
