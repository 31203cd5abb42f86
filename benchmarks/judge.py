"""How well the judge tells fit sentences from unfit ones, beside a model's loss alone.

TUCKUTE has the columns sentence, sense and grammaticality, and LAU sentence and rating.
The search's results are in `held-out.tsv`, model-labelled. No head was fitted to any of the three.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.core.sentence import capitalised, parse_all
from contrasent.options.search import SearchSettings
from support import all_seeds, load, losses, print_table

SMALL = "HuggingFaceTB/SmolLM2-135M"
SAMPLE, MOST_REFUSED = 300, 0.1


def rows(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def main(tuckute: Path, lau: Path, judge: str, device: str) -> None:
    rated = rows(tuckute)
    rated = [rated[n] for n in np.random.default_rng(0).permutation(len(rated))[:SAMPLE]]
    results = rows(Path(__file__).with_name("held-out.tsv"), "\t")
    sets = {
        "Tuckute et al.": {
            r["sentence"]: min(float(r["sense"]), float(r["grammaticality"])) >= 5 for r in rated
        },
        "Lau et al.": {capitalised(r["sentence"]): float(r["rating"]) >= 3 for r in rows(lau)},
        "results": {r["sentence"]: r["fit"] == "1" for r in results},
        "seeds": dict.fromkeys(all_seeds(), True),
    }
    models, table = load([judge, SMALL], device), []
    refusals: list[bool] = []
    for name, labels in sets.items():
        texts, is_fit = list(labels), np.array(list(labels.values()))
        fitness = np.array(models[judge].fitness(parse_all(texts)))
        ranks = fitness, -np.array(losses(models[SMALL], texts))
        aucs = ["" if is_fit.all() else f"{roc_auc_score(is_fit, r):.2f}" for r in ranks]
        refused = fitness < SearchSettings().strictness
        shares = [f"{refused[k].sum()} of {k.sum()}" for k in (is_fit, ~is_fit)]
        table.append([name, *aucs, *shares])
        refusals += [] if name == "results" else refused[is_fit].tolist()
    print_table(["sentences", "AUC, judge", "AUC, loss", "fit, refused", "unfit, refused"], table)
    if np.mean(refusals) > MOST_REFUSED:
        raise SystemExit(f"it refuses {np.mean(refusals):.0%} of the natural sentences")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tuckute", "lau"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--judge", default=DEFAULT_JUDGE)
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
