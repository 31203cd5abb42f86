"""Telling which of a survey's questions are trials, and what each showed, from their labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from contrasent.core.columns import squashed
from contrasent.core.errors import InputError
from contrasent.core.typography import tidied
from contrasent.io import cells
from contrasent.io.cells import DIGIT, STOP, has_blank, most, word_count
from contrasent.io.platforms import UNANSWERED
from contrasent.io.tables import Table, listed

Labels = dict[int, str]  # by the place of their column
Shown = dict[int, list[str]]  # by the place of a trial's column: a prefix, or two sentences
Spellings = Mapping[str, str]  # the set's texts, by their tidied forms

_NO_QUESTION = re.compile(
    r"(Timing|Browser Meta Info) - |(Recipient|Location|External) ?(Last|First|Email|L|Data|Ref)"
    r"|Duration \(|Response Type|.* - Display Order"
)
_CONSENT = re.compile(r"yes|I (agree|consent).*", re.IGNORECASE)
_PERSONAL = re.compile(
    r"\d$| your \w+( \w+)?$|^(?=(\S+ ?){1,4}$).*"
    r"\b(age|gender|sex|languages?|country|nationality|education|occupation|name|id|comments?)\b",
    re.IGNORECASE,
)
_LINE_END = re.compile(r"<br\s*/?>|(?<=</p>)|(?<=</div>)", re.IGNORECASE)
_START = re.compile(r"[:.?!]\s+(?:- )?|\s*\n\s*| - ")  # where an instruction may end
_END = re.compile(r"\s*\n| - ")  # and where one may begin
_LOOP_FIELD = re.compile(r"\[Field-1\]|\$\{lm://Field/1\}")
_PIPED = re.compile(r"\[(Field|QID\d+)-[^\]]*\]|\$\{\w+://[^}]*\}")
_FIRST, _SECOND = re.compile(r"^\(?[1aA]\)\s+"), re.compile(r"^(\(?[2bB]\)|[2b]\.|[2B]:)\s+")
_QUOTED = re.compile(r'["“„«]\s*([^"“”„«»]*?)\s*["”“»]\.?')


def questions_of(survey: Table) -> Labels:
    """Without what Qualtrics records by itself."""
    are_names, questions = survey.labels == survey.header, {}
    for place, (name, label) in enumerate(zip(survey.header, survey.labels, strict=False)):
        is_phrase = has_blank(label) or (are_names and word_count(label) > 1)
        is_no_name = label and (is_phrase or squashed(label) != squashed(name))
        if is_no_name and not _NO_QUESTION.match(label):
            questions[place] = _shown(label, "" if are_names else name)
    return questions


def trials_shown(
    survey: Table, known: Spellings, named: Collection[str], *, choices: bool, cloze: bool
) -> Shown:
    """If the user has `named` any columns, those are the trials."""
    labels, keys = questions_of(survey), set(map(str.casefold, named))
    chosen = {p: label for p, label in labels.items() if survey.header[p].casefold() in keys}
    pairs = _sentence_pairs(survey, chosen or labels, known) if choices else {}
    others = {p: label for p, label in (chosen or labels).items() if cloze and p not in pairs}
    sure = {place: text for place, label in others.items() if (text := _known_in(label, known))}
    marked = {p: others[p] for p in others if p in sure or _has_own_blank(survey, p, others[p])}
    if pairs and len(pairs) >= len(marked):
        return dict(sorted(pairs.items()))
    # A prefix is the set's that is in its label, or else the label without what all of them share.
    own = _without_instructions(others if chosen else marked or _bare_prefixes(survey, others))
    for place in own.keys() - sure.keys():
        _require_whole(survey, place, own[place])
    _require_own_starts(survey, own, own.keys() - sure.keys())
    return {place: [prefix] for place, prefix in (own | sure).items()}


def _has_own_blank(survey: Table, place: int, label: str) -> bool:
    """The dots of a request for consent show only that it was cut short."""
    is_cut = label.endswith("...") and _is_consent(survey, place)
    return any(map(has_blank, _END.split(label))) and not is_cut


def _bare_prefixes(survey: Table, labels: Labels) -> Labels:
    """Those that ask nothing and were answered with words, unless any may be no trial."""
    if survey.labels == survey.header and not _has_a_row_a_person(survey):
        return {}
    found = {
        place: label
        for place, label in labels.items()
        if word_count(label) > 1
        and not label.endswith(("?", ":", ".", "!"))
        and not _is_consent(survey, place)
        and most(word_count(one) <= 2 and not DIGIT.search(one) for one in _answers(survey, place))
    }
    own = _without_instructions(found)
    counts = Counter(own.values())
    capitals = {p for p in found if most(one[0].isupper() for one in _answers(survey, p))}
    if doubts := [
        text
        for place, text in own.items()
        if word_count(text) < 3
        or _PERSONAL.search(text)
        or counts[text] > 1
        or len(found) == 1
        or (place in capitals and 2 * len(capitals) <= len(found))
    ]:
        raise InputError(
            f"{survey.name} has labels that may be prefixes or other questions, "
            f"{listed(dict.fromkeys(doubts))}; give `set`, end each prefix's label with ___, or "
            f"name each trial's column with `where`, as in 'question={survey.header[min(found)]}'"
        )
    return found


def _sentence_pairs(survey: Table, labels: Labels, known: Spellings) -> Shown:
    """A choice's sentences are in its label, or else are the two answers that were given."""
    pairs = _between_bars(survey, labels, known)
    rest = {p: label for p, label in labels.items() if p not in pairs and not has_blank(label)}
    lines = {p: [*filter(None, map(str.strip, label.split("\n")))] for p, label in rest.items()}
    counts = Counter(line for own in set(map(tuple, lines.values())) for line in own)
    firsts = {own[0] for own in lines.values() if len(own) == 2}
    alike: dict[str, Shown] = defaultdict(dict)
    for place, label in rest.items():
        above, texts = lines[place][:-2], cells.unnumbered(lines[place][-2:])[0]
        answers = sorted(set(_answers(survey, place)))
        is_asked = all(line.endswith(("?", ":")) or counts[line] > 1 for line in above)
        is_question = not above and len(firsts) == 1 and counts[min(firsts)] > 1
        is_chosen = all(answer in texts or word_count(answer) == 1 for answer in answers)
        is_pair = len(texts) == 2 and all(map(STOP.search, texts)) and not is_question
        if is_pair and is_asked and is_chosen and not _is_consent(survey, place):
            pairs[place] = texts
        elif answers and all(word_count(answer) > 1 for answer in answers):
            if len(answers) == 2 and all(answer in label for answer in answers):
                pairs[place] = sorted(answers, key=label.index)
            elif most(word_count(answer) > 2 or STOP.search(answer) for answer in answers):
                alike[label][place] = answers
    for columns in alike.values():
        lacking = [place for place, answers in columns.items() if len(answers) != 2]
        if 0 < len(lacking) < len(columns):
            column = f"column {survey.header[lacking[0]]} of {survey.name}"
            remedy = "put both in its label, with | between them"
            raise InputError(f"the answers in {column} do not tell its two sentences; {remedy}")
        if len(columns) > 1 and not lacking:
            pairs |= columns
    return pairs


