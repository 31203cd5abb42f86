"""Pairs for GPT-2 against RoBERTa, both ways round, each scored afresh by `surprisal`.

It keeps the job's results in FOLDER, prints Markdown, and exits with 1 if a target is missed.
"""

import argparse
from pathlib import Path
from statistics import median
from typing import Any

from contrasent.core.judging import DEFAULT_JUDGE
from contrasent.schemas.probability_specs import PairsSpec, SurprisalSpec
from contrasent.schemas.results import PairResult, SurprisalResult
from contrasent.schemas.slices import RUNS_PER_SLICE
from contrasent.schemas.spec import DEFAULT_PROPOSER
from support import GPT2, REFEREE, ROBERTA, load, losses, print_table, run, run_once, seeds

EVALUATIONS, DROP_TARGET = 1000, 10


def main(folder: Path, device: str, no_fluency: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    plain: dict[str, Any] = {"fluency": False, "max_evaluations": EVALUATIONS}
    spec = PairsSpec(sentences=seeds(), models=[GPT2, ROBERTA], **(plain if no_fluency else {}))
    spec = spec.with_defaults(DEFAULT_PROPOSER, DEFAULT_JUDGE)
    path = folder / ("no-fluency.json" if no_fluency else "default.json")
    found = run_once(spec, load(spec.model_names(), device), path, at_once=RUNS_PER_SLICE)
    pairs = found.of_kind(PairResult)
    texts = [*seeds(), *(pair.sentence for pair in pairs)]
    afresh = {}
    for name in spec.models:  # loaded again, so that no cache answers
        read = run(SurprisalSpec(sentences=texts, model=name), load([name], device))
        afresh[name] = {one.sentence: one.log_prob for one in read.of_kind(SurprisalResult)}
    loss = dict(zip(texts, losses(load([REFEREE], device)[REFEREE], texts), strict=True))

    def drop(pair: PairResult, model: str) -> float:
        return afresh[model][pair.seed_sentence] - afresh[model][pair.sentence]

    rows, met = [], True
    for accept, reject in spec.contests:
        own = [pair for pair in pairs if pair.accept == accept]
        drops, kept = [drop(p, reject) for p in own], sum(drop(p, accept) <= 0 for p in own)
        spread = f"{median(drops):.1f} ({min(drops):.1f} to {max(drops):.1f})"
        typical = median(loss[pair.sentence] for pair in own)
        rows.append([accept, reject, f"{kept} of {len(own)}", spread, f"{typical:.1f}"])
        met &= kept == len(own) and median(drops) >= DROP_TARGET
    print_table(["accepts", "rejects", "constraint met", "median drop", "median loss"], rows)
    print(f"The seeds' median loss is {median(map(loss.__getitem__, seeds())):.1f}.\n")
    triplets = zip(pairs[::2], pairs[1::2], strict=True)
    print_table(
        ["seed", *(f"{contest.accept} accepts" for contest in spec.contests)],
        [
            [a.seed_sentence, *(f"{p.sentence} ({p.score:.0f})" for p in (a, b))]
            for a, b in triplets
        ],
    )
    if not met:
        raise SystemExit("a target is missed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--no-fluency", action="store_true", help=f"for {EVALUATIONS} evaluations")
    main(**vars(parser.parse_args()))
