"""Model-written, everyday sentences, on which a readout is tried."""

from importlib.resources import files

from contrasent.core.sentence import Sentence, parse_all


def sample() -> list[Sentence]:
    text = files(__package__).joinpath("sample.txt").read_text(encoding="utf-8")
    return parse_all(text.splitlines())
