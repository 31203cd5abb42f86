"""Experiments on hash models, and their answers as a gateway gives them."""

from contrasent.api.lab import Lab
from contrasent.core.protocols import Completions
from contrasent.documents import marked_csv
from contrasent.http import scoring
from contrasent.io.text import InMemory
from contrasent.study.analyzing import analysed
from contrasent.study.design import Design, Wording
from contrasent.study.documents import default_catch_sentences
from contrasent.study.exporting import planned
from contrasent.study.lists import lists_of
from contrasent.study.reports import AnalysisSettings
from tests.support.fakes import HashModel, in_process

_ANSWERS = {"choice": "choice", "cloze": "answer", "rating": "rating"}


class HashLab(Lab):
    judge = "j"
    prepare = upload = lambda *_: None

    def info(self, model):
        return HashModel(model).info()

    def ask(self, request, answer):
        model = HashModel(request.model)
        if answer is scoring.Distributions:
            return answer.read(model, request.prefixes, request.shared_vocabulary)
        if answer is scoring.HiddenStates:
            return answer.read(model, request)
        each = len(request.temperatures)
        found = [
            Completions(1, {w: [model._log_prob(f"{one.prefix} {w}")] * each for w in one.words})
            for one in request.blanks
        ]
        return answer(results=found, model=model.info(), warnings=[])

    def execute(self, spec, checkpointing):
        return in_process(spec)


def plan(chosen, wording=(), **design):
    return planned(chosen, Design(**design), Wording(**dict(wording)), default_catch_sentences())


def answers_to(manifest, answer, people=8, statuses=(), careless=()):
    """`answer` gets a subject's number and a list's row. The `careless` fail every catch trial."""
    lists, rows = lists_of(manifest.set, manifest.design, manifest.catch_sentences), []
    for number in range(people):
        who = {"subject": f"s{number}", "subject_status": dict(statuses).get(number, "finished")}
        for row in lists[number % len(lists)]:
            is_catch = row["group"] == "catch"
            given = _caught(row, number not in careless) if is_catch else answer(number, row)
            rows.append(who | row | {_ANSWERS[manifest.task]: given, "rt": 900})
    return rows


def _caught(row, is_right):
    if "sentence1" in row:
        return 1 if (row["sentence1"] == row["expected"]) == is_right else 2
    if "prefix" in row:
        return row["expected"] if is_right else "no"
    return 7 if (row["expected"] == "high") == is_right else 1


def as_csv(rows):
    return InMemory("answers.csv", marked_csv(rows))


def findings(rows, manifest, lab=None, **settings):
    """With the trial table. Without a `lab`, no model can be asked."""
    stored = InMemory("manifest.json", manifest.content(".json"))
    settings = AnalysisSettings(**{"resamples": 100, **settings})
    found, table = analysed(as_csv(rows), stored, settings, lab)
    return found, list(table)
