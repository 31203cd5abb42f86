import pytest

from contrasent.core.errors import InputError, TooLongError
from contrasent.core.sentence import Sentence
from tests.support.fakes import HashModel, hash_models, in_process, spec_for

SEED = "The dog saw the cat"
EVERY_CANDIDATE = {"seed": 2, "acceptance": "annealing", "temperature": 1e6, "cooling": 1}


def loss(text):
    sentence = Sentence.parse(text + ".")
    return -sum(HashModel("j").word_log_probs([sentence])[0]) / len(sentence)


def test_the_most_coherent_of_the_best_sentences_is_returned():
    (plain,) = in_process(spec_for(SEED, **EVERY_CANDIDATE)).results
    seen = {move.sentence: move.score for move in plain.history}
    best = sorted(seen, key=seen.get)[-5:]
    (result,) = in_process(spec_for(SEED, rerank=5, **EVERY_CANDIDATE)).results
    assert [finalist.sentence for finalist in result.shortlist] == sorted(best, key=loss)
    assert result.sentence == min(best, key=loss) != plain.sentence
    assert (result.score, result.loss) == pytest.approx(
        (seen[result.sentence], loss(result.sentence))
    )
    assert result.initial_loss == pytest.approx(loss(SEED))
    assert (result.history, plain.loss, plain.shortlist) == (plain.history, None, [])


def test_only_sentences_that_beat_the_seed_are_ranked():
    (result,) = in_process(spec_for(SEED, rerank=100)).results
    assert 1 < len(result.shortlist) <= result.evaluations
    assert min(finalist.score for finalist in result.shortlist) > result.initial_score
    (idle,) = in_process(spec_for(SEED, rerank=5, target_score=0)).results
    assert (idle.sentence, idle.loss) == (SEED, idle.initial_loss)


def test_a_sentence_too_long_for_the_judge_is_left_out_with_a_warning():
    def fault(text):
        if len(text.removesuffix(" end").split()) > 5:
            raise TooLongError("long")

    models = hash_models() | {"j": HashModel("j", fault)}
    (result,) = in_process(spec_for(SEED, rerank=50), models).results
    assert len(result.sentence.split()) <= 5
    assert "too long for the judge" in result.warnings[0]


def test_a_judge_alone_rates_the_best_sentence():
    (result,) = in_process(spec_for(SEED, judge="j")).results
    assert result.sentence == in_process(spec_for(SEED)).results[0].sentence
    assert result.loss == pytest.approx(loss(result.sentence))


def test_the_default_judge_cannot_be_in_the_cohort():
    with pytest.raises(InputError, match="is in the cohort"):
        spec_for(SEED, models=["a", "j"], rerank=2)
