"""The swappable parts, by name: those built in, and those that installed packages plug in.

A part is named here as an entry point names it, and is imported only where it runs. So the gateway
can check a job's parts without importing the search.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from contrasent.core.errors import InputError, one_line

Role = Literal["sampler", "objective", "constraint", "model"]
SEARCH_ROLES: tuple[Role, ...] = ("sampler", "objective", "constraint")


@dataclass(frozen=True)
class BuiltIn:
    """`target` is under contrasent.search. `reads` names job fields that most parts ignore."""

    target: str
    reads: tuple[str, ...] = ()
    fewest_models: int = 2


BUILT_IN: dict[Role, dict[str, BuiltIn]] = {
    "sampler": {
        "judge": BuiltIn("samplers.judge:JudgeSampler", ("judge",)),
        "mixed": BuiltIn("samplers.mixed:MixedSampler", ("proposer",)),
        "masked": BuiltIn("samplers.masked:MaskedSampler", ("proposer", "two_masks")),
        "masked-pos": BuiltIn(
            "samplers.masked_pos:MaskedPosSampler", ("proposer", "two_masks", "lexicon")
        ),
        "phrase": BuiltIn("samplers.phrase:PhraseSampler", ("proposer",)),
        "average": BuiltIn("samplers.average:AverageSampler"),
        "random": BuiltIn("samplers.random:RandomSampler"),
    },
    "objective": {
        "jsd": BuiltIn("objectives.jsd:JensenShannon"),
        "cosine": BuiltIn("objectives.cosine:Cosine"),
        "brain": BuiltIn("objectives.brain:BrainCosine", ("maps",)),
        "brain-rms": BuiltIn("objectives.brain:BrainRms", ("maps",)),
        "drive": BuiltIn("objectives.response:Drive", ("maps", "response"), fewest_models=1),
        "suppress": BuiltIn("objectives.response:Suppress", ("maps", "response"), fewest_models=1),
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
        return EntryPoint(name, f"contrasent.search.{BUILT_IN[role][name].target}", role).load()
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
