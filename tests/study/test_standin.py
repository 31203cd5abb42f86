"""Choosing cloze trials by what the judge expects of people."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

from contrasent import study
from contrasent.api.lab import Lab
from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.http.scoring import Distributions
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


def worth(prefix, pair, judge):
    a, b, j = (
        np.append(np.exp(MODELS[m].next_word([prefix], WORDS)[0]), 1e-4) for m in (*pair, "j")
    )
    return abs(j**1.25 @ np.log(a / b)) / (j**1.25).sum() if judge else jensenshannon(a, b) ** 2


@pytest.mark.parametrize("judge", ["j", "none"])
def test_every_pair_gets_the_cuts_that_tell_it_apart(judge):
    more = {"fluency_tolerance": 99} if judge == "j" else {}
    made = select(scored("cab"), items=6, judge=judge, **more)
    assert [(group.group, group.items) for group in made.groups] == [
        (f"{a} vs {b}", 2) for a, b in combinations("abc", 2)
    ]
    assert len({item.sentences[0] for item in made.items}) == 6
    for item in made.items:
        cuts = Sentence.parse(item.sentences[0]).prefixes()[2:-1]
        best = max((worth(cut, item.group.split(" vs "), more), cut) for cut in cuts)
        assert (item.controversy, item.prefix) == (pytest.approx(best[0], abs=1e-3), best[1])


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
    made = select([earlier, scored("ab", range(8, 12))], items=5, judge="j")
    assert {item.id for item in earlier.items} < {item.id for item in made.items}
    for item in made.items:
        assert item.controversy == pytest.approx(worth(item.prefix, "ab", True), abs=1e-3)


def test_no_contender_stands_in_for_people():
    with pytest.raises(InputError, match="the judge, a, is one of the models"):
        select(scored("ab"), items=2, judge="a")


def test_only_the_default_vocabulary_is_widened():
    own = Vocabulary.of(["der", "die"])
    cases = [(most_frequent(), "b"), (most_frequent(), "lstm:b"), (WORDS, "b"), (own, "b")]
    assert [len(widened(words, ["a", model])) for words, model in cases] == [20_000, 3000, 12, 2]
