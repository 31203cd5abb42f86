"""The default search, in jobs of twelve seeds: its scores, and whether it stays on their topics.

It keeps the results in FOLDER, for `blind.py`, prints Markdown, and exits with 1 if a target is
missed. An embedding that no search calls says which of a job's seeds each result is nearest.
"""

import argparse
from functools import partial
from pathlib import Path
from statistics import fmean

from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.jobs.slices import RUNS_PER_SLICE
from contrasent.tasks.synthesize import SynthesisResult, SynthesizeSpec
from support import (
    GPT2,
    ROBERTA,
    all_seeds,
    embedder,
    interval,
    job_of,
    load,
    print_table,
    run_once,
    timed,
)

SCORE_TARGET, NEAREST_TARGET, PER_JOB = 0.28, 0.8, 12


def main(folder: Path, models: list[str], sentences: int, device: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    loaded, texts = load([DEFAULT_JUDGE, *models], device), all_seeds()[:sentences]
    jobs = []
    for start in range(0, len(texts), PER_JOB):
        spec = job_of(SynthesizeSpec, sentences=texts[start : start + PER_JOB], models=models)
        path = folder / f"from-{start}.json"
        seconds, found = timed(partial(run_once, spec, loaded, path, at_once=RUNS_PER_SLICE))
        jobs.append(found.of_kind(SynthesisResult))
        print(f"{path} took {seconds / len(jobs[-1]):.1f} s a sentence.\n")
        print_table(
            ["seed", "score", "result", "score"],
            [
                [r.seed_sentence, f"{r.initial_score:.2f}", r.sentence, f"{r.score:.2f}"]
                for r in jobs[-1]
            ],
        )
    embed, nearest = embedder(), []
    for job in jobs:
        likeness = embed([r.sentence for r in job]) @ embed([r.seed_sentence for r in job]).T
        nearest += [row.argmax() == place for place, row in enumerate(likeness)]
    runs = [result for job in jobs for result in job]
    figures = {
        "seeds' score": interval([r.initial_score for r in runs], 3),
        "score": interval([r.score for r in runs], 3),
        "evaluations": f"{fmean(r.evaluations for r in runs):.0f}",
        "unchanged": str(sum(r.unchanged for r in runs)),
        "nearest its own seed": f"{sum(nearest)} of {len(runs)}",
    }
    print_table(list(figures), [list(figures.values())])
    if fmean(r.score for r in runs) < SCORE_TARGET or fmean(nearest) < NEAREST_TARGET:
        raise SystemExit("a target is missed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--models", nargs="+", default=[GPT2, ROBERTA])
    parser.add_argument("--sentences", type=int, default=36)
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
