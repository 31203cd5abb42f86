"""Whole words in a cloze trial, against their definition."""

import numpy as np
import pytest
import torch

from contrasent.core.protocols import Blank
from contrasent.models.speller import ends_word
from tests.support.twin import Twin

pytestmark = pytest.mark.download

PREFIX = "She poured it into a"
TEMPERATURES = [0.5, 1, 3]


@pytest.mark.parametrize("architecture", ["gpt2", "bert", "t5"])
def test_a_word_is_its_pieces_and_its_end_given_a_word(tiny_folder, tiny_model, architecture):
    model = tiny_model(architecture)
    twin = Twin(tiny_folder(architecture), model.info().family, model.info().tail)
    texts = model._readout.piece_texts
    ends = torch.tensor([not text or ends_word(text) for text in texts])
    begins = model._completer._beginnings
    assert {" the", " 10"} <= {texts[piece] for piece in begins.tolist()}
    assert not {" (", ".", ",", "ing"} & {texts[piece] for piece in begins.tolist()}
    left = twin.pieces(PREFIX)
    root = twin.next_piece(left, [])

    def expected(*forms, is_ended=True):
        sums = []
        for pieces in {tuple(twin.pieces(f" {form}")) for form in forms}:
            later = sum(twin.next_piece(left, pieces[:i])[p] for i, p in enumerate(pieces) if i)
            later += twin.next_piece(left, pieces)[ends].logsumexp(0) * is_ended
            first = (root[pieces[0]] / t - (root[begins] / t).logsumexp(0) for t in TEMPERATURES)
            sums.append([float(value + later) for value in first])
        return pytest.approx(np.logaddexp.reduce(sums), abs=2e-3)

    words = ("you", "mugwumpish", "Qat", "because")
    found, empty = model.complete([Blank(PREFIX, words), Blank("It", ())], TEMPERATURES)
    assert found.log_probs["you"] == expected("you")
    assert found.log_probs["mugwumpish"] == expected("mugwumpish")
    assert found.log_probs["Qat"] == expected("Qat", "qat")
    assert found.log_probs["because"] == expected("because", is_ended=twin.family != "masked")
    assert found.word_next == pytest.approx(float(root[begins].exp().sum()), abs=1e-4)
    assert empty.log_probs == {}


def test_a_word_that_cannot_be_spelled_is_missing(tiny_model):
    (found,) = tiny_model("t5").complete([Blank(PREFIX, ("cup", "杯"))], [1])
    assert list(found.log_probs) == ["cup"]
