"""Surveys: their rows of labels, and a column a trial."""

import json

import pytest

from contrasent.core.errors import InputError
from contrasent.io.lists import read_responses
from contrasent.io.text import Layout
from contrasent.io.trials import Columns, read_trials
from tests.support.files import delimited, read, workbook
from tests.support.trials import CLEAN, HEADER, PAIR, PREFIXES, WORDS, trials


def import_ids(count):
    return [json.dumps({"ImportId": f"QID{n}"}) for n in range(count)]


LABELS = ["Participant ID", "Sentence shown", "Type the next word"]


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, LABELS, *CLEAN],
        [HEADER, ["subject", "prefix", "Next word"], *CLEAN],
        [HEADER, ["Participant", "Sentence", "Response"], *CLEAN],
        [HEADER, import_ids(3), *CLEAN],
        [HEADER, LABELS, import_ids(3), *CLEAN[:3], HEADER, LABELS, import_ids(3), *CLEAN[3:]],
        [["V1", *HEADER], ["ResponseID", "Who?", "Read.", "Go on."], *(["R", *r] for r in CLEAN)],
        [["EndDate", *HEADER], ["End Date", "a", "b", "c"], *(["", *row] for row in CLEAN)],
    ],
    ids=["two rows", "embedded", "short", "ids only", "joined", "legacy", "xlsx"],
)
def test_qualtricss_labels_are_no_participant(saved, rows):
    assert trials(saved(rows)) == trials(saved(workbook(rows))) == CLEAN
    assert trials(saved(delimited(rows, "\t").encode("utf-16"))) == CLEAN
    assert read("a.csv", delimited(rows)).texts == PREFIXES * 2


def test_qualtricss_labels_are_no_response(saved):
    rows = [
        ["sentence", "a"],
        ["What was read", "How good?"],
        import_ids(2),
        ["Go.", 3],
        ["So.", 5],
    ]
    assert read_responses(saved(rows)).values.tolist() == [[3], [5]]


@pytest.mark.parametrize("who", ["pilot", "Mary Ann", "participant A"])
def test_an_odd_first_participant_is_no_label(saved, who):
    rows = [(who, "It was a", "cat"), *CLEAN]
    assert trials(saved([HEADER, *rows])) == rows


@pytest.mark.parametrize(
    "first",
    [
        ("p1", "She could not think of the right word or", "answer"),
        ("p1", "He did not say a word to the", ""),
        ("p0", "He did not say a word to the", "Subject"),
    ],
)
def test_a_first_trial_is_no_label_whatever_its_words(saved, first):
    assert trials(saved([HEADER, first, *CLEAN[:3]]))[0][1] == first[1]


@pytest.mark.parametrize("rows", [CLEAN, CLEAN[:3], CLEAN[::3]])
@pytest.mark.parametrize(
    "labels",
    [
        ["Teilnehmer", "Gezeigter Satz", "Nächstes Wort"],
        ["Who are you?", "Text shown", "What comes next?"],
    ],
)
def test_labels_are_told_in_any_language(saved, labels, rows):
    assert trials(saved([HEADER, labels, *rows])) == rows


def survey(labels, *answers, ids=True):
    names = ["StartDate", "ResponseId", "Q1", *(f"Q{n + 2}" for n in range(len(labels))), "Q9"]
    top = ["Start Date", "Response ID", "What is your native language?", *labels, "Your age"]
    rows = (["2024-01-01 10:00", f"p{n}", "Dutch", *own, 20] for n, own in enumerate(answers, 1))
    return [names, top, *([import_ids(len(names))] if ids else []), *rows]


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "{} ____.",
        "{}...",
        "Fill in the blank. Be quick: {} ___",
        "Complete this\n\n{}",
        "{} ___ - Type one word",
        "7. {} ___",
        "Type the next word - {}",
        "{} - Type the next word",
        "Fill in the ___ below - {} ___",
        "Fill in the blank (___) with one word. - {}",
        "{} - [Field-1] ___",
        "{} - Finish this: ${{lm://Field/1}} ___",
        "What comes next? {} ___",
        "Finish this: {}",
        "Bitte ergänzen Sie den Satz:\n{} ___",
        'Complete the sentence: "{} ___"',
        "<p>Go on</p><p>{} ___</p>",
        "{} ___\n\nType one word.",
    ],
)
def test_a_column_a_trial_is_read_as_a_row_a_trial(saved, form):
    labels = list(map(form.format, PREFIXES))
    for known in (), set(PREFIXES):
        assert trials(saved(survey(labels, WORDS, WORDS)), known) == CLEAN
    assert trials(saved(workbook(survey(labels, WORDS, WORDS, ids=False)))) == CLEAN


