"""`score` and the default search, on twelve seeds, against another checkout of contrasent.

Each job runs in a process of its own, with cold caches, and is timed without the models' loading.
It keeps the searches' results in FOLDER, for `blind.py`, and exits with 1 if a target is missed.
"""

import argparse
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.tasks.score import ScoreSpec
from contrasent.tasks.synthesize import SynthesizeSpec
from support import GPT2, ROBERTA, interval, job_of, load, print_table, run, seeds, timed

SCORING_TARGET, AGREEMENT, EVALUATIONS_TARGET = 5, 1e-4, 3
OWN = Path(__file__).parents[1]


def measure(seconds: float | None, path: Path) -> tuple[float, list[dict[str, Any]]]:
    """A search of so many seconds a sentence, or else `score`."""
    fields = {"sentences": seeds(), "models": [GPT2, ROBERTA]}
    models = load([GPT2, ROBERTA, *([DEFAULT_JUDGE] if seconds else [])], "cpu")
    spec = job_of(SynthesizeSpec, **fields, time_limit=seconds) if seconds else None
    took, found = timed(lambda: run(spec or job_of(ScoreSpec, **fields), models))
    if seconds:
        path.mkdir(parents=True, exist_ok=True)
        (path / "results.json").write_text(found.model_dump_json(), encoding="utf-8")
    return took, found.model_dump(mode="json")["results"]


def under(code: Path, seconds: float | None, folder: Path) -> tuple[float, list[dict[str, Any]]]:
    first = [str(code / name) for name in ("shared", "services", "worker", "gateway")]
    with (
        mock.patch.object(sys, "path", first + sys.path),  # which the new process takes over
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(measure, seconds, folder / f"{code.name}-{seconds}").result()


def main(checkout: Path, folder: Path) -> bool:
    (slow, theirs), (fast, ours) = (under(code, None, folder) for code in (checkout, OWN))
    error = max(abs(a["score"] - b["score"]) for a, b in zip(theirs, ours, strict=True))
    print(f"score takes {fast:.1f} s against {slow:.1f} s, and agrees within {error:.0e}.\n")

    rows, evaluations, scores = [], [], []
    for code, seconds in ((checkout, 60), (OWN, 60), (OWN, 20)):
        took, results = under(code, seconds, folder)
        evaluations.append(fmean(result["evaluations"] for result in results))
        scores.append([result["score"] for result in results])
        figures = f"{took / len(results):.0f}", f"{evaluations[-1]:.0f}", interval(scores[-1], 3)
        rows.append([str(code), *figures])
    print_table(["code", "seconds each", "evaluations", "score"], rows)
    return (
        slow / fast >= SCORING_TARGET
        and error <= AGREEMENT
        and evaluations[1] / evaluations[0] >= EVALUATIONS_TARGET
        and fmean(scores[2]) >= fmean(scores[0])
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    raise SystemExit(not main(**vars(parser.parse_args())))
