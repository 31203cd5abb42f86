"""Saying which constraint forbids a set, and with what values there is one."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from time import monotonic

from contrasent.study.criteria import Criterion
from contrasent.study.documents import Feature, SelectionSettings
from contrasent.study.matching import Group, Program

Attempt = Callable[[Program, Sequence[Criterion]], object]  # it gives a set, or None


def why_not(
    program: Program,
    groups: Mapping[str, Group],
    settings: SelectionSettings,
    criteria: Sequence[Criterion],
    attempt: Attempt,
) -> str:
    afresh = ""
    with suppress(TimeoutError):
        if program.kept and attempt(replace(program, kept=()), criteria):
            afresh = "; or give `afresh=True`, since some set keeps less of the earlier one"
    with suppress(TimeoutError):
        if (needed := _needed(program)) is None:
            return _crowded(program, groups, settings) + afresh
        causes = [f"the groups on {' and '.join(needed)}"] * bool(needed)
        options = [f"`{feature}_tolerance={most}`" for feature, most in needed.items()]
        following = {str(feature): most for feature, most in needed.items()}
        asked = [replace(c, tolerance=following.get(c.entry, c.tolerance)) for c in criteria]
        wider = replace(program, tolerances={**program.tolerances, **needed})
        eased = _eased(wider, asked, attempt, is_refuted=not needed) if criteria else []
        if binding := [old.name for old, new in zip(asked, eased, strict=True) if old is not new]:
            entries = ",".join(one.entry for one in eased if one) or "none"
            causes.append(f"item by item on {', '.join(binding)}")
            options.append(f'`match="{entries}"`')
        if causes:
            return (
                f"matching {', and '.join(causes)} binds; "
                f"add more candidates, or give {' and '.join(options)}{afresh}"
            )
    return "no set meets the tolerances and the ban on near-duplicates; loosen them" + afresh


def _needed(program: Program) -> dict[Feature, float] | None:
    """The tolerances of means that must be wider. None if no tolerances would do."""
    if (loosest := program.loosest()) is None:
        return None
    needed = {f: program.tolerances[f] + x for f, x in loosest.excess.items() if x > 1e-7}
    return {feature: math.ceil(100 * most + 1e-3) / 100 for feature, most in needed.items()}


def _crowded(program: Program, groups: Mapping[str, Group], settings: SelectionSettings) -> str:
    fullest = program.fullest()
    chosen = set(fullest.chosen if fullest else ())
    room = {name: len(chosen.intersection(group.places)) for name, group in groups.items()}
    short = (f"{room[n]} of {g.size} for {n}" for n, g in groups.items() if room[n] < g.size)
    counts = f", leaving {' and '.join(short)}" if fullest else " within the earlier set"
    return (
        f"the ban on near-duplicates binds{counts}; add more results or `natural` sentences "
        "(an item's seed is no control beside it), "
        f"ask for fewer, or raise `max_overlap` from {settings.max_overlap:g}"
    )


def _eased(
    program: Program, criteria: Sequence[Criterion], attempt: Attempt, is_refuted: bool
) -> list[Criterion | None]:
    """All are widened until there is a set, and then each is narrowed as far as it can be.

    None stands for one that must go.
    """
    ladders = [[one, *one.widened(), None] for one in criteria]
    end = monotonic() + program.seconds

    @cache
    def works(rungs: tuple[int, ...]) -> bool:
        eased = [one for own, n in zip(ladders, rungs, strict=True) if (one := own[n])]
        if not eased or (is_refuted and not any(rungs)) or (left := end - monotonic()) <= 0:
            return not eased
        with suppress(TimeoutError):
            return bool(attempt(replace(program, seconds=left), eased))
        return False

    tops = [len(own) - 1 for own in ladders]
    # A column of levels has no rung but its own, so it goes only with the last step.
    steps = [tuple(min(step, top - 1) for top in tops) for step in range(max(tops))]
    rungs = next(filter(works, [*steps, tuple(tops)]))
    for n in sorted(range(len(rungs)), key=tops.__getitem__):
        lower = ((*rungs[:n], rung, *rungs[n + 1 :]) for rung in range(rungs[n]))
        rungs = next(filter(works, lower), rungs)
    return [own[n] for own, n in zip(ladders, rungs, strict=True)]
