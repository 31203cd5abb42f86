"""Controversy: the Jensen-Shannon divergence of the next-word distributions (thesis, 2.1.1)."""

import sys

import numpy as np

from contrasent.core.materials import Values
from contrasent.search.objectives.base import PrefixObjective


class JensenShannon(PrefixObjective):
    def at_prefix(self, probabilities: Values) -> float:
        """H(sum w P) - sum w H(P), in nats."""
        weights = np.array(self.context.weights)
        return max(
            0.0, float(_entropy(weights @ probabilities) - weights @ _entropy(probabilities))
        )


def _entropy(probabilities: Values) -> Values:
    logs = np.log(np.maximum(probabilities, sys.float_info.min))  # so that 0 log 0 is 0
    return np.asarray(-(probabilities * logs).sum(-1))
