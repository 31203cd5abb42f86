"""The swappable parts, by name: those built in, and those that installed packages plug in.

A part is only named here, and is imported where it runs. So the gateway can check a job's parts
without importing the search.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from contrasent.core.errors import InputError, one_line

Role = Literal["sampler", "objective", "constraint", "model"]
PartNames = dict[Role, list[str]]
SEARCH_ROLES: tuple[Role, ...] = ("sampler", "objective", "constraint")


@dataclass(frozen=True)
class BuiltIn:
    """A class in contrasent.search.samplers or .objectives. It `reads` fields that most ignore."""

    class_name: str
    reads: tuple[str, ...] = ()
    fewest_models: int = 2


BUILT_IN: dict[Role, dict[str, BuiltIn]] = {
    "sampler": {
        "judge": BuiltIn("JudgeSampler", ("judge",)),
        "mixed": BuiltIn("MixedSampler", ("proposer",)),
        "masked": BuiltIn("MaskedSampler", ("proposer", "two_masks")),
        "masked-pos": BuiltIn("MaskedPosSampler", ("proposer", "two_masks", "lexicon")),
        "phrase": BuiltIn("PhraseSampler", ("proposer",)),
        "average": BuiltIn("AverageSampler"),
        "random": BuiltIn("RandomSampler"),
    },
    "objective": {
        "jsd": BuiltIn("JensenShannon"),
        "cloze": BuiltIn("Cloze"),
        "cosine": BuiltIn("Cosine"),
        "brain": BuiltIn("BrainCosine", ("maps",)),
        "brain-rms": BuiltIn("BrainRms", ("maps",)),
        "drive": BuiltIn("Drive", ("maps", "response"), fewest_models=1),
        "suppress": BuiltIn("Suppress", ("maps", "response"), fewest_models=1),
    },
    "constraint": {},
    "model": {},
}


@cache
def plug_ins(role: Role) -> dict[str, EntryPoint]:
    """Those installed here. None can take the name of a part that is built in."""
    found = entry_points(group=f"contrasent.{role}s")
    return {entry.name: entry for entry in found if entry.name not in BUILT_IN[role]}


def installed(role: Role) -> list[str]:
    return [*BUILT_IN[role], *sorted(plug_ins(role))]


def load(role: Role, name: str) -> Any:
    """The class or function of a part that is installed."""
    if name in BUILT_IN[role]:
        return getattr(import_module(f"contrasent.search.{role}s"), BUILT_IN[role][name].class_name)
    entry = plug_ins(role)[name]
    try:
        return entry.load()
    except Exception as error:  # a lab's code can raise anything
        raise InputError(
            f"the {role} {name!r} cannot be imported from {entry.value} ({one_line(error)}); "
            "mend or reinstall its package"
        ) from error


def require_parts(
    wanted: Iterable[tuple[Role, str]], offered: Callable[[Role], list[str]] = installed
) -> None:
    for role, name in wanted:
        if name not in (known := offered(role)):
            choice = f"choose from {', '.join(known)}, or " if known else ""
            raise InputError(
                f"there is no {role} {name[:200]!r}; {choice}install its plug-in where it is to run"
            )
