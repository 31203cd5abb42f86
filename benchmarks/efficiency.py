"""Where a default search's time goes, and what each tolerance costs and errs by.

A part's rate counts its linear layers' arithmetic alone, over all of its time.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers.pytorch_utils import Conv1D

from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import most_frequent
from contrasent.models.model import LanguageModel
from contrasent.tasks.synthesize import SynthesizeSpec
from support import GPT2, ROBERTA, Models, job_of, load, print_table, run, seeds, timed

RATE_TARGET = 0.7
IN_INT8 = f"`{ROBERTA}`, screened"
# A vocabulary's size, the step between the prefixes that are read, and the tolerances.
READINGS = (3000, 1, (5e-4, 1)), (30_000, 7, (1e-3, 0.05, 1))


class Recorder:
    """Stands in for a model, and keeps the time and the arithmetic of its calls."""

    def __init__(self, model: LanguageModel, seconds: Any, operations: Counter[str]) -> None:
        self._model, self._seconds, self._operations = model, seconds, operations

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            role = {"continuations": "next words", "fitness": "verdicts"}.get(method, "scores")
            is_screened = method == "next_word" and arguments[2:3] == (1,)
            part = f"`{self._model.info().name}`, {'screened' if is_screened else role}"
            with torch.nn.modules.module.register_module_forward_hook(partial(self._count, part)):
                work = partial(getattr(self._model, method), *arguments, **options)
                seconds, answer = timed(work)
            self._seconds[part] += seconds
            return answer

        return call

    def _count(self, part: str, module: Any, inputs: Any, output: Any) -> None:
        if isinstance(module, torch.nn.Linear | Conv1D):
            self._operations[part] += 2 * output.numel() * inputs[0].shape[-1]


@torch.inference_mode()
def matrix_rate() -> float:
    """The best of torch's own large product and oneDNN's, in operations a second."""
    values = torch.randn(2048, 2048)
    by_onednn = partial(torch.ops.mkldnn._linear_pointwise, values, values, None, "none", [], "")
    products = by_onednn, partial(torch.mm, values, values)
    return 2 * len(values) ** 3 / min(timed(product)[0] for product in products * 10)


def print_parts(models: Models) -> bool:
    seconds: Counter[str] = Counter()
    operations: Counter[str] = Counter()
    search = partial(job_of, SynthesizeSpec, models=[GPT2, ROBERTA])
    run(search(sentences=seeds()[-1:], max_evaluations=20), models)  # for what is built once
    recorders = {name: Recorder(model, seconds, operations) for name, model in models.items()}
    wall, _ = timed(partial(run, search(sentences=seeds()[:4]), recorders))
    best, wide = matrix_rate(), [part for part in seconds if part != IN_INT8]
    rate = sum(operations[part] for part in wide) / sum(seconds[part] for part in wide) / best
    rows = [
        [part, f"{own / wall:.0%}", f"{operations[part] / own / best:.0%}"]
        for part, own in seconds.most_common()
    ]
    rows.append(["outside the models", f"{1 - seconds.total() / wall:.0%}", ""])
    print_table(["part", "of the search", "of the matrix rate"], rows)
    print(f"The parts in float32 reach {rate:.0%} of {best / 1e9:.0f} GFLOP/s.\n")
    return rate >= RATE_TARGET


def print_tolerances(models: Models) -> None:
    prefixes = [prefix for text in seeds()[-3:] for prefix in Sentence.parse(text).prefixes()]
    rows = []
    for name in (GPT2, ROBERTA):
        for size, step, tolerances in READINGS:
            vocabulary, some = most_frequent(size), prefixes[step // 2 :: step]
            models[name].next_word(["Once"], vocabulary, 1)
            read = partial(models[name].next_word, some, vocabulary)
            found = {t: timed(partial(read, t)) for t in (0, *tolerances)}
            for tolerance, (seconds, values) in found.items():
                errors = np.abs(np.exp(values) - np.exp(found[0][1])).sum(1) / 2
                figures = 1000 * seconds / len(some), errors.mean(), errors.max()
                rows.append([name, str(size), str(tolerance), *(f"{x:.3g}" for x in figures)])
    print_table(["model", "V", "tolerance", "ms a prefix", "mean error", "largest error"], rows)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    loaded = load([DEFAULT_JUDGE, GPT2, ROBERTA], "cpu")
    print_tolerances(loaded)
    raise SystemExit(not print_parts(loaded))
