"""The job kind `surprisal`."""

import math
from typing import Literal

from pydantic import BaseModel

from contrasent.core.files import JobFiles
from contrasent.core.limits import MAX_PASSAGE_WORDS, WINDOW
from contrasent.core.protocols import Excerpt, Stretch
from contrasent.core.sentence import Sentence
from contrasent.jobs.slices import AssignedRun, RunReport
from contrasent.runners import Runner
from contrasent.search.asking import Asking, ask_log_probs, ask_stretches, ask_warnings
from contrasent.tasks.surprisal import SurprisalResult, SurprisalSpec, WordSurprisal


class Checkpoint(BaseModel):
    format: Literal[1] = 1
    log_probs: list[float] = []
    warnings: list[str] = []


class SurprisalRunner(Runner):
    """A sentence takes one step, and a passage one for each window."""

    def __init__(self, spec: SurprisalSpec, run: AssignedRun, files: JobFiles) -> None:
        self.run, self._readout = run, spec.word_readout
        self._unit = math.log(2) if spec.bits else 1
        self._text = Sentence.parse(run.input.sentence, most=MAX_PASSAGE_WORDS)
        self._read = Checkpoint.model_validate(run.checkpoint or {})

    def step(self) -> Asking[None]:
        text, done = self._text, len(self._read.log_probs)
        if self._readout.looks_ahead:
            (warnings,) = yield from ask_warnings([text])
            ((log_probs,),) = yield from ask_log_probs([text], self._readout)
            found = Stretch(log_probs, warnings)
        else:
            first = max(0, done - WINDOW)  # so that a step's cost does not grow with the passage
            excerpt = Excerpt(text.part(first, done + WINDOW + 1).text, done - first)
            (found,) = yield from ask_stretches([excerpt], self._readout)
        self._read = Checkpoint(
            log_probs=[*self._read.log_probs, *found.log_probs],
            warnings=list(dict.fromkeys([*self._read.warnings, *found.warnings])),
        )

    def fraction(self) -> float:
        return len(self._read.log_probs) / (len(self._text) + 1)

    def report(self) -> RunReport:
        text, is_over = self._text, not self.can_go_on()
        values = [value / self._unit for value in self._read.log_probs]
        terms = zip((*text.words, text.closing.strip()), values, strict=False)
        # 0 - value, since -value would write a certain word's surprisal as -0.0.
        words = [WordSurprisal(word=word, surprisal=0 - value) for word, value in terms]
        result = SurprisalResult(
            index=self.run.index,
            sentence=self.run.input.sentence,
            log_prob=sum(values),
            words=words[: len(text)],
            closing=words[-1] if is_over and text.closing else None,
            warnings=self._read.warnings,
            unfinished=not is_over,
        )
        return RunReport(
            index=self.run.index,
            checkpoint=None if is_over else self._read.model_dump(mode="json"),
            result=result if values else None,
            fraction=self.fraction(),
        )


runner = SurprisalRunner
