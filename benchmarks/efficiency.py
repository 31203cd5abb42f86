"""Each model's share of a default search of four sentences, and the error of screening."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import most_frequent
from contrasent.models.model import LanguageModel
from contrasent.options.search import DEFAULT_SCREENING
from contrasent.tasks.synthesize import SynthesizeSpec
from support import GPT2, ROBERTA, T5, job_of, load, print_table, run, seeds, timed

COHORT = [GPT2, ROBERTA, T5]


class Recorder:
    """Stands in for a model, and keeps the time of its calls."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self.seconds = 0.0

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            seconds, answer = timed(partial(getattr(self._model, method), *arguments))
            self.seconds += seconds
            return answer

        return call


def print_screening(models: dict[str, LanguageModel]) -> None:
    vocabulary, rows = most_frequent(3000), []
    prefixes = [prefix for text in seeds()[-3:] for prefix in Sentence.parse(text).prefixes()]
    for name in COHORT:
        read = partial(models[name].next_word, prefixes, vocabulary)
        (slow, exact), (fast, screened) = timed(read), timed(partial(read, DEFAULT_SCREENING))
        errors = np.abs(np.exp(exact) - np.exp(screened)).sum(1) / 2
        times = (f"{1000 * seconds / len(prefixes):.0f}" for seconds in (slow, fast))
        rows.append([f"`{name}`", *times, f"{errors.mean():.4f}", f"{errors.max():.4f}"])
    print_table(["model", "exact, ms", "screened, ms", "mean error", "largest error"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device

    spec = job_of(SynthesizeSpec, sentences=seeds()[:4], models=COHORT, max_evaluations=250)
    recorders = {name: Recorder(model) for name, model in load(spec.model_names(), device).items()}
    wall, _ = timed(lambda: run(spec, recorders))

    shares = {f"`{name}`": recorder.seconds / wall for name, recorder in recorders.items()}
    shares["outside the models"] = 1 - sum(shares.values())
    print_table(list(shares), [[f"{share:.0%}" for share in shares.values()]])
    print_screening(dict(load(COHORT, device)))


if __name__ == "__main__":
    main()
