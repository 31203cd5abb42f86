"""All that a lab's own model, sampler, objective or constraint needs to import."""

from contrasent.core.errors import InputError
from contrasent.core.protocols import WordModel
from contrasent.core.sentence import Edit, Gap, Sentence
from contrasent.search.asking import Asking, ask_losses, ask_next_words, ask_proposer, ask_responses
from contrasent.search.constraints import Constraint
from contrasent.search.objectives import PrefixObjective, SentenceObjective
from contrasent.search.part import Context
from contrasent.search.samplers import Sampler

__all__ = [
    "Asking",
    "Constraint",
    "Context",
    "Edit",
    "Gap",
    "InputError",
    "PrefixObjective",
    "Sampler",
    "Sentence",
    "SentenceObjective",
    "WordModel",
    "ask_losses",
    "ask_next_words",
    "ask_proposer",
    "ask_responses",
]
