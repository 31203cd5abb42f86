"""How a request's text is read: as a file's is, so that no route gives another score."""

from typing import Any

from pydantic import StrictBool, model_validator

from contrasent.core.limits import MAX_SENTENCES, MAX_VOCABULARY_SIZE
from contrasent.core.typography import straightened_words, tidied
from contrasent.schema import Input


class UsersText(Input):
    as_typed: StrictBool = False
    """Keep curly quotes, invisible marks, and a treebank's spaces as in "do n't go ."."""

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("as_typed"):
            return given
        found = dict(given)
        for field in ("sentences", "prefixes"):
            if _are_texts(given.get(field), MAX_SENTENCES):
                found[field] = list(map(tidied, given[field]))
        if _are_texts(given.get("vocabulary"), MAX_VOCABULARY_SIZE):
            found["vocabulary"] = straightened_words(given["vocabulary"])
        return found


def _are_texts(value: object, most: int) -> bool:
    """Anything else is left for its field to refuse."""
    if not isinstance(value, list | tuple):
        return False
    return len(value) <= most and all(isinstance(text, str) for text in value)
