"""The job kind `natural-pairs`: every model reads a whole corpus, and its sentences are paired."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from contrasent.core.files import JobFiles
from contrasent.core.sentence import Sentence
from contrasent.jobs.slices import AssignedRun, RunReport
from contrasent.runners.mine import CorpusRunner
from contrasent.schema import Output
from contrasent.search.asking import Asking, ask_log_probs
from contrasent.search.pairs import opposed_pairs
from contrasent.tasks.corpus import Queue, packed, unpacked
from contrasent.tasks.natural_pairs import NaturalPairsSpec, Opposition, Pairing
from contrasent.tasks.results import Reject

_BATCH, _BATCH_OF_CHAINS = 16, 2  # sentences a step


class _Checkpoint(Output):
    format: Literal[1] = 1
    queue: str
    found: Pairing
    read: str = ""
    """For each sentence so far: its place, its length and each model's log-probability."""
    warnings: dict[int, list[str]] = Field({})


class NaturalPairsRunner(CorpusRunner):
    def __init__(self, spec: NaturalPairsSpec, run: AssignedRun, files: JobFiles) -> None:
        self._spec, self.run = spec, run
        self._batch = _BATCH_OF_CHAINS if spec.word_readout.name == "chain" else _BATCH
        checkpoint = _Checkpoint.model_validate(run.checkpoint)
        self._queue, self._corpus = Queue(checkpoint.queue), checkpoint.found.corpus
        self._warnings = checkpoint.warnings
        self._rows = unpacked(checkpoint.read).reshape(-1, 2 + len(spec.cohort()))

    def step(self) -> Asking[None]:
        read, corpus = yield from self._read(self._row)
        # The probability of an unknown piece is not that of a word, and would decide the ranking.
        unspelled = [Reject(index=place, reason=w[0]) for place, (_, w) in read.items() if w]
        rows = [[place, *row] for place, (row, warnings) in read.items() if not warnings]
        corpus = corpus.rejecting(unspelled)
        self._corpus = corpus.counting("screened", len(rows)).counting("confirmed", len(rows))
        self._rows = np.vstack([self._rows, *rows], dtype=np.float32)
        self._queue = self._queue.after(self._next_places(), {})

    def fraction(self) -> float:
        done, left = len(self._rows), len(self._queue.unscreened)
        return done / (done + left) if left else 1.0

    def report(self) -> RunReport:
        corpus = self._summary()
        checkpoint = _Checkpoint(
            queue=self._queue.text,
            found=Pairing(corpus=corpus),
            read=packed(self._rows),
            warnings=self._warnings,
        )
        found = Pairing(corpus=corpus, pairs=list(self._pairs()))
        return self._reporting(checkpoint, found, corpus.screened)

    def _row(self, sentence: Sentence) -> Asking[list[float]]:
        (by_model,) = yield from ask_log_probs([sentence], self._spec.word_readout)
        return [len(sentence), *map(sum, by_model)]

    def _pairs(self) -> Iterator[Opposition]:
        places, lengths = self._rows[:, :2].astype(np.intp).T
        models, log_probs = self._spec.cohort(), self._rows[:, 2:].astype(np.float64)
        for pair in opposed_pairs(log_probs, lengths, self._spec.top):
            first, second = places[list(pair.places)].tolist()
            yield Opposition(
                indices=(first, second),
                models=(models[pair.models[0]], models[pair.models[1]]),
                score=pair.margin,
                log_probs=dict(zip(models, log_probs[list(pair.places)].T.tolist(), strict=True)),
                warnings=self._warnings.get(first, []) + self._warnings.get(second, []),
            )


runner = NaturalPairsRunner
