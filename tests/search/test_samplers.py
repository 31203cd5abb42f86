"""What sets each sampler apart."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from contrasent.core.files import file_hash
from contrasent.core.sentence import Gap, Sentence, bare
from contrasent.core.vocabulary import most_frequent
from contrasent.core.wordlist import usual_case, words_by_frequency
from contrasent.io.materials import default_lexicon
from contrasent.search.part import Context
from contrasent.search.samplers import AverageSampler
from tests.support.fakes import in_process, spec_for

SEED = "The old dog saw a cat today."
EVERY_CANDIDATE = {"acceptance": "annealing", "temperature": 1e6, "cooling": 1}


def replacements(files=(), text=SEED, **fields):
    """(old word, new word), each in its mid-sentence case, for every candidate."""
    spec = spec_for(text, edits=["replace"], max_evaluations=120, **EVERY_CANDIDATE, **fields)
    (result,) = in_process(spec, files=files).results
    trail = [Sentence.parse(t).words for t in (text, *(m.sentence for m in result.history))]
    return [
        tuple(usual_case(w[move.position]) if not move.position else w[move.position] for w in pair)
        for pair, move in zip(pairwise(trail), result.history, strict=True)
    ]


@pytest.mark.parametrize(
    ("fields", "share"), [({"two_masks": 0}, 0), ({"two_masks": 1}, 1), ({"preset": "thesis"}, 0.5)]
)
def test_the_masked_sampler_uses_two_masks_as_often_as_it_is_told(fields, share):
    of_two_masks = set(map(bare, words_by_frequency()[200:400]))
    found = [bare(new) in of_two_masks for _, new in replacements(**fields)]
    assert np.mean(found) == pytest.approx(share, abs=0.1 * (0 < share < 1))


def test_replacements_keep_the_part_of_speech():
    of = default_lexicon().part_of_speech
    pairs = replacements(sampler="masked-pos")
    assert all(of(old) == of(new) for old, new in pairs)
    assert {of(old) for old, _ in pairs} == {"determiner", "adjective", "noun", "verb"}


def test_an_unclassified_word_matches_nothing():
    classes = {"dog": "Noun", "man": "Noun", "time": "Noun", "cat": "Unclassified", "you": "#N/A"}
    classes |= {"know": "Unclassified", "saw": "#N/A", "it": "", "old": ""}
    lines = ["Word,Dom_PoS_SUBTLEX", *(f"{word},{of}" for word, of in classes.items())]
    lexicon = "\n".join(lines).encode()
    pairs = replacements([lexicon], sampler="masked-pos", lexicon=file_hash(lexicon))
    assert {word for pair in pairs for word in pair} == {"dog", "man", "time"}


def test_the_random_sampler_ranges_over_ten_thousand_words():
    ranks = {word.casefold(): rank for rank, word in enumerate(words_by_frequency())}
    found = [ranks[bare(new)] for _, new in replacements(sampler="random")]
    assert 9000 < max(found) < 10_000


def test_the_average_sampler_draws_from_the_weighted_mean_after_the_words_on_the_left():
    sampler = AverageSampler(Context(Sentence(("w",)), "xyz", [0.75, 0.25]))
    rng, firsts = np.random.default_rng(0), Counter()
    for _ in range(3000):
        asking = sampler.sample(Gap("The old", "ran."), 2, rng)
        assert next(asking).items == ["The old"]
        with pytest.raises(StopIteration) as done:
            asking.send([(np.array([[0.8, 0.2, 0], [0, 0.2, 0.8]]), (1, 1))])
        firsts[done.value.value[0]] += 1 / 3000
    assert firsts == pytest.approx({"x": 0.6, "y": 0.2, "z": 0.2}, abs=0.03)


def test_an_allow_list_lets_a_word_repeat():
    fields = {"sampler": "average", "text": "You saw the cat.", "frozen": [2]}
    assert "the" in most_frequent(12).words
    assert "the" not in {new for _, new in replacements(**fields)}
    assert "the" in {new for _, new in replacements(allow_repeats=["The"], **fields)}


def test_phrase_edits_are_of_every_kind_and_both_widths():
    spec = spec_for(SEED, sampler="phrase", proposals=1, max_evaluations=80, **EVERY_CANDIDATE)
    found = {(move.edit, move.width) for move in in_process(spec).results[0].history}
    assert found == {(kind, n) for kind in ("replace", "insert", "delete") for n in (2, 3)}
