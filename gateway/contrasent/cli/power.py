"""The command `power`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
import typer

from contrasent.cli import readings
from contrasent.cli.backends import Backend, Where
from contrasent.cli.figure_files import Save, check_figures, save_figures
from contrasent.cli.flags import Flags, Given, refuse_unused
from contrasent.cli.inputs import VocabularyInput
from contrasent.cli.report import Reporting
from contrasent.cli.setting_flags import fields_of
from contrasent.cli.study_flags import refuse_unused_vocabulary, vocabulary_for
from contrasent.cli.study_tables import power_table
from contrasent.core.errors import InputError
from contrasent.study.documents import CONTROL, Item, Manifest, Pool, read_set, set_of
from contrasent.study.reports import Power, Recovery, Simulation

if TYPE_CHECKING:
    from contrasent.study.simulation import Stimuli

_FEWEST_NATURAL = 200  # to draw from, if the pool has as many. Models may have to read each.


def power(
    *,
    stimuli: Annotated[Path, typer.Argument(help="What `select` wrote, or a manifest.")],
    given: Annotated[Given, Flags(fields_of(Simulation))],
    vocabulary: VocabularyInput,
    save: Save = None,
    backend: Where,
    report: Reporting,
) -> None:
    """Simulate participants from each model, and show how often that model is recovered."""
    from contrasent.study.lists import shuffled
    from contrasent.study.simulation import item_counts, recoveries

    check_figures(save)
    settings, document = Simulation(**given), read_set(stimuli)
    chosen, parts = set_of(document), document.design.parts if isinstance(document, Manifest) else 1
    pool = chosen.pool
    if pool.task == "reading":
        raise InputError(f"{stimuli} has no choices or cloze trials; select from pairs or jsd jobs")
    if pool.task == "cloze":
        refuse_unused(
            "on cloze trials", **{flag: flag in given for flag in ("choice_noise", "misfit")}
        )
    else:
        refuse_unused_vocabulary("on choices", vocabulary)
    counts = item_counts(settings, len(chosen.items))
    natural = [item for item in pool.candidates if item.group == CONTROL]
    sets: dict[Literal["chosen", "natural"], list[Item]] = {
        "chosen": chosen.items,
        "natural": shuffled(natural, settings.seed)[: max(_FEWEST_NATURAL, 2 * max(counts))],
    }
    found: list[Recovery] = []
    warnings = []
    for name, items in sets.items():
        if not items:
            warnings.append("the set has no natural sentences to compare; select with --natural")
            continue
        if len(items) < max(counts):
            warnings.append(f"beyond its {len(items)} {name} items, a simulation repeats some")
        read = _read(items, pool, settings, vocabulary, backend)
        found += recoveries(read, name, pool.models, counts, settings, parts)
    made = Power(models=pool.models, recoveries=found, settings=settings, warnings=warnings)
    report.deliver(made, power_table(made), warnings)
    if save:
        from contrasent.study.figures import draw_power

        save_figures(save, lambda: draw_power(made))


def _read(
    items: Sequence[Item], pool: Pool, settings: Simulation, vocabulary: Given, backend: Backend
) -> "Stimuli":
    from contrasent.study.simulation import Choices, Cloze

    if pool.task == "cloze":
        words, prefixes = vocabulary_for(vocabulary, pool), [item.prefix or "" for item in items]
        backend.prepare(pool.models)
        rows = [readings.read_next_words(backend, m, prefixes, words) for m in pool.models]
        return Cloze(np.array(rows), settings)
    texts = sorted({text for item in items for text in item.sentences})
    known = readings.known_log_probs(pool.candidates)
    found = readings.completed_log_probs(backend, pool.models, pool.readout, texts, known)
    pairs = [item.sentences for item in items]
    return Choices(
        np.array([[own[a] - own[b] for a, b in pairs] for own in found.values()]), settings
    )
