"""Pairs for GPT-2 against RoBERTa, both ways round, each scored afresh by `surprisal`.

It keeps the job's results in FOLDER, prints Markdown, and exits with 1 if a target is missed.
"""

import argparse
from pathlib import Path
from statistics import median

from contrasent.jobs.slices import RUNS_PER_SLICE
from contrasent.tasks.pairs import PairResult, PairsSpec, contests_of
from contrasent.tasks.surprisal import SurprisalResult, SurprisalSpec
from support import GPT2, ROBERTA, all_seeds, job_of, load, print_table, run, run_once

DROP_TARGET = 15


def main(folder: Path, every: int, device: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    spec = job_of(PairsSpec, sentences=all_seeds()[::every], models=[GPT2, ROBERTA])
    path = folder / "pairs.json"
    found = run_once(spec, load(spec.model_names(), device), path, at_once=RUNS_PER_SLICE)
    pairs = found.of_kind(PairResult)
    texts = [*spec.sentences, *(pair.sentence for pair in pairs)]
    afresh = {}
    for name in spec.cohort():  # loaded again, so that no cache answers
        read = run(job_of(SurprisalSpec, sentences=texts, model=name), load([name], device))
        afresh[name] = {one.sentence: one.log_prob for one in read.of_kind(SurprisalResult)}

    def drop(pair: PairResult, model: str) -> float:
        return afresh[model][pair.seed_sentence] - afresh[model][pair.sentence]

    triplets = zip(pairs[::2], pairs[1::2], strict=True)
    print_table(
        ["seed", *(f"{accept} accepts" for accept, _ in contests_of(dict(spec)))],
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