def _between_bars(survey: Table, labels: Labels, known: Spellings) -> Shown:
    """Only first sides that have more sentences than the second can begin with an instruction."""
    barred = {place: label for place, label in labels.items() if "|" in label}
    end = _shared_end([label.partition("|")[2] for label in barred.values()])
    lefts, rights = {}, {}
    for place, label in barred.items():
        sides = cells.unnumbered([side.strip() for side in label.removesuffix(end).split("|")])[0]
        if len(sides) != 2 or not all(sides):
            origin = f"the label of {survey.header[place]} in {survey.name}"
            raise InputError(f"{origin} has a |, but not two sentences; put one on each side of it")
        _require_whole(survey, place, label)
        lefts[place], rights[place] = sides
    seconds = {place: _SECOND.sub("", right) for place, right in rights.items()}
    firsts = lefts
    if most(len(_starts(lefts[place])) > len(_starts(seconds[place])) for place in barred):
        firsts = _without_instructions(lefts, alone=("\n", "? ", ": "))
        _require_own_starts(survey, firsts, [p for p in barred if not _known_in(firsts[p], known)])
    firsts = {p: _known_in(lefts[p], known) or _FIRST.sub("", firsts[p]) for p in barred}
    return {p: [firsts[p], _known_in(rights[p], known) or seconds[p]] for p in barred}


