"""The job kind `surprisal`."""

from contrasent.core.materials import Materials
from contrasent.core.sentence import Sentence
from contrasent.schemas.probability_specs import SurprisalSpec
from contrasent.schemas.results import SurprisalResult, WordSurprisal
from contrasent.schemas.slices import AssignedRun
from contrasent.search.questions import Asking, ask_log_probs, ask_warnings
from contrasent.worker.runners.one_step import OneStepRunner


class SurprisalRunner(OneStepRunner):
    def __init__(self, spec: SurprisalSpec, run: AssignedRun, materials: Materials) -> None:
        super().__init__(run)
        self._readout = spec.word_readout

    def _find(self) -> Asking[SurprisalResult]:
        sentence = Sentence.parse(self._run.input.sentence)
        warnings = yield from ask_warnings(sentence)
        (((*words, closing),),) = yield from ask_log_probs([sentence], self._readout)
        return SurprisalResult(
            index=self._run.index,
            sentence=self._run.input.sentence,
            log_prob=sum(words) + closing,
            words=[
                WordSurprisal(word=word, surprisal=0 - value)
                for word, value in zip(sentence.words, words, strict=True)
            ],
            closing=WordSurprisal(word=sentence.closing, surprisal=0 - closing)
            if sentence.closing
            else None,
            warnings=warnings,
        )
