"""The fast paths against their slow twin, on many architectures."""

import re

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from contrasent.core.errors import InputError, TooLongError
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.models.cache import PrefixCache
from contrasent.models.rows import trees
from contrasent.models.trie import WordTrie
from tests.support import tiny
from tests.support.twin import Twin

WORDS = Vocabulary.of(
    ["a", "the", "sweet", "sweetie", "souvenirs", "don't", "well-to-do", "unicorns", "Tchaikovsky"]
)
PREFIXES = ["She", "After a long and rather tiring day, Renée didn't want to buy the"]
PATHS = st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=4).map(tuple), min_size=1)


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_next_word_equals_a_pass_for_every_piece(tiny_folder, tiny_model, architecture):
    model = tiny_model(architecture)
    family = tiny.ARCHITECTURES[architecture][0]
    assert model.info().family == family
    twin = Twin(tiny_folder(architecture), family, model.info().tail)
    expected = [twin.next_word(prefix, WORDS.words) for prefix in PREFIXES]
    assert np.abs(expected[0] - expected[1]).max() > 0.01
    np.testing.assert_allclose(model.next_word(PREFIXES, WORDS), expected, rtol=0, atol=1e-3)


def test_the_tree_is_used_where_the_architecture_allows(tiny_model):
    names = ("gpt2", "llama", "gpt_neox", "t5", "bloom", "mpt", "mamba", "rwkv")
    assert [tiny_model(name).info().method for name in names] == ["tree"] * 4 + ["plain"] * 4


