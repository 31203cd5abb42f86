"""Simulated experiments: how often a model is found again in participants who follow it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from contrasent.api.lab import Lab
from contrasent.core.files import Values
from contrasent.core.protocols import LogProbs, normalized
from contrasent.core.vocabulary import Vocabulary
from contrasent.study.documents import Item, Pool
from contrasent.study.readings import completed_log_probs, read_next_words
from contrasent.study.reports import Kind, Recovery, Simulation
from contrasent.study.significance import Crossing, best_shares, pairs_of, winners
from contrasent.study.standin import calibrated
from contrasent.study.trials import agreement

# These, and the defaults of `Simulation`, are estimated in docs/replications/people.md.
_LAPSE, _LAPSE_FROM_A_CONTENDER = 0.1, 0.55
_WORDS_IN_MIND = 12
_VALUES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Choices:
    preferences: Values  # (models, items), in nats for the first sentence
    settings: Simulation

    def __len__(self) -> int:
        return int(self.preferences.shape[1])

    def scores(self, true: int, items: NDArray[np.intp], people: int, rng: Generator) -> Values:
        """(models, people, items), when the people follow the `true` model."""
        own, lapse = self.preferences[:, items], self.settings.lapse or 0
        felt = rng.normal(own[true], self.settings.misfit) / self.settings.choice_noise
        first = rng.random((people, len(items))) < lapse / 2 + (1 - lapse) * expit(felt)
        return agreement(own[:, None], np.where(first, 1, -1))


@dataclass(frozen=True, eq=False)
class Cloze:
    """People give the words of the `stand_in`, if there is one, and else those of the true model.

    In a lapse, the word comes from the cohort's mean distribution, which favours no model. They
    depart from either all alike, since they share a few words that an item brings to mind.
    """

    log_probs: LogProbs  # (models, items, words)
    settings: Simulation
    stand_in: LogProbs | None = None  # (items, words)

    def __len__(self) -> int:
        return int(self.log_probs.shape[1])

    def scores(self, true: int, items: NDArray[np.intp], people: int, rng: Generator) -> Values:
        draws = items + rng.random((_WORDS_IN_MIND, len(items)))
        in_mind = np.searchsorted(self._ladders[true], draws)
        given = rng.integers(_WORDS_IN_MIND, size=(people, len(items)))
        places = np.take_along_axis(in_mind, given, 0)
        return self.log_probs.reshape(len(self.log_probs), -1)[:, places].astype(np.float64)

    @cached_property
    def _ladders(self) -> Values:
        """For each source, the items' cumulative distributions end to end: item i's from i up."""
        own, lapse = np.exp(self.log_probs), self.settings.lapse or 0
        sources = own if self.stand_in is None else np.exp(self.stand_in)[None]
        sums = ((1 - lapse) * sources + lapse * own.mean(0)).cumsum(-1, dtype=np.float64)
        ladders: Values = sums / sums[..., -1:] + np.arange(len(self))[:, None]
        return ladders.reshape(len(sources), -1)


def cloze_of(models: LogProbs, settings: Simulation, stand_in: LogProbs | None = None) -> Cloze:
    if stand_in is not None:
        models = np.array([calibrated(own, np.exp(stand_in)) for own in models])
    return Cloze(models, settings, stand_in)


def stand_in_of(pool: Pool) -> str | None:
    return pool.judge if pool.task == "cloze" and pool.judge not in pool.models else None


def with_lapse(settings: Simulation, follow_a_contenders_words: bool) -> Simulation:
    usual = _LAPSE_FROM_A_CONTENDER if follow_a_contenders_words else _LAPSE
    return settings.model_copy(
        update={"lapse": usual if settings.lapse is None else settings.lapse}
    )


def stimuli_of(
    items: Sequence[Item], pool: Pool, settings: Simulation, words: Vocabulary, lab: Lab
) -> Choices | Cloze:
    """The items as the models see them."""
    if pool.task == "cloze":
        names = [*pool.models, *filter(None, [stand_in_of(pool)])]
        read = read_next_words(lab, names, [item.prefix or "" for item in items], words)
        rows, count = np.array(list(map(normalized, read))), len(pool.models)
        return cloze_of(rows[:count], settings, *rows[count:])
    pairs = [item.sentences for item in items]
    texts = sorted({text for pair in pairs for text in pair})
    found = completed_log_probs(lab, pool.models, texts, pool).values()
    return Choices(np.array([[own[a] - own[b] for a, b in pairs] for own in found]), settings)


def recoveries(
    stimuli: Choices | Cloze, name: Kind, models: Sequence[str], counts: list[int], parts: int = 1
) -> Iterator[Recovery]:
    """People take turns at the `parts` among which the items are shared."""
    settings = stimuli.settings
    first, second = pairs_of(len(models))
    has_stand_in = isinstance(stimuli, Cloze) and stimuli.stand_in is not None
    sources = range(1 if has_stand_in else len(models))
    for true, count, people in product(sources, counts, sorted(set(settings.people))):
        rng = np.random.default_rng([settings.seed, true, count, people])
        who, what = np.indices((people, count)).reshape(2, -1)
        seen = (who - what) % min(parts, count) == 0
        items = np.unique(what[seen], return_inverse=True)[1]
        crossing = Crossing(who[seen], items, bounded=isinstance(stimuli, Choices))
        at_once = max(1, _VALUES_AT_ONCE // (max(people * count, 4096) * len(models) ** 2))
        means, won = [], []
        for start in range(0, settings.simulations, at_once):
            # Every item comes once before any comes again, or a size beyond the set's would
            # vary more than the set's own, and have less power.
            draws = (
                stimuli.scores(true, np.resize(rng.permutation(len(stimuli)), count), people, rng)
                for _ in range(min(at_once, settings.simulations - start))
            )
            scores = np.array(list(draws)).reshape(-1, len(models), people * count)[..., seen]
            means.append(scores.mean(2))
            differences = (scores[:, first] - scores[:, second]).reshape(-1, len(items))
            leads, shape = crossing.leads(differences), (len(scores), -1)
            by_pair = leads.mean.reshape(shape), leads.p.reshape(shape)
            won.append(winners(*by_pair, settings.alpha, len(models)))
        wins, best = np.concatenate(won), best_shares(np.concatenate(means))
        for place in range(len(models)) if has_stand_in else [true]:
            yield Recovery(
                stimuli=name,
                model=models[place],
                items=count,
                people=people,
                best=best[place],
                wins=wins[:, place].mean(),
                loses=np.delete(wins, place, 1).any(1).mean(),
                extrapolated=count > len(stimuli),
            )
