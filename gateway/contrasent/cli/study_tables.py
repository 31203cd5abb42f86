"""A stimulus set, an analysis and a simulation, as tables for people."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from statistics import fmean

from rich.console import Group, RenderableType
from rich.table import Column

from contrasent.cli.cells import numbers, prose, table_of
from contrasent.study.documents import Item, StimulusSet
from contrasent.study.reports import Analysis, Interval, Power

_WORDS_SHOWN = 8
_SHARES = ("best", "wins", "loses")


def set_table(made: StimulusSet) -> RenderableType:
    parts: list[RenderableType] = []
    for group in made.groups:
        table = table_of(Column("id", no_wrap=True), numbers("controversy"), prose(group.group))
        for item in (item for item in (*made.items, *made.controls) if item.group == group.group):
            new = " (new)" if made.kept and item.id not in made.kept else ""
            table.add_row(item.id + new, _figure(item.controversy, 3), _shown(item))
        parts += [table, ""]
    means = table_of(
        prose("group"), *map(numbers, ("items", "controversy", "words", "Zipf", "loss"))
    )
    for group in made.groups:
        features = (_figure(value, 2) for value in (group.length, group.frequency, group.fluency))
        means.add_row(group.group, str(group.items), _figure(group.controversy, 3), *features)
    return Group(*parts, means)


def analysis_table(found: Analysis) -> RenderableType:
    measure = found.measure.replace("_", "-")
    table = table_of(prose("model"), *map(numbers, (measure, "95% interval", "best in")))
    for model in found.models:
        table.add_row(model.model, *_interval(model), f"{model.best_share:.0%}")
    if found.ceiling is not None:
        table.add_row("noise ceiling, lower bound", *_interval(found.ceiling.lower))
        table.add_row("noise ceiling, upper bound", *_interval(found.ceiling.upper))
    tests = table_of(prose("model"), prose("against"), *map(numbers, ("lead", "95% interval", "q")))
    for one in found.comparisons:
        tests.add_row(*one.models, *_interval(one), f"{one.q:.2g}")
    groups = table_of(prose("group"), numbers("items"), prose("model"), numbers(measure))
    for group in found.groups:
        for n, model in enumerate(found.models):
            about = ("", "") if n else (group.group, str(group.items))
            groups.add_row(*about, model.model, f"{group.scores[model.model]:.3f}")
    tables = [part for one in (table, tests, groups) if one.rows for part in (one, "")]
    return Group(*tables, *_accounts(found), "", found.verdict)


def power_table(found: Power) -> RenderableType:
    cells = defaultdict(list)
    for one in found.recoveries:
        cells[one.items, one.people, one.stimuli].append(one)
    kinds = dict.fromkeys(one.stimuli for one in found.recoveries)
    headers = (f"{kind}\n{what}" for kind in kinds for what in _SHARES)
    table = table_of(*map(numbers, ("items", "people", *headers)))
    for items, people in dict.fromkeys(key[:2] for key in cells):
        own = [cells[items, people, kind] for kind in kinds]
        shares = (fmean(getattr(r, what) for r in rs) for rs in own for what in _SHARES)
        table.add_row(str(items), str(people), *(f"{share:.0%}" for share in shares))
    return Group(
        table,
        "\nHow often the simulated model scores best, wins, or loses to a winner: means over "
        f"{len(found.models)} models, with {found.settings.simulations} experiments each.",
    )


def _accounts(found: Analysis) -> Iterator[str]:
    yield f"Subjects: {found.subjects}. Items: {found.items}. Trials: {found.trials}."
    if found.excluded:
        failed = ", ".join(f"{one.subject} ({one.catch_accuracy:.0%})" for one in found.excluded)
        yield f"Left out for their catch trials: {failed}."
    if found.unanswered:
        yield f"Trials left out as unanswered: {found.unanswered}."
    if (outside := found.out_of_vocabulary) is not None and outside.answers:
        words = ", ".join(
            f"{w[:30]!r} ({n})" for w, n in islice(outside.words.items(), _WORDS_SHOWN)
        )
        yield (
            f"Outside the vocabulary, and not scored: {outside.answers} answers "
            f"({outside.share:.1%}), most often {words}. --add-answers scores words."
        )


def _shown(item: Item) -> str:
    if item.prefix is None:
        return "\n".join(item.sentences)
    return f"{item.prefix} |{item.sentences[0].removeprefix(item.prefix)}"


def _interval(one: Interval) -> tuple[str, str]:
    return f"{one.value:.3f}", f"{one.low:.3f} to {one.high:.3f}"


def _figure(value: float | None, digits: int) -> str:
    return "" if value is None else f"{value:.{digits}f}"