def test_a_surveys_trials_can_be_told_by_the_set_or_chosen(saved):
    path = saved(
        survey([*PREFIXES, "The town where you live"], [*WORDS, "Ede"], ["", "-99", "", ""])
    )
    assert trials(path, set(PREFIXES)) == [*CLEAN[:3], ("p2", PREFIXES[1], "")]
    assert trials(path, where={"question": ["Q2", "Q4"]}) == [CLEAN[0], CLEAN[2]]
    _, (told,) = read_trials(path, Columns(), Layout(), set(PREFIXES))
    assert "as trials (3 in all): 'Q2', 'Q3', 'Q4'; these were not: 'Q1', 'Q5'" in told


def test_a_surveys_other_questions_are_no_trials(saved):
    for other, answer, form in [
        ("I agree to take part", "Yes", "{}"),
        (("Please read this. " * 6)[:97] + "...", "I consent", "{}"),
    ]:
        labels = [other, *map(form.format, PREFIXES)]
        assert trials(saved(survey(labels, *[[answer, *WORDS]] * 2))) == CLEAN


def test_a_start_that_all_labels_share_is_an_instruction_unless_the_set_has_it(saved):
    whole = [f"It rained. {prefix}" for prefix in PREFIXES]
    path = saved(survey([f"{text} ___" for text in whole], WORDS))
    assert [row[1] for row in trials(path, {*whole, *PREFIXES})] == whole
    assert trials(path) == CLEAN[:3]
    assert f"was taken to be {PREFIXES[0]!r}" in read_trials(path, Columns())[1][0]


def test_a_start_that_some_labels_share_is_not_guessed(saved):
    labels = [f"Go on: {PREFIXES[0]} ___", f"Go on: {PREFIXES[1]} ___", f"{PREFIXES[2]} ___"]
    path = saved(survey(labels, WORDS))
    with pytest.raises(InputError, match=r"only some labels .* 'Go on:'.* give `set`"):
        trials(path)
    assert trials(path, set(PREFIXES)) == CLEAN[:3]


@pytest.mark.parametrize(
    ("label", "answer", "prefix"),
    [
        ("He could not say a word: he was too ___", "sad", "He could not say a word: he was too"),
        ("He left - and she ___", "wept", "He left - and she"),
        ("He asked her and she said ___", "yes", "He asked her and she said"),
        ("Two and two make ___", "4", "Two and two make"),
        ("It was a...", "cat", "It was a"),
        ("Q2 It was a ___", "cat", "It was a"),
    ],
)
def test_every_label_with_a_blank_is_a_whole_trial(saved, label, answer, prefix):
    path = saved(survey([label, *(f"{one} ___" for one in PREFIXES)], [answer, *WORDS]))
    assert trials(path) == [("p1", prefix, answer), *CLEAN[:3]]


def test_bare_labels_are_trials_only_if_none_is_in_doubt(saved):
    labels = [PREFIXES[0], "Please pass me the", "Your dog is"]
    assert [row[1] for row in trials(saved(survey(labels, WORDS)))] == labels
    for other, answer in [
        ("Native language", "dutch"),
        ("Country of residence", "canada"),
        ("The town where you live", "Ede"),
        ("Item 1", "cat"),
    ]:
        path = saved(survey([*PREFIXES, other], [*WORDS, answer]))
        with pytest.raises(InputError, match=f"other questions, {other!r}; .*question=Q2"):
            trials(path)
        assert trials(path, where={"question": ["Q2", "Q3", "Q4"]}) == CLEAN[:3]


