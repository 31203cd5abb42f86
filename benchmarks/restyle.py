"""Restyling held-out modern verses as archaic ones: both methods, against copying the input.

PAIRS is a table with the columns modern_web and archaic_kjv. PLAY is a second style reference.
"""

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sacrebleu.metrics.bleu import BLEU
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from contrasent.core.files import file_hash
from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.io.lists import read_corpus
from contrasent.io.text import Layout
from contrasent.tasks.methods import DEFAULT_MODEL
from contrasent.tasks.restyle import RestyleSpec
from contrasent.tasks.score import ScoreResult
from support import REFEREE, embedder, job_of, load, losses, print_table, run_once

HELD_OUT, SHOWN, RESAMPLES = 50, 2, 300
METHODS: dict[str, dict[str, Any]] = {
    "sleeptalk": {"method": "sleeptalk", "every": 200},
    "fluent": {},
    "paper": {"preset": "paper", "every": 200},
}


def main(pairs: Path, play: Path, folder: Path, verses: int, device: str) -> None:
    modern, archaic = (
        np.array(read_corpus(pairs, Layout(column=column, as_typed=True)).texts)
        for column in ("modern_web", "archaic_kjv")
    )
    order = np.random.default_rng(0).permutation(len(modern))
    held, rest = order[: min(verses, HELD_OUT)], np.sort(order[HELD_OUT:])
    inputs, wanted = modern[held].tolist(), archaic[held].tolist()
    styles = {"verses": "\n".join(archaic[rest]).encode(), "play": play.read_bytes()}
    models = load([DEFAULT_MODEL, DEFAULT_JUDGE, REFEREE], device)
    folder.mkdir(parents=True, exist_ok=True)

    def restyled(method: str, style: str, count: int) -> list[str]:
        spec = job_of(
            RestyleSpec, sentences=inputs[:count], style=file_hash(styles[style]), **METHODS[method]
        ).with_defaults(DEFAULT_MODEL, DEFAULT_JUDGE)
        found = run_once(spec, models, folder / f"{style}-{method}.json", styles[style])
        return [result.sentence for result in found.of_kind(ScoreResult)]

    outputs = {"copying": inputs} | {m: restyled(m, "verses", verses) for m in list(METHODS)[:2]}
    examples = outputs | {"the archaic text": wanted, "paper": restyled("paper", "verses", SHOWN)}
    examples |= {f"{method}, the play": restyled(method, "play", SHOWN) for method in METHODS}
    is_archaic, embed = _classifier(modern[rest], archaic[rest]), embedder()
    rows = [
        [
            name,
            f"{_bleu(texts, wanted):.1f}",
            f"{(embed(texts) * embed(inputs)).sum(1).mean():.2f}",
            f"{np.median(losses(models[REFEREE], texts)):.2f}",
            f"{is_archaic(texts).mean():.0%}",
        ]
        for name, texts in (outputs | {"the archaic text": wanted}).items()
    ]
    print_table(["", "BLEU", "content kept", "median loss", "judged archaic"], rows)
    low, high = _gain_interval(outputs["fluent"], inputs, wanted)
    print(f"BLEU of fluent less that of copying: {low:.1f} to {high:.1f} (95%, over verses)\n")
    for number in range(SHOWN):
        print_table(["", "text"], [[name, texts[number]] for name, texts in examples.items()])
    if _bleu(outputs["fluent"], wanted) <= _bleu(inputs, wanted):
        raise SystemExit("the method fluent does not beat copying")


def _bleu(texts: Sequence[str], wanted: Sequence[str]) -> float:
    """Without case, which an uncased model's text has lost."""
    return float(BLEU(lowercase=True, force=True).corpus_score(texts, [wanted]).score)


def _gain_interval(better: list[str], worse: list[str], wanted: list[str]) -> list[float]:
    columns = np.array([better, worse, wanted])
    draws = np.random.default_rng(0).integers(len(wanted), size=(RESAMPLES, len(wanted)))
    gains = [_bleu(a, c) - _bleu(b, c) for a, b, c in (columns[:, d].tolist() for d in draws)]
    return list(np.percentile(gains, [2.5, 97.5]))


def _classifier(modern: Any, archaic: Any) -> Callable[[Sequence[str]], Any]:
    """On words alone: quotation marks would give the modern text away."""
    words = TfidfVectorizer(
        ngram_range=(1, 2), tokenizer=re.compile(r"\w+").findall, token_pattern=None
    )
    pipeline = make_pipeline(words, LogisticRegression(C=10))
    pipeline.fit([*modern, *archaic], [False] * len(modern) + [True] * len(archaic))
    return lambda texts: pipeline.predict(texts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("pairs", "play", "folder"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--verses", type=int, default=30, help=f"of the {HELD_OUT} held out")
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
