import hashlib

import pytest

from contrasent.core.errors import InputError
from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.core.wordlist import words_by_frequency


def test_the_shipped_list_has_no_fragments_and_no_repeats():
    folded = [word.casefold() for word in words_by_frequency()]
    assert len(set(folded)) == len(folded)
    assert not {"s", "t", "ll", "re", "ve", "don", "didn", "isn", "ls", "ln", "il"} & set(folded)


def test_only_names_and_i_keep_a_capital():
    words = set(most_frequent().words)
    assert len(words) == 3000
    assert {"what", "come", "yeah", "hello", "I", "John", "London"} <= words


def test_the_default_vocabulary_never_changes():
    """Stored jobs name it by this hash, and a worker refuses a job whose hash it cannot match."""
    assert (
        most_frequent().hash == "2903ac55696d71f407dcc1724ae449c2333cd1fd8536f235cd71d860e9a85eed"
    )
    assert (
        most_frequent(len(words_by_frequency())).hash
        == "dcd4eacccb4db4bc265e89328ba59dcea9f719c1dd6d145eda393e3f075069b8"
    )


def test_a_list_keeps_its_order_and_spelling():
    vocabulary = Vocabulary.of(["Zoë", "don't", "a"])
    assert vocabulary.words == ("Zoë", "don't", "a")
    assert vocabulary.hash == hashlib.sha256("Zoë\ndon't\na".encode()).hexdigest()
    assert vocabulary != Vocabulary.of(["a", "don't", "Zoë"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["one"], "needs 2 to"),
        (["the", "cat", "The"], "entry 3, 'The', repeats vocabulary entry 1"),
        (["ice cream", "a"], "holds white space"),
        (["a", ""], "entry 2 is empty"),
    ],
)
def test_a_bad_list_is_refused(words, cause):
    with pytest.raises(InputError, match=cause):
        Vocabulary.of(words)
