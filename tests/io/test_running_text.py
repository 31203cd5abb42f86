"""Tables with a word or a region a row."""

import pytest

from contrasent.core.errors import InputError
from tests.support.files import FAULTS, read

WORDS_BY_ROW = (FAULTS / "08-word-a-row.csv").read_text()


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        *(("a.csv", WORDS_BY_ROW, column) for column in (None, "word", "1")),
        ("a.csv", WORDS_BY_ROW.replace("word", "text"), None),
        ("a.csv", "w,zone\nthe,1\ndog,2\nran,3", "w"),
        ("a.csv", "w,n\nthe,1\ndog,2\nran,3\nit,1\nfell,2", None),
        ("a.csv", "sentence,zone,word\n1,1,The\n1,2,dog\n1,3,ran.", None),
        ("a.csv", "item,text\n1,The\n1,dog\n1,ran\n2,It\n2,fell", None),
        ("a.csv", "region,text\n1,the dog\n2,ran\n3,far away\n1,a cat\n2,sat down", None),
        ("a.csv", "token,rt\nthe,310\ndog,295", "token"),
        ("a.csv", "item,text\n1,The old dog\n1,chased\n1,the cat.", None),
        ("a.txt", "The\ndog\nran\n.\nIt\nfell\n.", None),
        ("a.csv", "item,text\n1,the\n1,dog\n1,barked.\n2,a\n2,cat\n2,sat.", None),
        ("a.csv", "sent_id,text\n1,the\n1,dog\n1,barked\n2,a\n2,cat\n2,sat", None),
        ("a.csv", "trial,stimulus\n1,The\n1,dog\n1,barked\n2,A\n2,cat\n2,sat", None),
        ("a.csv", "item,text\n1,Der\n1,Hund\n1,jagt\n1,Katzen.\n2,Die\n2,Maus\n2,frisst.", None),
        ("a.txt", "Der\nHund\njagt\nKatzen.\nDie\nMaus\nfrisst\nKäse.", None),
        ("a.txt", "The\ndog\nchased\na\ncat\n\nOne\nbird\nsang", None),
        ("a.txt", "The\ndog\nchased\nthe\ncat", None),
        ("a.csv", "trial,IA_ID,IA_LABEL\n1,1,The\n1,2,dog\n1,3,barked", "IA_LABEL"),
        ("a.csv", "item,region,text\n1,s,The old man\n1,v,left\n2,s,A girl\n2,v,came in", None),
    ],
)
def test_a_word_a_row_is_refused(name, content, column):
    with pytest.raises(InputError, match="without those before it; join each sentence"):
        read(name, content, column=column)


def test_a_word_a_row_beside_its_sentence_points_to_that():
    content = "sentence,word\nHe left.,He\nHe left.,left."
    assert read("a.csv", content).texts == ["He left."] * 2
    with pytest.raises(InputError, match="read its column 'sentence'"):
        read("a.csv", content, column="word")


@pytest.mark.parametrize(
    "content",
    [
        "sentence\nThe\ndog\nthe\ncat",
        "item,condition,stimulus\n1,a,The\n1,b,dog\n2,a,the\n2,b,cat",
    ],
)
def test_words_may_be_scored_alone(content):
    assert read("a.csv", content).texts == ["The", "dog", "the", "cat"]
