"""Words that one model expects and another does not."""

import numpy as np

from contrasent.core.maps import Values
from contrasent.search.asking import Asking
from contrasent.search.part import Context
from contrasent.search.questions import ask_screened
from contrasent.search.samplers.mixed import MixedSampler

_CONTRAST = 1.5  # the power of the ratio between the two models' probabilities


class ContrastSampler(MixedSampler):
    """They alternate with the proposer's. `rivals` are as in the objective."""

    def __init__(self, context: Context, rivals: tuple[int, int]) -> None:
        super().__init__(context)
        self._rivals = rivals

    def chances(self, prefix: str) -> Asking[Values]:
        (found,) = yield from ask_screened([prefix], self.context.tolerance, self._rivals)
        accepting, rejecting = np.maximum(found, 1e-30)
        return np.asarray(accepting * (accepting / rejecting) ** _CONTRAST)
