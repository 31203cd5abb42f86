"""A new kind of job is two files and a line, and a new option of the search is one field.

They go into a copy of the packages, and tests/kinds/proofs.py runs on that in a process of its own.
"""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.servers import ROOT

pytestmark = pytest.mark.download

TASK = '''
from typing import Literal

from contrasent.options import OneModel
from contrasent.tasks.results import SentenceResult
from contrasent.tasks.spec import Spec, composed
from contrasent.tasks.task import Task


@composed(OneModel)
class WordCostSpec(Spec):
    """Give each sentence's mean surprisal."""

    kind: Literal["word-cost"] = "word-cost"
    unit_size: float = 1
    """How many nats make a unit."""


class WordCost(SentenceResult):
    score: float


TASK = Task(
    spec=WordCostSpec,
    result=WordCost,
    columns=("index", "status", "sentence", "score"),
    about="What a word costs.",
)
'''
RUNNER = """
from contrasent.core.sentence import Sentence
from contrasent.runners import OneStep
from contrasent.search.asking import ask_log_probs
from contrasent.tasks.word_cost import WordCost


def runner(spec, run, files):
    def find():
        sentence = Sentence.parse(run.input.sentence)
        ((log_probs,),) = yield from ask_log_probs([sentence], spec.word_readout)
        cost = -sum(log_probs) / len(sentence) / spec.unit_size
        return WordCost(index=run.index, sentence=sentence.text, score=cost, warnings=[])

    return OneStep(run, find)
"""
REGISTRATION = '    "word-cost": "Give the cost of a word",\n'
OPTION = '    daring: int = 3\n    """How bold it is."""\n'


def insert(file, after, text):
    head, found, tail = file.read_text().partition(after)
    assert found
    file.write_text(head + after + text + tail)


def test_every_front_end_has_them_without_a_further_edit(tmp_path):
    copy = tmp_path / "contrasent"
    for package in (
        "shared/contrasent/tasks",
        "shared/contrasent/options",
        "worker/contrasent/runners",
    ):
        shutil.copytree(ROOT / package, copy / package.rpartition("/")[2])
    (copy / "tasks/word_cost.py").write_text(TASK)
    (copy / "runners/word_cost.py").write_text(RUNNER)
    insert(copy / "tasks/__init__.py", "COMMANDS = {\n", REGISTRATION)
    insert(copy / "options/search.py", 'TOPIC = "Budget"\n', OPTION)
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "tests/kinds/proofs.py"]
    environment = os.environ | {"PYTHONPATH": path}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert "4 passed" in done.stdout, done.stdout
