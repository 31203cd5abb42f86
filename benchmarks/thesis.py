"""Chapter 3 of Rakocevic (2021) on real models: the four samplers, convergence, and examples.

It writes its results and figures to a folder, and prints its tables as Markdown.
"""

import argparse
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np

from contrasent.core.sentence import Sentence, bare
from contrasent.core.wordlist import words_by_frequency
from contrasent.models.checking import check_readout
from contrasent.options import DEFAULT_PROPOSER
from contrasent.study.canvas import Selection
from contrasent.study.search_figures import best_so_far
from contrasent.tasks.compare import ComparedResult, CompareSpec
from contrasent.tasks.score import ScoreResult, ScoreSpec
from contrasent.tasks.task import Results
from support import (
    GPT2,
    ROBERTA,
    T5,
    Models,
    interval,
    job_of,
    load,
    print_table,
    run_once,
    save_figure,
    seeds,
)

# The thesis's cohort, less XLM.
JUDGE = "HuggingFaceTB/SmolLM2-135M"  # it gives losses alone
COHORT = [GPT2, T5, ROBERTA, "albert/albert-base-v2"]
SAMPLERS = ["masked", "masked-pos", "average", "random"]
DULL_WORDS = {word.casefold() for word in words_by_frequency()[:100]}

Runs = Mapping[str, Sequence[ComparedResult]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="results that are already here are reused")
    parser.add_argument("--sentences", type=int, default=8)
    parser.add_argument("--evaluations", type=int, default=125)
    parser.add_argument("--vocabulary-size", type=int, default=400)
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)

    models = load([*COHORT, DEFAULT_PROPOSER, JUDGE], given.device)
    spec = job_of(
        CompareSpec,
        sentences=seeds()[: given.sentences],
        models=COHORT,
        vocabulary_size=given.vocabulary_size,
        search={"preset": "thesis", "max_evaluations": given.evaluations},
        grid={"sampler": [*SAMPLERS]},
    ).with_defaults(DEFAULT_PROPOSER, JUDGE)
    found = run_once(spec, models, given.folder / "samplers.json")
    compared = found.of_kind(ComparedResult)
    runs = {name: [r for r in compared if r.setting == f"sampler={name}"] for name in SAMPLERS}

    draw(found, given.folder)
    print_samplers(found, runs)
    print_convergence(runs, given.evaluations)
    print_sentences(runs)
    print_tails(runs, models, given.vocabulary_size, given.folder)


def draw(found: Results, folder: Path) -> None:
    documents = {"samplers": found}
    save_figure("convergence", Selection(documents), folder)
    for name in ("top-words", "positions", "trail"):
        save_figure(
            name,
            Selection(documents, min(4, len(found.spec["sentences"])), "sampler=masked"),
            folder,
        )


def print_samplers(found: Results, runs: Runs) -> None:
    def dull(texts: Sequence[str]) -> str:
        words = [bare(word) for text in texts for word in Sentence.parse(text).words]
        return f"{fmean(word in DULL_WORDS for word in words):.0%}"

    first = runs[SAMPLERS[0]]
    score, loss = [r.initial_score for r in first], [r.initial_loss or 0 for r in first]
    in_seeds = dull([run.seed_sentence for run in first])
    rows = [["the seeds", f"{fmean(score):.3f}", "", "", interval(loss, 1), in_seeds, ""]]
    for (name, of_sampler), row in zip(runs.items(), found.summary or (), strict=True):
        rows.append(
            [
                f"`{name}`",
                f"{fmean(run.score for run in of_sampler):.3f}",
                interval(row.gain, 3),
                interval(row.gain_over_first, 3),
                interval(row.loss, 1),
                dull([run.sentence for run in of_sampler]),
                interval(row.readings, 0),
            ]
        )
    header = ["sampler", "score", "gain", "gain over `masked`", "loss", "dull words", "readings"]
    print_table(header, rows)


def print_convergence(runs: Runs, evaluations: int) -> None:
    bounds = np.linspace(0, evaluations, 6).astype(np.int64)
    rows = [
        [f"`{name}`", *(f"{gain:.3f}" for gain in np.diff(best_so_far(some, bounds).mean(0)))]
        for name, some in runs.items()
    ]
    spans = [f"{start + 1} to {end}" for start, end in pairwise(bounds)]
    print_table(["gain in evaluations", *spans], rows)


def print_sentences(runs: Runs) -> None:
    rows = []
    for of_seed in zip(*runs.values(), strict=True):
        seed = of_seed[0]
        rows.append(["**seed**", f"{seed.initial_score:.2f}", f"**{seed.seed_sentence}**"])
        rows += [
            [f"`{name}`", f"{run.score:.2f}", run.sentence]
            for name, run in zip(runs, of_seed, strict=True)
        ]
    print_table(["sampler", "score", "sentence"], rows)


def print_tails(runs: Runs, models: Models, vocabulary_size: int, folder: Path) -> None:
    """Score the seeds and the results again, with the masked models read in other ways."""
    masked = [name for name in COHORT if models[name].info().family == "masked"]
    checks = {name: check_readout(models[name]) for name in masked}
    losses = {name: {t.tail: t.loss for t in check.tails} for name, check in checks.items()}
    rows = [[f"`{t!r}`", *(f"{losses[n][t]:.2f}" for n in masked)] for t in losses[masked[0]]]
    rows.append(["word frequency", *(f"{check.frequency_loss:.2f}" for check in checks.values())])
    print_table(["tail", *masked], rows)

    def best_other(name: str) -> str:
        return next(t.tail for t in checks[name].tails if t.loss != checks[name].loss)

    readings = {
        "other-best": {name: best_other(name) for name in masked},
        "none": dict.fromkeys(masked, ""),
        "full-stop": dict.fromkeys(masked, "."),
    }
    every_run = [run for some in runs.values() for run in some]
    texts = sorted({text for run in every_run for text in (run.seed_sentence, run.sentence)})
    spec = job_of(ScoreSpec, sentences=texts, models=COHORT, vocabulary_size=vocabulary_size)
    rows = []
    for label, tails in readings.items():
        variants = {name: models[name].variant(tail) for name, tail in tails.items()}
        found = run_once(spec, {**models, **variants}, folder / f"tail-{label}.json")
        scores = {result.sentence: result.score for result in found.of_kind(ScoreResult)}
        row = [", ".join(f"`{tail!r}`" for tail in tails.values())]
        row.append(f"{fmean(scores[run.seed_sentence] for run in every_run):.3f}")
        for some in runs.values():
            gains = [scores[run.sentence] - scores[run.seed_sentence] for run in some]
            share = fmean(gains) / fmean(run.score - run.initial_score for run in some)
            row.append(f"{interval(gains, 3)} ({share:.0%})")
        rows.append(row)
    print_table(["tails", "the seeds' score", *(f"`{name}`" for name in runs)], rows)


if __name__ == "__main__":
    main()
