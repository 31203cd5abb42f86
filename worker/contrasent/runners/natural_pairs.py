"""The job kind `natural-pairs`: every model reads a whole corpus, and its sentences are paired."""

from typing import Literal

import numpy as np
from pydantic import Field

from contrasent.core.files import JobFiles
from contrasent.core.sentence import Sentence
from contrasent.jobs.slices import AssignedRun, RunReport
from contrasent.runners.mine import read_batch
from contrasent.schema import Output
from contrasent.search.asking import Asking
from contrasent.search.pairs import opposed_pairs
from contrasent.search.questions import ask_log_probs, ask_warnings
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


class NaturalPairsRunner:
    def __init__(self, spec: NaturalPairsSpec, run: AssignedRun, files: JobFiles) -> None:
        self._spec, self._run = spec, run
        self._batch = _BATCH_OF_CHAINS if spec.word_readout.name == "chain" else _BATCH
        checkpoint = _Checkpoint.model_validate(run.checkpoint)
        self._queue, self._corpus = Queue(checkpoint.queue), checkpoint.found.corpus
        self._warnings = checkpoint.warnings
        # A row for each sentence: its place, its length, and each model's log-probability.
        self._read = unpacked(checkpoint.read).reshape(-1, 2 + len(spec.cohort()))

    def step(self) -> Asking[None]:
        places = self._queue.unscreened[: self._batch]
        read, corpus = yield from read_batch(places, self._read_one, self._corpus)
        # The probability of an unknown piece is not that of a word, and would decide the ranking.
        unspelled = [Reject(index=place, reason=w[0]) for place, (_, w) in read.items() if w]
        rows = [row for row, warnings in read.values() if not warnings]
        corpus = corpus.rejecting(unspelled)
        self._corpus = corpus.counting("screened", len(rows)).counting("confirmed", len(rows))
        self._read = np.vstack([self._read, *rows], dtype=np.float32)
        self._queue = self._queue.after(places, {})

    def charge(self, seconds: float, readings: int) -> None:
        """Reading a corpus has no limits."""

    def fraction(self) -> float:
        places = self._queue.unscreened[: self._batch]
        return self._share_done() if all(place in self._run.excerpt for place in places) else 1.0

    def report(self) -> RunReport:
        corpus = self._corpus.model_copy(update={"complete": not self._queue.unscreened})
        checkpoint = _Checkpoint(
            queue=self._queue.packed(),
            found=Pairing(corpus=corpus),
            read=packed(self._read),
            warnings=self._warnings,
        )
        return RunReport(
            index=self._run.index,
            checkpoint=checkpoint.model_dump(mode="json"),
            result=Pairing(corpus=corpus, pairs=self._pairs()),
            fraction=self._share_done(),
            evaluations=corpus.screened,
        )

    def _read_one(self, place: int) -> Asking[tuple[list[float], list[str]]]:
        sentence = Sentence.parse(self._run.excerpt[place])
        warnings = yield from ask_warnings(sentence)
        (by_model,) = yield from ask_log_probs([sentence], self._spec.word_readout)
        return [place, len(sentence), *map(sum, by_model)], warnings

    def _pairs(self) -> list[Opposition]:
        places, lengths = self._read[:, :2].astype(np.intp).T
        models, log_probs = self._spec.cohort(), self._read[:, 2:].astype(np.float64)
        found = []
        for pair in opposed_pairs(log_probs, lengths, self._spec.top):
            first, second = places[list(pair.places)].tolist()
            found.append(
                Opposition(
                    indices=(first, second),
                    models=(models[pair.models[0]], models[pair.models[1]]),
                    score=pair.margin,
                    log_probs=dict(
                        zip(models, log_probs[list(pair.places)].T.tolist(), strict=True)
                    ),
                    warnings=self._warnings.get(first, []) + self._warnings.get(second, []),
                )
            )
        return found

    def _share_done(self) -> float:
        done, left = len(self._read), len(self._queue.unscreened)
        return done / (done + left) if left else 1.0


runner = NaturalPairsRunner
