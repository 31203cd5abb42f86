"""Telling a set's items, controls and catch trials apart, whatever the answers' file records."""

from collections.abc import Sequence
from dataclasses import replace

from contrasent.core.columns import CATCH, CONTROL
from contrasent.core.errors import InputError
from contrasent.io.trials import Trial
from contrasent.study.reading import set_of
from contrasent.study.stimuli.clashes import bare_words
from contrasent.study.stimuli.documents import Item, Manifest, StimulusSet
from contrasent.study.stimuli.lists import default_catch_sentences

Words = tuple[str, ...]


def with_roles(trials: Sequence[Trial], document: StimulusSet | Manifest) -> list[Trial]:
    """If the set has none of the trials, it only lends its models, and they stay as they are."""
    made = set_of(document)
    offered, chosen = map(_groups, (made.pool.candidates, [*made.items, *made.controls]))
    texts = document.catch_sentences if isinstance(document, Manifest) else None
    catches = set(map(bare_words, texts or default_catch_sentences()))
    endings = {words[:-1]: words[-1] for words in catches}
    labels = {CATCH, CONTROL, *offered.values()}

    def placed(trial: Trial) -> Trial | None:
        shown = list(map(bare_words, trial.shown))
        key = frozenset(shown)
        if trial.group == CONTROL or trial.expected:
            return trial
        if key not in chosen and (expected := _expected(shown, catches, endings)):
            return replace(trial, group=CATCH, expected=expected)
        if (group := chosen.get(key) or offered.get(key)) is None:
            return trial if trial.group in labels else None
        return replace(trial, group=group if group == CONTROL else trial.group or group)

    found = list(map(placed, trials))
    if not any(one and one.group not in (CATCH, CONTROL) for one in found):
        return [one or trial for one, trial in zip(found, trials, strict=True)]
    if strays := [trial for one, trial in zip(found, trials, strict=True) if one is None]:
        raise InputError(
            f"{len(strays)} trials are not in the set, such as {strays[0].shown[0][:60]!r}. If "
            "they are catch trials, give --set the export's manifest.json; or put catch or "
            "control in their column 'group', or leave them out with --where"
        )
    return list(filter(None, found))


def _groups(items: Sequence[Item]) -> dict[frozenset[Words], str]:
    return {frozenset(map(bare_words, item.shown)): item.group for item in items}


def _expected(shown: Sequence[Words], catches: set[Words], endings: dict[Words, str]) -> str:
    """A catch trial's right answer. Empty for any other trial."""
    if len(shown) == 1:
        return endings.get(shown[0], "")
    plain = [str(side) for side, words in enumerate(shown, 1) if words in catches]
    return plain[0] if plain and sorted(shown[0]) == sorted(shown[1]) else ""
