"""Which trials count: those that were answered, by subjects who passed their catch trials."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from contrasent.core.columns import CATCH
from contrasent.core.errors import InputError
from contrasent.io.trials import Trial
from contrasent.study.analysis.cloze import answered_word
from contrasent.study.analysis.documents import Exclusion


@dataclass(frozen=True)
class Attended:
    trials: list[Trial]
    excluded: list[Exclusion]
    unanswered: int


def attended(trials: Sequence[Trial], min_catch: float) -> Attended:
    right = defaultdict(list)
    for trial in trials:
        if trial.group == CATCH:
            if not trial.expected:
                raise InputError(
                    f"{trial.shown[0][:60]!r} is a catch trial; give its answer in a column "
                    "'expected', or the export's manifest.json as --set"
                )
            given, wanted = (answered_word(a).casefold() for a in (trial.answer, trial.expected))
            right[trial.subject].append(given == wanted)
    failed = {subject: fmean(own) for subject, own in right.items() if fmean(own) < min_catch}
    rest = [trial for trial in trials if trial.group != CATCH and trial.subject not in failed]
    if not (answered := [trial for trial in rest if trial.answer]):
        raise InputError(
            f"all {len(failed)} subjects failed the catch trials; check which values choose each "
            "sentence, or lower --min-catch"
            if failed and not rest
            else "no trial has an answer; check which column holds them"
        )
    excluded = [Exclusion(subject=name, catch_accuracy=share) for name, share in failed.items()]
    return Attended(answered, excluded, len(rest) - len(answered))
