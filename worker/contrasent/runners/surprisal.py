"""The job kind `surprisal`."""

from contrasent.core.files import JobFiles
from contrasent.core.sentence import Sentence
from contrasent.jobs.slices import AssignedRun
from contrasent.runners import OneStep
from contrasent.search.asking import Asking, ask_log_probs, ask_warnings
from contrasent.tasks.surprisal import SurprisalResult, SurprisalSpec, WordSurprisal


def runner(spec: SurprisalSpec, run: AssignedRun, files: JobFiles) -> OneStep:
    def find() -> Asking[SurprisalResult]:
        sentence = Sentence.parse(run.input.sentence)
        (warnings,) = yield from ask_warnings([sentence])
        ((log_probs,),) = yield from ask_log_probs([sentence], spec.word_readout)
        terms = zip((*sentence.words, sentence.closing.strip()), log_probs, strict=True)
        # 0 - value, since -value would write a certain word's surprisal as -0.0.
        *words, closing = (WordSurprisal(word=word, surprisal=0 - value) for word, value in terms)
        return SurprisalResult(
            index=run.index,
            sentence=run.input.sentence,
            log_prob=sum(log_probs[:-1]) + log_probs[-1],
            words=words,
            closing=closing if sentence.closing else None,
            warnings=warnings,
        )

    return OneStep(run, find)
