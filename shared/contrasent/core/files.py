"""Users' files: response maps, lexicons and styles. A job names each by its hash."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from contrasent.core.dreaming import Style
from contrasent.core.errors import InputError
from contrasent.core.protocols import Family, ModelInfo, Pooling, States
from contrasent.core.sentence import Sentence, bare
from contrasent.core.wordkinds import Lexicon

Values = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class ResponseMap:
    """responses = (states - centre) @ weights + means.

    `centre` and `means` are the states' and the responses' means over the fitted sentences.
    """

    model: str
    revision: str
    family: Family
    layer: int
    pooling: Pooling
    responses: tuple[str, ...]
    centre: NDArray[np.float32]  # (units,)
    weights: NDArray[np.float32]  # (units, responses)
    means: NDArray[np.float32]  # (responses,)
    fitted_on: tuple[str, ...] | None = None  # the sentences' fingerprints, where they are known
    start: str | None = None  # as in ModelInfo

    def predict(self, states: States) -> Values:
        """(..., units) to (..., responses)."""
        if states.shape[-1] != len(self.centre):
            raise InputError(
                f"the map for {self.model} takes {len(self.centre)} units, and the model gives "
                f"{states.shape[-1]}; fit it again with `contrasent encode`"
            )
        return np.asarray((states.astype(np.float64) - self.centre) @ self.weights + self.means)


def fingerprint(sentence: Sentence) -> str:
    """The same whatever the case and the punctuation."""
    return hashlib.sha256(" ".join(map(bare, sentence.words)).encode()).hexdigest()[:12]


def match_maps(maps: Sequence[ResponseMap], cohort: Sequence[ModelInfo]) -> list[ResponseMap]:
    """The maps in the cohort's order. A map fits only the weights that it was fitted on."""
    unused, matched = list(maps), []
    for model in cohort:
        fitting = [m for m in unused if (m.revision, m.family) == (model.revision, model.family)]
        if not fitting:
            others = ", ".join(f"{m.model} at {m.revision[:19]}" for m in maps)
            raise InputError(
                f"no map was fitted on {model.name} at revision {model.revision[:19]}, only on "
                f"{others}; fit one with `contrasent encode`"
            )
        if fitting[0].start != model.start:
            raise InputError(
                f"the map for {model.name} was fitted with another piece before each sentence, "
                "so its states differ; fit it again with `contrasent encode`"
            )
        matched.append(fitting[0])
        unused.remove(fitting[0])
    return matched


FileKind = Literal["maps", "lexicons", "styles"]
FILE_FIELDS: dict[str, FileKind] = {"maps": "maps", "lexicon": "lexicons", "style": "styles"}


def file_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class JobFiles:
    """What a job's files hold."""

    maps: tuple[ResponseMap, ...] = ()
    lexicon: Lexicon | None = None
    style: Style | None = None
