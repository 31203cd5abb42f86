"""A small experiment, for every form of file to hold."""

from contrasent.io.text import Layout
from contrasent.io.trials import Columns, read_trials

PREFIXES = ["She poured the coffee into a", "He locked the front", "The cat chased a"]

WORDS = ["cup", "door", "mouse"]

CLEAN = [(who, *item) for who in ("p1", "p2") for item in zip(PREFIXES, WORDS, strict=True)]

HEADER = ["subject", "prefix", "answer"]

PAIR = ["The dog barked.", "Dog the barked."]


def trials(path, known=(), **columns):
    found, _ = read_trials(path, Columns(**columns), Layout(), known)
    return [(trial.subject, *trial.shown, trial.answer) for trial in found]
