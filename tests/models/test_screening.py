"""Screened distributions, and the work that the readouts save."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax, softmax

from contrasent.core.errors import UnavailableError
from contrasent.core.sentence import Gap, Sentence
from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.models.screening import Screen
from contrasent.models.trie import WordTrie
from tests.support import tiny

ONE_PIECE = Vocabulary.of(["the", "of", "house", "in", "water"])
WORDS = Vocabulary.of([*ONE_PIECE.words, "thee", "sweet", "sweetie", "well-to-do", "Tchaikovsky"])
PREFIXES = ["She", "She is", "She was", "", "We never saw any of", "We never saw that"]


def variation(a, b):
    return np.abs(np.exp(a) - np.exp(b)).sum(-1) / 2


def count_pieces(module, seen):
    return module.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].numel()))


@given(
    st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=4).map(tuple), min_size=2),
    st.integers(0, 999),
    st.sampled_from([0.01, 0.1, 0.5]),
)
def test_the_bound_holds_whatever_the_table(spellings, seed, tolerance):
    trie, rng = WordTrie(spellings), np.random.default_rng(seed)

    def random_edges():
        spans = trie.edges.values()
        return np.concatenate(
            [log_softmax(rng.normal(0, 4, 3))[trie.edge_pieces[s]] for s in spans]
        )

    truth, edges = (np.array([random_edges() for _ in range(3)]) for _ in range(2))
    screen = Screen(trie, [(word, 1) for word in spellings])
    read, chosen = np.zeros((2, 3, len(trie.nodes)), bool)
    chosen[:, 0] = True
    while chosen.any():
        read |= chosen
        for row, node in np.argwhere(chosen):
            span = trie.edges[trie.nodes[node]]
            edges[row, span] = truth[row, span]
        chosen = screen.worth_reading(edges, read, tolerance)
    exact, screened = (softmax(trie.word_sums(values), 1) for values in (truth, edges))
    assert np.abs(exact - screened).sum(1).max() / 2 <= tolerance


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_first_pieces_alone_are_exact_for_words_of_one_piece(tiny_model, architecture):
    model = tiny_model(architecture)
    words = Vocabulary.of(["the", "of", "in"])
    exact = model.next_word(PREFIXES[:3], words)
    np.testing.assert_allclose(model.next_word(PREFIXES[:3], words, 1), exact, atol=1e-3)


@pytest.mark.parametrize("name", ["distilbert/distilgpt2", tiny.T5])
@pytest.mark.download
def test_a_real_model_is_screened_within_the_tolerance(name):
    model, words, prefixes = tiny.load(name), most_frequent(3000), PREFIXES[3:5]
    rough = model.next_word(prefixes, words, 1)
    exact = model.next_word(prefixes, words)
    errors = [variation(rough, exact).max()]
    for tolerance in (0.05, 0.001):
        errors.append(variation(model.next_word(prefixes, words, tolerance), exact).max())
        assert errors[-1] <= tolerance
    assert errors[0] > errors[2] > 0
    # Neither kind of cached entry answers for the other.
    np.testing.assert_array_equal(model.next_word(prefixes, words, 1), rough)


def test_word_ends_are_screened_within_the_tolerance_too(tiny_model):
    model = tiny_model("gpt2", word_end=True)
    exact = model.next_word(PREFIXES, WORDS)
    assert variation(model.next_word(PREFIXES, WORDS, 0.001), exact).max() <= 0.001
    words, seen = most_frequent(300), []
    model.next_word(["It"], words, 1)
    with count_pieces(model._readout.network.get_input_embeddings(), seen):
        model.next_word(["She"], words, 0.3)
    assert sum(seen) < 200


def test_siblings_share_the_pieces_before_their_edit(tiny_folder):
    model, seen = tiny.load(tiny_folder("gpt2"), cache_megabytes=0), []
    model.next_word(["It"], ONE_PIECE, 1)
    texts = [f"We never saw that {word}" for word in ONE_PIECE.words]
    with count_pieces(model._readout.network.get_input_embeddings(), seen):
        model.next_word(texts, ONE_PIECE, 1)
        model.word_log_probs([Sentence.parse(text + ".") for text in texts])
        model.next_word([f"{text} again" for text in texts[:2]], ONE_PIECE, 1)
    assert seen == [4 + 5, 1 + 4 + 5 + 5, 2]


@pytest.mark.parametrize("room", [0, 2000, 2**20])
@pytest.mark.parametrize("architecture", ["gpt2", "gemma2"])
def test_what_is_kept_changes_no_distribution(tiny_folder, monkeypatch, architecture, room):
    monkeypatch.setattr("contrasent.models.network._KEPT_BYTES", room)
    model, rng = tiny.load(tiny_folder(architecture), cache_megabytes=0), np.random.default_rng(0)
    words, beam = Vocabulary.of(["the", "of", "in"]), ["", "It"]
    for _ in range(20):
        texts = [f"{rng.choice(beam)} {word}" for word in rng.choice(WORDS.words[:5], 6)]
        exact = model.next_word([*texts, *beam], words)
        np.testing.assert_allclose(model.next_word([*texts, *beam], words, 1), exact, atol=1e-3)
        beam = texts[:3]


@pytest.mark.parametrize("tolerance", [0, 0.001])
def test_the_encoder_reads_each_prefix_once(tiny_model, tolerance):
    model, seen = tiny_model("t5", batch_pieces=200, cache_megabytes=0), []
    words = most_frequent(3000)
    model.next_word(["It"], words, tolerance)
    encoder = model._readout.encoder
    with encoder.register_forward_hook(lambda _, __, out: seen.append(len(out.last_hidden_state))):
        model.next_word(["She is", "We never saw that"], words, tolerance)
    assert sum(seen) == 2


def test_padding_is_used_only_where_it_changes_nothing(tiny_model):
    assert tiny_model("bert")._readout.padding
    assert not tiny_model("convbert")._readout.padding


@pytest.mark.parametrize("architecture", ["mamba", "bert", "t5"])
def test_a_batch_that_does_not_fit_is_split(tiny_model, architecture):
    model = tiny_model(architecture, cache_megabytes=0)
    sentences = [Sentence.parse(text) for text in ("She is here.", "We go now.", "It was me.")]
    gaps = [Gap(sentence.words[0], "here.") for sentence in sentences]
    asks = [
        lambda: model.next_word(PREFIXES, WORDS),
        lambda: model.next_word(PREFIXES, WORDS, 0.01),
        lambda: model.word_log_probs(sentences),
        lambda: model.hidden_states(sentences, [1], "mean"),
    ]
    expected = [ask() for ask in asks]
    proposed = architecture == "bert" and model.propose(gaps, 3)
    room, refused = 1, []

    def limit(_, inputs):
        if len(inputs[0]) > room:
            refused.append(len(inputs[0]))
            raise torch.OutOfMemoryError("full")

    network = model._readout.network
    first = (network.get_encoder() if architecture == "t5" else network).get_input_embeddings()
    with first.register_forward_pre_hook(limit):
        for ask, values in zip(asks, expected, strict=True):
            refused.clear()
            np.testing.assert_allclose(ask(), values, atol=1e-3)
            assert refused or ask in asks[1:3]  # what fitted is remembered
        assert not proposed or model.propose(gaps, 3) == proposed
        room = 0
        with pytest.raises(UnavailableError, match="out of memory"):
            asks[0]()
