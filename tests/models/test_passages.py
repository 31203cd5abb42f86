"""Texts that are longer than a model's positions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrasent import api
from contrasent.core.errors import InputError
from contrasent.core.protocols import Stretch
from contrasent.core.sentence import Sentence
from contrasent.models import windows
from contrasent.tasks.surprisal import SurprisalSpec
from tests.support import tiny
from tests.support.fakes import SEEDS, HashModel, in_process
from tests.support.twin import Twin

POSITIONS = 40
STORY = " ".join([*SEEDS, "Renée's well-made souvenirs sold out.", *SEEDS[:5]])
WORDS = Sentence.parse(STORY, most=200).words


@pytest.fixture(scope="module")
def short_sighted(tmp_path_factory):
    def read(architecture, text=STORY, **options):
        folder = tmp_path_factory.getbasetemp() / f"short-{architecture}"
        if not folder.exists():
            tiny.save(architecture, folder, max_position_embeddings=POSITIONS)
        (result,) = lab.surprisal([text], model=str(folder), **options).results
        return folder, [-word.surprisal for word in result.with_closing()]

    lab = api.local()
    return read


@given(st.lists(st.integers(1, 4), min_size=1, max_size=60), st.integers(0, 2), st.integers(16, 40))
def test_windows_read_each_word_once_after_enough_context(words, closing, room):
    lengths, start = [*words, closing], 0
    while start < len(lengths):
        window = windows.window(lengths, start, room)
        assert window.start <= start < window.stop != len(words)
        assert sum(lengths[window]) <= room
        assert window.start == 0 or sum(lengths[window.start : start]) > room // 2 - 4
        start = window.stop


@pytest.mark.download
def test_a_causal_model_slides_by_half_its_window(short_sighted):
    folder, found = short_sighted("gpt2", readout="uncorrected")
    twin = Twin(folder, "causal")
    units = [twin.pieces(text) for text in (WORDS[0], *(f" {w}" for w in WORDS[1:]), ".")]
    expected, contexts = [], []
    while (start := len(expected)) < len(units):
        window = windows.window(list(map(len, units)), start, POSITIONS - 1)
        for place in range(start, window.stop):
            left, own = [p for unit in units[window.start : place] for p in unit], units[place]
            expected.append(
                sum(float(twin.next_piece(left, own[:i])[p]) for i, p in enumerate(own))
            )
            contexts.append(len(left))
    assert found == pytest.approx(expected, abs=1e-3)
    assert (len(found), max(contexts)) == (len(WORDS) + 1, POSITIONS - 2)


@pytest.mark.download
def test_a_word_at_a_windows_edge_ends_as_any_other(short_sighted):
    folder, found = short_sighted("gpt2")
    twin = Twin(folder, "causal")
    spaced = np.array(
        [name[0] == "Ġ" for name in twin.tokenizer.convert_ids_to_tokens(range(50257))]
    )
    first = [n for n in range(60) if len(twin.pieces(" ".join(WORDS[: n + 1]))) < POSITIONS]
    before, whole = (" ".join(WORDS[: first[-1] + n]) for n in (0, 1))
    ends = [
        float(twin.next_piece(twin.pieces(t), [])[spaced].logsumexp(0)) for t in (before, whole)
    ]
    expected = twin.log_prob(before, WORDS[first[-1]]) + ends[1] - ends[0]
    assert found[first[-1]] == pytest.approx(expected, abs=5e-3)
    assert max(found) < 0


@pytest.mark.download
def test_a_masked_model_reads_each_word_after_all_that_fits(short_sighted):
    folder, found = short_sighted("bert")
    twin = Twin(folder, "masked", ["[MASK]", "[MASK]", "."])
    for place in (0, 5, 70, len(WORDS) - 1):
        fits = (
            n for n in range(place + 1) if len(twin.pieces(" ".join(WORDS[n : place + 1]))) <= 34
        )
        left = " ".join(WORDS[next(fits) : place])
        assert found[place] == pytest.approx(twin.log_prob(left, WORDS[place]), abs=1e-3)
    with pytest.raises(InputError, match="the limit is 128"):
        short_sighted("bert", readout="pll")


def test_no_step_grows_with_the_passage_and_neither_does_a_row():
    class Counting(HashModel):
        def read_on(self, excerpts, readout):
            sizes.append(len(excerpts[0].text.split()))
            rest = len(excerpts[0].parsed()) + 1 - excerpts[0].start
            return [Stretch([-np.log(2)] * min(rest, 1000), [])]

    sizes, text = [], "It’s so. " * 4250
    spec = SurprisalSpec(sentences=[text], model="a", bits=True)
    rows = in_process(spec, {"a": Counting("a")}).rows()
    assert (len(sizes), max(sizes), len(rows)) == (9, 4097, 8501)
    assert {row["surprisal"] for row in rows} == {1}
    assert [row["sentence"] for row in rows[:2]] == [("It's so. " * 4250).strip(), None]
