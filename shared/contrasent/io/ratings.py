"""A rating from 1 to 7, as programs save it."""

import re

from contrasent.core.errors import InputError

LOWEST, HIGHEST = 1, 7
RIGHT = {"low": (LOWEST, 3), "high": (5, HIGHEST)}  # in a catch trial, by what is expected

_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")
_COUNTS_FROM_0 = re.compile(r"survey-likert|-button-response$")  # jsPsych's screens


def rating_in(answer: str, screen: str = "") -> float | None:
    """The number may have a label, as in "7 (very natural)". `screen` is jsPsych's trial type."""
    if len(numbers := _NUMBER.findall(answer)) != 1:
        return None
    value = float(numbers[0].replace(",", ".")) + bool(_COUNTS_FROM_0.search(screen))
    return value if LOWEST <= value <= HIGHEST else None


def required_rating(answer: str, screen: str, origin: str) -> float:
    if (value := rating_in(answer, screen)) is None:
        raise InputError(
            f"{origin} has {answer[:30]!r} as its rating; "
            f"give a number from {LOWEST} to {HIGHEST}, or empty the cell"
        )
    return value
