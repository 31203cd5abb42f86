"""How fast dreams lose their seed (Yue and Samson, figure 5)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from contrasent.schemas.results import DreamResult, DropOff


def drop_offs(results: Iterable[DreamResult]) -> list[DropOff]:
    """One for each neuron that has a finished run of the method sleeptalk."""
    finished: dict[tuple[int, int], list[DreamResult]] = defaultdict(list)
    for result in results:
        if result.stop_reason == "steps":
            finished[result.layer, result.unit].append(result)
    return [_mean_of(finished[neuron]) for neuron in sorted(finished)]


def _mean_of(runs: Sequence[DreamResult]) -> DropOff:
    by_step = zip(*(run.frames for run in runs), strict=True)
    bleu = {frames[0].step: fmean(frame.bleu for frame in frames) for frames in by_step}
    return DropOff(
        setting=runs[0].setting,
        layer=runs[0].layer,
        unit=runs[0].unit,
        runs=len(runs),
        steps=list(bleu),
        bleu=list(bleu.values()),
        half_step=next((step for step, value in bleu.items() if value <= 50), None),
        zero_step=next((step for step, value in bleu.items() if value == 0), None),
    )
