"""How often `analyze` names a winner between two models that are equally good.

It prints Markdown, and exits with 1 if any kind of experiment has one in more than 6%. The
second table has the hard case, in which rare items make up for all the others.
"""

import argparse
from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.special import expit, log_softmax

from contrasent.core.files import Values
from contrasent.core.sentence import Sentence
from contrasent.study import significance
from contrasent.study.significance import Scores
from contrasent.study.trials import score_responses
from support import print_table

SIZES = [(3, 50), (6, 50), (12, 12), (30, 8), (30, 50)]  # people, items
SPREADS = [(0, 0), (0, 1), (1, 0), (1, 1), (0, 20), (20, 0)]  # SD among people, and among items
MOST = 0.06
_WORDS, _RARE = 30, 0.15

Experiment = Callable[[Values, np.random.Generator], Scores]


def _crossed(values: Values, bounded: bool) -> Scores:
    """From (models, people, items)."""
    people, items = np.indices(values.shape[1:]).reshape(2, -1).tolist()
    return Scores(
        "ab", values.reshape(2, -1), list(map(str, people)), items, [""] * len(items), bounded
    )


def choices(leaning: Values, rng: np.random.Generator) -> Scores:
    """`leaning` is (people, items): the chance of following the first model."""
    first = rng.random(leaning.shape) < leaning
    return _crossed(np.array([first, ~first], dtype=np.float64), bounded=True)


def cloze(leaning: Values, rng: np.random.Generator) -> Scores:
    items = np.arange(leaning.shape[1])
    log_probs = log_softmax(rng.normal(0, 2, (2, len(items), _WORDS)), axis=-1)
    followed = log_probs[1 * (rng.random(leaning.shape) > leaning), items]
    words = (followed + rng.gumbel(size=followed.shape)).argmax(-1)
    return _crossed(log_probs[:, items, words], bounded=False)


def brain(leaning: Values, rng: np.random.Generator) -> Scores:
    people, count = leaning.shape
    predicted = rng.normal(size=(2, count))
    measured = leaning * predicted[0] + (1 - leaning) * predicted[1]
    measured += rng.normal(0, 0.5, count) + rng.normal(size=leaning.shape)
    sentences = [Sentence((str(n),)) for n in range(count)]
    return score_responses(
        [str(person) for person in range(people) for _ in sentences],
        sentences * people,
        measured.reshape(-1, 1),
        {
            model: dict(zip(sentences, own[:, None], strict=True))
            for model, own in zip("ab", predicted, strict=True)
        },
    )


def rare_items(leaning: Values, rng: np.random.Generator) -> Scores:
    """The first model is a little better on most items, and far worse on the rest."""
    count = leaning.shape[1]
    effects = np.where(rng.random(count) < _RARE, -rng.exponential(1 / _RARE - 1, count), 1)
    leads = effects + rng.normal(0, 2, leaning.shape)
    return _crossed(np.array([leads, 0 * leads]), bounded=False)


def false_winners(
    experiment: Experiment, size: tuple[int, int], spreads: tuple[int, int], count: int
) -> float:
    rng, named = np.random.default_rng([*size, *spreads]), 0
    for _ in range(count):
        people, items = (rng.normal(0, spread, n) for spread, n in zip(spreads, size, strict=True))
        leads = experiment(expit(people[:, None] + items), rng).leads([0], [1])
        named += bool(significance.winners(leads.mean, leads.p, 0.05, 2).any())
    return named / count


def main(experiments: int) -> None:
    kinds = (choices, cloze, brain)
    worst = {
        (size, kind): max(false_winners(kind, size, spreads, experiments) for spreads in SPREADS)
        for size, kind in product(SIZES, kinds)
    }
    print_table(
        ["people", "items", *(kind.__name__ for kind in kinds)],
        [[*map(str, size), *(f"{worst[size, kind]:.1%}" for kind in kinds)] for size in SIZES],
    )
    hard = {n: false_winners(rare_items, (30, n), (0, 0), experiments) for n in (12, 25, 50, 100)}
    print_table(["items", "rare items"], [[str(n), f"{share:.1%}"] for n, share in hard.items()])
    if max(*worst.values(), *hard.values()) > MOST:
        raise SystemExit(f"a winner is named in more than {MOST:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=1000)
    main(**vars(parser.parse_args()))
