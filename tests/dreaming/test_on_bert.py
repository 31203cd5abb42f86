"""On the paper's own model, where the words mean something."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from contrasent.core.dreaming import Neuron, Offer
from contrasent.core.files import file_hash
from contrasent.core.sentence import Gap
from contrasent.tasks.dream import DreamSpec
from contrasent.tasks.restyle import RestyleSpec
from tests.support import tiny
from tests.support.fakes import SEEDS, in_process

pytestmark = pytest.mark.download


@pytest.fixture(scope="module")
def bert():
    return tiny.load(tiny.BERT)


def test_the_default_step_drifts_and_the_papers_collapses(bert):
    def frames(**fields):
        spec = DreamSpec(sentences=[" ".join(SEEDS[:2])], layer=2, unit=0, steps=20, **fields)
        return in_process(spec, {tiny.BERT: bert}).results[0].frames

    gentle, paper = frames(method="sleeptalk"), frames(preset="paper")
    assert gentle[-1].embedding_score > gentle[0].embedding_score + 0.5
    assert gentle[-1].bleu > 70 > 10 > paper[-1].bleu
    assert paper[-1].embedding_score > 9 > 3 > paper[-1].score


def test_the_gradient_tells_which_words_excite(bert):
    gap, neuron = Gap("My sister keeps her old", "in a wooden box."), Neuron(2, 0)
    (words,) = bert.propose([gap], 30)
    (promise,) = bert.dreamer().promise(neuron, [Offer(gap, tuple(words))])
    actual = bert.dreamer().measure(neuron, [f"{gap.left} {word} {gap.right}" for word in words])
    assert spearmanr(promise, np.ravel(actual)).statistic > 0.5


def test_restyling_takes_the_references_words(bert):
    style = b"And he said unto them, Go into the ship.\nAnd she said unto him, Come.\n" * 10
    settings = {"style": file_hash(style), "layers": [2], "fluency": False}
    spec = RestyleSpec(sentences=["He said to them."], **settings)
    (run,) = in_process(spec.with_defaults(tiny.BERT, None), {tiny.BERT: bert}, [style]).results
    assert (run.sentence, run.stop_reason) == ("And he said unto them.", "patience")
    assert run.style_loss < run.initial_style_loss


def test_a_word_left_in_its_gap_has_substitutes_unless_it_is_in_pieces(bert):
    gaps = [Gap("They rowed the", "ashore.", replaces=word) for word in ("boat", "coracle")]
    of_boat, of_coracle = bert.propose(gaps, 6, 0)
    assert (of_boat[0], "boats" in of_boat, of_coracle) == ("boat", True, [])