@pytest.mark.parametrize("architecture", ["gpt2", "bert", "t5"])
def test_a_large_trie_cut_into_small_batches_is_still_exact(tiny_folder, tiny_model, architecture):
    model = tiny_model(architecture, batch_pieces=300)
    vocabulary = most_frequent(6000)
    twin = Twin(tiny_folder(architecture), model.info().family, model.info().tail)
    found = model.next_word(["It was", "She is also nicer"], vocabulary)[1]
    assert np.exp(found.astype(np.float64)).sum() == pytest.approx(1, abs=1e-5)
    several = [i for i, word in enumerate(vocabulary.words) if len(twin.pieces(" " + word)) > 1]
    sample = [0, 1, *several[:: len(several) // 12]]
    expected = twin.next_word("She is also nicer", [vocabulary.words[i] for i in sample])
    np.testing.assert_allclose(torch.tensor(found[sample]).log_softmax(0), expected, atol=1e-3)


@pytest.mark.parametrize("architecture", ["gpt2", "roberta", "t5"])
def test_a_first_word_has_a_capital_and_no_space(tiny_folder, tiny_model, architecture):
    model = tiny_model(architecture)
    twin = Twin(tiny_folder(architecture), model.info().family, model.info().tail)
    expected = twin.next_word("", [word[0].upper() + word[1:] for word in WORDS.words])
    np.testing.assert_allclose(model.next_word(["", "It"], WORDS)[0], expected, atol=1e-3)


@pytest.mark.parametrize("architecture", ["gpt2", "llama", "mamba"])
def test_word_ends_add_the_probability_that_the_word_stops(tiny_folder, tiny_model, architecture):
    model, twin = tiny_model(architecture, word_end=True), Twin(tiny_folder(architecture), "causal")
    tokenizer = twin.tokenizer
    texts = tokenizer.decode([[piece] for piece in range(len(tokenizer))])
    ending = re.compile(r"""\s|[.!?…,;:–—"”»)\]}。\uff01\uff1f]|['’-]\W""")
    ends = [p for p, text in enumerate(texts) if ending.match(text) or p == tokenizer.eos_token_id]
    expected = torch.tensor(
        [
            twin.log_prob("She", word)
            + twin.next_piece(twin.pieces("She"), twin.pieces(" " + word))[ends].logsumexp(0)
            for word in WORDS.words
        ]
    ).log_softmax(0)
    np.testing.assert_allclose(model.next_word(["She"], WORDS)[0], expected, atol=1e-3)
    plain = tiny_model(architecture)
    assert np.abs(plain.next_word(["She"], WORDS)[0] - expected.numpy()).max() > 0.01
    assert model.info().identity() != plain.info().identity()


@pytest.mark.download
def test_word_ends_take_from_a_word_what_belongs_to_a_longer_one():
    words = Vocabulary.of(["don", "know"])
    plain, ended = (
        tiny.load("distilbert/distilgpt2", word_end=on).next_word(["I really"], words)[0]
        for on in (False, True)
    )
    assert plain[0] > plain[1]  # as the start of "don't"
    assert ended[0] < ended[1]


@pytest.mark.parametrize("tail", ["[MASK] !", "<mask> !"])
def test_a_tail_can_be_chosen(tiny_folder, tiny_model, tail):
    model = tiny_model("roberta", tail=tail)
    assert model.info().tail == ("<mask>", "!")
    expected = Twin(tiny_folder("roberta"), "masked", ["<mask>", "!"]).next_word("She", WORDS.words)
    np.testing.assert_allclose(model.next_word(["She"], WORDS)[0], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("architecture", "special"),
    [("gpt2", "<|endoftext|>"), ("bert", "[MASK]"), ("t5", "<extra_id_0>")],
)
def test_a_special_piece_in_a_sentence_is_only_text(tiny_folder, tiny_model, architecture, special):
    model = tiny_model(architecture)
    twin = Twin(tiny_folder(architecture), model.info().family, model.info().tail)
    as_special = twin.next_word(f"It {special} was", WORDS.words)
    assert np.abs(model.next_word([f"It {special} was"], WORDS)[0] - as_special).max() > 0.01


def test_an_unspellable_word_is_an_error_in_a_vocabulary_and_a_warning_in_a_sentence(tiny_model):
    model = tiny_model("t5")
    with pytest.raises(InputError, match="cannot spell 'naïve'"):
        model.next_word(["She is"], Vocabulary.of(["nice", "naïve"]))
    plain, accented = model.check([Sentence.parse("So nice."), Sentence.parse("So naïve.")], WORDS)
    assert plain == []
    assert "cannot spell 'naïve'" in accented[0]


@pytest.mark.parametrize("architecture", ["gpt2", "bert", "roberta"])
@pytest.mark.download
def test_every_length_is_either_scored_or_refused(tmp_path, architecture):
    model = tiny.load(tiny.save(architecture, tmp_path, max_position_embeddings=24))
    refused = []
    for length in range(10, 26):
        try:
            assert np.isfinite(model.next_word([" ".join(["it"] * length)], WORDS)).all()
        except TooLongError:
            refused.append(length)
    assert refused == list(range(refused[0], 26))
    assert refused[0] > 10


def test_the_cache_tells_vocabularies_apart_and_cannot_be_spoilt(tiny_model):
    model, backwards = tiny_model("gpt2"), Vocabulary.of(WORDS.words[::-1])
    first = model.next_word(["It is", "It is "], WORDS)
    expected = first[0].copy()
    first[:] = 0
    np.testing.assert_array_equal(model.next_word(["It is"], WORDS)[0], expected)
    np.testing.assert_allclose(model.next_word(["It is"], backwards)[0][::-1], expected, atol=1e-5)


def test_the_cache_drops_what_was_used_longest_ago():
    cache, row = PrefixCache(most_bytes=100_000), np.zeros(10_000, np.float32)
    cache.add("v", "a", row)
    cache.add("v", "b", row)
    cache.get("v", "a")
    cache.add("v", "c", row)
    assert [cache.get("v", prefix) is not None for prefix in "abc"] == [True, False, True]


def test_the_cache_keeps_a_first_reading_and_passes_over_what_cannot_fit():
    cache, first = PrefixCache(most_bytes=1000), np.zeros(1)
    cache.add("v", "a", first)
    cache.add("v", "a", np.ones(1))
    cache.add("v", "b", np.zeros(1000))
    assert cache.get("v", "a") is first
    assert cache.get("v", "b") is None


@given(PATHS)
def test_a_trie_sums_each_words_own_edges(spellings):
    def value(node, piece):
        return hash((node, int(piece))) % 97

    trie = WordTrie(spellings)
    edges = np.empty(len(trie.edge_pieces), np.float32)
    for node, span in trie.edges.items():
        edges[span] = [value(node, piece) for piece in trie.edge_pieces[span]]
    expected = [sum(value(word[:i], p) for i, p in enumerate(word)) for word in spellings]
    assert trie.word_sums(edges).tolist() == expected


@given(PATHS, st.integers(0, 12))
def test_rows_read_every_path_once_and_hold_a_shared_beginning_once(paths, size):
    found = {}
    for row in trees(zip(paths, range(len(paths)), strict=True), size):
        texts = []
        for piece, parent in zip(row.pieces, row.parents, strict=True):
            texts.append((*(texts[parent] if parent >= 0 else ()), piece))
        assert len(set(texts)) == len(texts)
        assert row.branched == (row.parents != list(range(-1, len(texts) - 1)))
        assert len(texts) <= size or not row.branched
        assert not found.keys() & row.reads.keys()
        found |= {number: texts[index] for number, index in row.reads.items()}
    assert found == dict(enumerate(paths))