def _shown(label: str, name: str) -> str:
    """Without its column's name. Qualtrics puts a loop's field first, and marks where it goes."""
    text = "\n".join(filter(None, map(cells.as_shown, map(str.strip, _LINE_END.split(label)))))
    text = re.sub(rf"^{re.escape(name)}[.:]?\s+", "", text) if DIGIT.search(name) else text
    mark = _LOOP_FIELD.search(text)
    if mark is None or " - " not in text[: mark.start()]:
        return text
    field, _, start = text[: mark.start()].rpartition(" - ")
    return start + field + text[mark.end() :]


def _known_in(label: str, known: Spellings) -> str:
    """The longest of the set's texts that is the label, but for instructions and a blank."""
    if not known:
        return ""
    starts = [0, *(mark.end() for mark in _START.finditer(label))][:20]
    ends = [*(mark.start() for mark in _END.finditer(label)), len(label)][-20:]
    parts = [label[start:end] for start in starts for end in ends if start < end]
    parts = [own for part in parts for own in (part, _unquoted(part))]
    texts = [tidied(text) for part in parts for text in (part, cells.before_blank(part))]
    return max((known[text] for text in texts if text in known), key=len, default="")


def _without_instructions(labels: Labels, alone: tuple[str, ...] = ("\n",)) -> Labels:
    """Those are the start and the end that all share. A lone label's ends as one of `alone`."""
    texts = cells.unnumbered(list(labels.values()))[0]
    starts = [_starts(text) for text in set(texts)]
    if len(starts) == 1:
        starts = [[one for one in starts[0] if one.endswith(alone) and not has_blank(one)]]
    start, end = _shared(starts), _shared_end(texts)
    texts = [text.removeprefix(start).removesuffix(end).strip() for text in texts]
    return dict(zip(labels, map(_unquoted, texts) if start else texts, strict=True))


def _starts(label: str) -> list[str]:
    return [
        label[: mark.end()]
        for mark in _START.finditer(label)
        if not (mark[0][0] == "." and cells.ABBREVIATED.search(label, 0, mark.start()))
        and cells.before_blank(label[mark.end() :])
    ]


def _shared_end(labels: Collection[str]) -> str:
    ends = [[label[mark.start() :] for mark in _END.finditer(label)] for label in set(labels)]
    return _shared(ends) if len(ends) > 1 else ""


def _shared(parts: Collection[Collection[str]]) -> str:
    counts = Counter(part for own in parts for part in own)
    return max((part for part in counts if counts[part] == len(parts)), key=len, default="")


def _unquoted(text: str) -> str:
    return found[1] if (found := _QUOTED.fullmatch(text)) else text


def _answers(survey: Table, place: int) -> list[str]:
    return [cell for cell in survey.column(place) if cell not in ("", UNANSWERED)]


def _is_consent(survey: Table, place: int) -> bool:
    answers = set(_answers(survey, place))
    return len(answers) == 1 and _CONSENT.fullmatch(min(answers)) is not None


def _has_a_row_a_person(survey: Table) -> bool:
    """A table with a row a trial repeats its subjects, and has a column of texts."""
    columns = [_answers(survey, place) for place in range(len(survey.header))]
    has_texts = any(most(word_count(cell) > 2 for cell in own) for own in columns[1:])
    return len(set(columns[0])) == len(columns[0]) and not has_texts


def _require_own_starts(survey: Table, texts: Labels, unknown: Collection[int]) -> None:
    counts = Counter(start for text in set(texts.values()) for start in _starts(text))
    for start in (start for place in sorted(unknown) for start in _starts(texts[place])):
        is_apart = start.rstrip().endswith((":", "?", "-"))
        if counts[start] > 1 and (is_apart or 2 * counts[start] > len(texts)):
            cause = f"only some labels of {survey.name} begin with {start.strip()[:40]!r}"
            doubt = "which may be an instruction or a part of their trials"
            raise InputError(f"{cause}, {doubt}; give `set`, remove it, or save a row a trial")


def _require_whole(survey: Table, place: int, text: str) -> None:
    """The legacy format cuts a label at 100 characters, and its dots would pass for a blank."""
    origin = f"the label of {survey.header[place]} in {survey.name}"
    if 95 <= len(label := survey.labels[place]) <= 100 and label.endswith("..."):
        cause = f"{origin} seems to be cut short, as in Qualtrics's legacy format"
        raise InputError(f"{cause}; export the responses in the present one")
    if piped := _PIPED.search(text):
        raise InputError(f"{origin} has {piped[0]} for a text that it lacks; put the text there")
