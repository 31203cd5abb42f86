"""The mean pairwise cosine distance between the next-word distributions."""

from contrasent.core.materials import Values
from contrasent.search.objectives.base import PrefixObjective
from contrasent.search.objectives.distances import cosine_distance, mean_pairwise


class Cosine(PrefixObjective):
    def at_prefix(self, probabilities: Values) -> float:
        return mean_pairwise(cosine_distance, probabilities, self.context.weights)