def test_a_text_that_was_piped_in_is_not_guessed(saved):
    with pytest.raises(InputError, match=r"Q2 .* has \[Field-2\]"):
        trials(saved(survey(["1 - [Field-2] ___", "2 - [Field-2] ___"], WORDS[:2])))


def test_a_preview_is_no_participant(saved):
    rows = survey(PREFIXES, WORDS, WORDS, ["asdf"] * 3)
    for real, preview in ("IP Address", "Survey Preview"), (0, 1):
        statuses = ["Status", "Response Type", *import_ids(1), real, real, preview]
        path = saved([[*row, status] for row, status in zip(rows, statuses, strict=True)])
        assert trials(path) == CLEAN


def test_bare_prefixes_may_be_the_header(saved):
    path = saved([["subject", *PREFIXES], ["p1", *WORDS], ["p2", *WORDS]])
    assert trials(path) == trials(path, set(PREFIXES)) == CLEAN
    with pytest.raises(InputError, match="has no column"):
        trials(saved([["subject", "the text that was shown", "the word that was given"], *CLEAN]))


@pytest.mark.parametrize(
    "form",
    [
        *("{} | {}", "1. {} | 2. {}", "Which is better? {} | {}", "Choose one. A) {} | B) {}"),
        *("Choose:\n1. {} | 2. {}", "{} | {} - Selected Choice", "Which is better?<br>{}<br>{}"),
    ],
)
def test_both_sentences_of_a_label_stay_whole(saved, form):
    pairs = [
        ("Mr. Smith went home.", "Home went Mr. Smith."),
        ("She met John. He left.", "She met Mary. He left."),
        ("Did she go home?", "Go she did home?"),
        ("Dogs bark.", "Bark dogs."),
    ]
    path = saved(survey([form.format(*pair) for pair in pairs], [1] * 4))
    for known in (), {text for pair in pairs for text in pair}:
        assert trials(path, known) == [("p1", *pair, "1") for pair in pairs]


def test_a_context_on_both_sides_is_no_instruction(saved):
    pairs = [(f"It rained. {who} left.", f"It snowed. {who} left.") for who in ("He", "She")]
    path = saved(survey(list(map(" | ".join, pairs)), [1, 1]))
    assert trials(path) == [("p1", *pair, "1") for pair in pairs]


def test_a_sentence_that_nobody_chose_can_be_given_in_one_label(saved):
    labels = ["Which is better?", "Which is better?", " | ".join(PAIR)]
    found = trials(saved(survey(labels, [*PAIR, PAIR[1]], [*PAIR[::-1], PAIR[1]])))
    assert (len(found), found[2]) == (6, ("p1", *PAIR, "2"))


def test_a_form_may_have_its_questions_in_the_header(saved):
    rows = [["Name", *(f"{prefix} ___" for prefix in PREFIXES)], ["p1", *WORDS], ["p2", *WORDS]]
    assert trials(saved(rows), subject_column="Name") == CLEAN


def test_a_label_that_qualtrics_cut_short_is_no_prefix(saved):
    with pytest.raises(InputError, match=r"Q2 .* cut short"):
        trials(saved(survey([("and the old man " * 7)[:97] + "..."], ["went"], ids=False)))


def test_a_surveys_choices_have_their_sentences_in_the_labels_or_the_answers(saved):
    label = f"Which is more natural?\n{PAIR[0]}\n{PAIR[1]}"
    assert trials(saved(survey([label], [2], PAIR[:1]))) == [("p1", *PAIR, "2"), ("p2", *PAIR, "1")]
    labels = ["Which is more natural?"] * 2
    found = trials(saved(survey(labels, PAIR, PAIR[::-1])))
    assert [row[int(row[-1])] for row in found] == [*PAIR, *PAIR[::-1]]
    with pytest.raises(InputError, match=r"Q3 .* do not tell its two sentences"):
        trials(saved(survey(labels, PAIR, PAIR[1:] * 2)))
