"""Pairs for GPT-2 against RoBERTa, both ways round, each scored afresh by `surprisal`.

It keeps the job's results in FOLDER, prints Markdown, and exits with 1 if a target is missed.
"""

import argparse
from pathlib import Path
from statistics import median

from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.schemas.probability_specs import PairsSpec, SurprisalSpec
from contrasent.schemas.results import PairResult, SurprisalResult
from contrasent.schemas.slices import RUNS_PER_SLICE
from contrasent.schemas.spec import DEFAULT_PROPOSER
from support import GPT2, ROBERTA, all_seeds, load, print_table, run, run_once

DROP_TARGET = 15


def main(folder: Path, every: int, device: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    spec = PairsSpec(sentences=all_seeds()[::every], models=[GPT2, ROBERTA])
    spec = spec.with_defaults(DEFAULT_PROPOSER, DEFAULT_JUDGE)
    path = folder / "pairs.json"
    found = run_once(spec, load(spec.model_names(), device), path, at_once=RUNS_PER_SLICE)
    pairs = found.of_kind(PairResult)
    texts = [*spec.sentences, *(pair.sentence for pair in pairs)]
    afresh = {}
    for name in spec.models:  # loaded again, so that no cache answers
        read = run(SurprisalSpec(sentences=texts, model=name), load([name], device))
        afresh[name] = {one.sentence: one.log_prob for one in read.of_kind(SurprisalResult)}

    def drop(pair: PairResult, model: str) -> float:
        return afresh[model][pair.seed_sentence] - afresh[model][pair.sentence]

    triplets = zip(pairs[::2], pairs[1::2], strict=True)
    print_table(
        ["seed", *(f"{contest.accept} accepts" for contest in spec.contests)],
        [
            [a.seed_sentence, *(f"{p.sentence} ({p.score:.0f})" for p in (a, b))]
            for a, b in triplets
        ],
    )
    kept = sum(drop(pair, pair.accept) <= 0 for pair in pairs)
    typical = median(drop(pair, pair.reject) for pair in pairs)
    print(f"{kept} of {len(pairs)} meet the constraint, with a median drop of {typical:.1f} nats.")
    if kept < len(pairs) or typical < DROP_TARGET:
        raise SystemExit("a target is missed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--every", type=int, default=6, help="take one in so many of the 36 seeds")
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
