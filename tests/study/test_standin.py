"""Choosing cloze trials by what the judge expects of people."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.special import log_softmax

from contrasent import study
from contrasent.api.lab import Lab
from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.http.scoring import Distributions
from contrasent.study.pooling import PoolBuilder
from contrasent.study.standin import widened
from contrasent.tasks.score import ScoreSpec
from tests.support.fakes import HashModel, in_process
from tests.support.study import sentence

WORDS = most_frequent(12)
MODELS = {name: HashModel(name) for name in "abcj"}
LOOSE = {"controls": 0, "length_tolerance": 99, "frequency_tolerance": 99}


class HashLab(Lab):
    judge = "j"
    prepare = upload = lambda *_: None

    def info(self, model):
        return MODELS[model].info()

    def ask(self, request, answer):
        return Distributions.read(
            MODELS[request.model], request.prefixes, request.shared_vocabulary
        )

    def execute(self, spec, checkpointing):
        return in_process(spec)


def scored(models, numbers=range(8), **fields):
    texts = list(map(sentence, numbers))
    return in_process(ScoreSpec(sentences=texts, models=list(models), vocabulary_size=12, **fields))


def select(results, **options):
    return study.select(results, lab=HashLab(), **LOOSE, **options)


def worth(prefixes, pair, judge):
    """By prefix."""
    a, b, j = (
        np.c_[np.exp(MODELS[m].next_word(prefixes, WORDS)), [1e-4] * len(prefixes)]
        for m in (*pair, "j")
    )
    grids = (
        log_softmax(np.log(own) / np.linspace(0.5, 4, 351)[:, None, None], -1) for own in (a, b)
    )
    first, second = (grid[(j * grid).sum((1, 2)).argmax()] for grid in grids)
    leads = (j**1.25 * (first - second)).sum(1) / (j**1.25).sum(1)
    return dict(
        zip(prefixes, np.abs(leads) if judge else jensenshannon(a, b, axis=1) ** 2, strict=True)
    )


def cuts(*texts):
    return [cut for text in texts for cut in Sentence.parse(text).prefixes()[2:-1]]


@pytest.mark.parametrize("judge", ["j", "none"])
def test_every_pair_gets_the_cuts_that_tell_it_apart(judge):
    more = {"fluency_tolerance": 99} if judge == "j" else {}
    made = select(scored("cab"), items=6, judge=judge, **more)
    assert [(group.group, group.items) for group in made.groups] == [
        (f"{a} vs {b}", 2) for a, b in combinations("abc", 2)
    ]
    assert len({item.sentences[0] for item in made.items}) == 6
    for item in made.items:
        values = worth(cuts(*map(sentence, range(8))), item.group.split(" vs "), more)
        best = max((values[cut], cut) for cut in cuts(*item.sentences))
        assert (item.controversy, item.prefix) == (pytest.approx(best[0], abs=0.01), best[1])


def test_too_few_items_for_the_pairs_are_told():
    made = select(scored("abc"), items=2, judge="none")
    assert made.warnings == ["no item tells apart b vs c; raise `items`"]


def test_a_trial_that_was_searched_for_keeps_its_cut():
    found = scored("ab", objective="cloze")
    cuts = {
        r.sentence: Sentence.parse(r.sentence).prefixes()[r.peak.position] for r in found.results
    }
    assert all(cuts[item.sentences[0]] == item.prefix for item in select(found, items=5).items)


def test_an_earlier_sets_items_stay_and_come_to_the_new_scale():
    earlier = select(scored("ab"), items=3, judge="none")
    made = select([earlier, scored("ab")], items=5, judge="j")
    assert {item.id for item in earlier.items} < {item.id for item in made.items}
    values = worth(cuts(*map(sentence, range(8))), "ab", True)
    assert all(i.controversy == pytest.approx(values[i.prefix], abs=0.01) for i in made.items)


def test_an_earlier_set_of_three_models_goes_on_in_pairs(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(PoolBuilder, "_choose_cuts", lambda *_: None)
        earlier = select(scored("abc"), items=2)
    made = select([earlier, scored("abc", range(8, 14))], items=6)
    assert [group.items for group in (*earlier.groups, *made.groups)] == [2, 2, 2, 2]
    assert {item.id for item in earlier.items} < {item.id for item in made.items}


def test_no_contender_stands_in_for_people():
    with pytest.raises(InputError, match="the judge, a, is one of the models"):
        select(scored("ab"), items=2, judge="a")


def test_only_the_default_vocabulary_is_widened():
    own = Vocabulary.of(["der", "die"])
    cases = [(most_frequent(), "b"), (most_frequent(), "lstm:b"), (WORDS, "b"), (own, "b")]
    assert [len(widened(words, ["a", model])) for words, model in cases] == [20_000, 3000, 12, 2]
