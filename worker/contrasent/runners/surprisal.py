"""The job kind `surprisal`."""

from contrasent.core.materials import Materials
from contrasent.core.sentence import Sentence
from contrasent.runners.one_step import OneStepRunner
from contrasent.schemas.probability_specs import SurprisalSpec
from contrasent.schemas.results import SurprisalResult, WordSurprisal
from contrasent.schemas.slices import AssignedRun
from contrasent.search.asking import Asking
from contrasent.search.questions import ask_log_probs, ask_warnings


class SurprisalRunner(OneStepRunner):
    def __init__(self, spec: SurprisalSpec, run: AssignedRun, materials: Materials) -> None:
        super().__init__(run)
        self._readout = spec.word_readout

    def _find(self) -> Asking[SurprisalResult]:
        sentence = Sentence.parse(self._run.input.sentence)
        warnings = yield from ask_warnings(sentence)
        (by_model,) = yield from ask_log_probs([sentence], self._readout)
        *words, closing = by_model[0]
        # 0 - value, since -value would write a certain word's surprisal as -0.0.
        return SurprisalResult(
            index=self._run.index,
            sentence=self._run.input.sentence,
            log_prob=sum(words) + closing,
            words=[
                WordSurprisal(word=word, surprisal=0 - value)
                for word, value in zip(sentence.words, words, strict=True)
            ],
            closing=WordSurprisal(word=sentence.closing.strip(), surprisal=0 - closing)
            if sentence.closing
            else None,
            warnings=warnings,
        )
