"""What the method fluent offers `restyle`, and how an edit goes into the text."""

import numpy as np
import pytest

from contrasent.core.dreaming import Style
from contrasent.core.errors import InputError
from contrasent.core.protocols import Continuation, Cue
from contrasent.core.sentence import Sentence, bare
from contrasent.core.wordkinds import Lexicon
from contrasent.io.materials import parse_style
from contrasent.search.constraints import Length, NoNames, Places, WholeWords
from contrasent.search.part import Context
from contrasent.search.phrasebook import Phrasebook
from contrasent.search.restyling import KeepsMarks, ReferenceSampler, RewordingPool

REFERENCE = [
    "And he said unto them, Ye cannot enter the ship.",
    "And she saith unto thee, I do not know who cometh.",
    "And they say unto him, It hath come to pass, and Peter wept.",
] * 5
SUBSTITUTES = {
    "to": ["to", "unto"],
    "you": ["ye", "thee"],
    "boat": ["boats", "raft", "ship"],
    "tell": ["say"],
    "i": ["ye"],
    "john": ["Peter"],
    "trouble": ["bother", "vex", "annoy", "unto"],
    "enters": ["enter"],
    "saith": ["cometh"],
}
LEXICON = Lexicon({"trouble": "verb", "unto": "preposition"})


def edits(text, position, kind="replace", width=1, evidence=5, longest=20, frozen=(), judge=None):
    """The sentences that the pool gives for a blank. A `judge` has surprisals for word pairs."""
    sentence = Sentence.parse(text)
    context, passage = Context(sentence, lexicon=LEXICON), None if judge is None else ""
    sampler = ReferenceSampler(context, Phrasebook(REFERENCE), evidence, passage)

    def reply(item):
        if not isinstance(item, Cue):
            return SUBSTITUTES.get(bare(item.replaces), [])
        last = item.beginning.split()[-1]
        return Continuation({word: -judge.get(f"{last} {word}", 0) for word in item.asked})

    room = [Places(["replace", "insert"], frozen), Length(1, longest)]
    pool = RewordingPool(
        sampler,
        [*room, KeepsMarks()],
        None,
        [WholeWords(True), NoNames(sentence)],
        25,
        room=room,
    )
    for blank in [one for one in pool.blanks(sentence, position, width) if one.kind == kind]:
        asking, answer = pool.fill(sentence, blank, np.random.default_rng(0)), None
        try:
            while request := asking.send(answer):
                answer = list(map(reply, request.items))
        except StopIteration as end:
            return [sentence.edited(edit).text for edit in end.value]
    return []


@pytest.mark.parametrize(
    ("text", "place", "best"),
    [
        ("He said to them.", (2,), "He said unto them."),
        ("He left the boat, and wept.", (3,), "He left the ship, and wept."),
        ('He said, "You cannot enter."', (2,), 'He said, "Ye cannot enter."'),
        ("We can't enter.", (1,), "We cannot enter."),
        ("I don't know.", (1,), "I do not know."),
        ('He said, "Don\'t know."', (2,), 'He said, "Do not know."'),
        ("He left. I cannot enter.", (2,), "He left. Ye cannot enter."),
        ("I know who comes.", (3,), "I know who cometh."),
        ("They tell him, it is so.", (1,), "They say unto him, it is so."),
        ("She ran to you, I know.", (2, "replace", 2), "She ran unto thee, I know."),
        ("He said so.", (0, "insert"), "And he said so."),
    ],
)
def test_the_references_own_wording_is_offered_with_the_texts_marks(text, place, best):
    assert edits(text, *place, evidence=3)[0] == best


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("He said nothing them.", (2,)),  # no substitute, however well "unto" would fit
        ("He said trouble them.", (2,)),  # a late substitute, of another part of speech
        ("Ye cannot enters the ship.", (2,)),  # another modern form
        ("It came to pass.", (2,)),  # the reference has it so too
        ("And John wept.", (1,)),  # a name
        ("She ran to (you), I know.", (2, "replace", 2)),  # it would swallow a bracket
        ('"He said so."', (0, "insert")),
        ("It came to pass. Peter wept.", (4, "insert")),  # before an inner sentence
        ("They say, him it hath.", (2, "insert")),  # "say unto", but for the comma
    ],
)
def test_what_would_change_the_sense_or_the_marks_is_not_offered(text, place):
    assert edits(text, *place) == []


@pytest.mark.parametrize(
    ("text", "judge", "offered"),
    [
        ("He said to them.", {"said unto": 8}, True),  # a mark of the style may surprise
        ("He said to them.", {"said unto": 40}, False),
        ("He said to them.", {"unto them": 8}, False),
        ("He said to them.", {"unto them": 8, "to them": 7}, True),
        ("Know who saith.", {}, True),
        ("Know who saith.", {"who cometh": 8}, False),  # it marks the style no more
    ],
)
def test_the_judge_must_expect_an_edit_and_the_word_after_it(text, judge, offered):
    assert bool(edits(text, 2, evidence=-20 if "saith" in text else 3, judge=judge)) is offered


def test_a_longer_phrase_needs_room_and_more_evidence_means_fewer_offers():
    assert edits("I don't know.", 1, longest=3) == edits("I don't know.", 1, frozen=[2]) == []
    assert [len(edits("She ran to us.", 2, evidence=e)) > 0 for e in (0, 50)] == [True, False]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_style_is_the_same_however_it_was_saved(encoding, end):
    lines = ["ACT I", "", "Fair café,\tcome", "hither. ", "“Thou art!”", "Nay"]
    saved = "mac_roman" if (encoding, end) == ("cp1252", "\r") else encoding
    style = parse_style(end.join(lines).encode(saved), "play.txt")
    assert style.passages == ["ACT I", "Fair café, come hither.", "“Thou art!”", "Nay"]
    assert style == Style(end.join(lines))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n1, 2. ", "play.txt has no words"),
        (b"Fie.\nPK\x03\x04", r"line 2 of play.txt holds U\+0003"),
        (b"a" * 2_000_001, "2000001 characters; the limit is 2000000"),
    ],
    ids=["no words", "binary", "overlong"],
)
def test_what_is_no_style_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        parse_style(content, "play.txt")
