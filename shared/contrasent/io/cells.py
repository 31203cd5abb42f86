"""What programs write into a cell in place of, or around, its text."""

import ast
import html
import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from html.entities import html5
from typing import Any

from contrasent.core.errors import InputError
from contrasent.io.grids.grid import cell_text
from contrasent.io.tables import listed

_SPREADSHEET_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#N/A", "#ERROR!", "#DIV/0!")
_FORMULA = re.compile(r"=(\S*![A-Z$]|\$?[A-Z]+\$?\d|[A-Za-z_.]+\(|\".*&|$)")
_BLOCK = re.compile(r"</?(p|div|br|input|h\d)\b[^<>]*>", re.IGNORECASE)
_INLINE = re.compile(r"</?(span|b|i|u|em|strong|font|center|label|big|small)\b[^<>]*>", re.I)
_FIELD = re.compile(
    r"""<input\b(?![^<>]*type=["']?(hidden|submit|button))[^<>]*> | <textarea\b[^<>]*>\s*</textarea>
      | <u>(\s|&nbsp;)*</u> | <span\b[^<>]*>(\s|&nbsp;){3,}</span>""",
    re.IGNORECASE | re.VERBOSE,
)
_ELEMENT = re.compile(r"^<|</|<(br|input)\b", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")


def refuse_formula(cell: str, origin: str) -> None:
    if cell in _SPREADSHEET_ERRORS:
        raise InputError(f"{origin} has a spreadsheet's error, {cell}; type it again as text")
    if _FORMULA.match(cell):
        raise InputError(
            f"{origin} has a formula without a value, {cell[:30]}; "
            "open the file in a spreadsheet, and save it again"
        )


def as_shown(cell: str) -> str:
    """The text that a browser makes of a cell that is HTML. A field to fill in is a blank."""
    text = cell
    if _ELEMENT.search(cell):
        text = _INLINE.sub("", _BLOCK.sub(" ", _FIELD.sub(" ___", cell)))
    text = _ENTITY.sub(_character, text)
    return cell if text == cell else " ".join(text.split())


def _character(entity: re.Match[str]) -> str:
    is_known = entity[0][1] == "#" or entity[0][1:] in html5
    return html.unescape(entity[0]) if is_known else entity[0]


def answers_in(cell: str, origin: str, column: str, question: str = "") -> list[str]:
    """PsychoPy's list of keys, the answer in jsPsych's object of questions, or else the cell."""
    value = _literal(cell)
    if isinstance(value, dict):
        if not question and len(value) > 1:
            raise InputError(
                f"{origin} answers the questions {listed(map(str, value))}; "
                f"name one after its column, as in {column}.{next(iter(value))}"
            )
        value = _answer_to(value, question, origin)
    given = value if isinstance(value, list) else [value]
    return [text for text in map(cell_text, given) if text]


def _answer_to(answers: Mapping[Any, Any], question: str, origin: str) -> Any:
    if question and question not in answers:
        raise InputError(
            f"{origin} has no answer to {question!r}; name one of {listed(map(str, answers))}"
        )
    return answers[question] if question else next(iter(answers.values()), None)


def _literal(cell: str) -> Any:
    """As JSON or Python writes it."""
    if cell[:1] + cell[-1:] in ("[]", "{}", "''"):
        for parse in (json.loads, ast.literal_eval):
            with (
                warnings.catch_warnings(action="ignore"),
                suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            ):
                if isinstance(value := parse(cell), list | dict | str):
                    return value
    return cell
