"""From a sentence's features to the probability that it is fit."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save
from scipy.special import expit

from contrasent.core.protocols import States
from contrasent.core.sentence import Sentence, parse_all
from contrasent.models.judging.features import Examiner

_DATA = files(__package__) / "data"
HEAD_FILE = _DATA / "head.safetensors"
# A head keeps this sentence's features, by which it knows the weights that it was trained on.
# The hub's revision would not do, since it changes with the model's description too.
PROBE = Sentence.parse("The children walked home.")


@dataclass(frozen=True)
class Head:
    """Two linear functions, each with its constant last.

    `verdict` gives the log-odds of being fit, from `Examiner.features` of the `layers`.
    `prospect` rates a sentence's beginning, from the state of its last piece at the first of them.
    """

    layers: tuple[int, ...]
    verdict: States
    prospect: States | None = None

    def fitness(self, features: States) -> NDArray[np.float64]:
        return np.asarray(expit(features.astype(np.float64) @ self.verdict[:-1] + self.verdict[-1]))

    def prospect_of(self, state: States | None) -> float:
        if state is None or self.prospect is None:
            return 1.0
        return float(np.clip(state @ self.prospect[:-1] + self.prospect[-1], 0, 1))

    def dump(self, probe: States) -> bytes:
        return save({name: np.array(v) for name, v in asdict(self).items()} | {"probe": probe})


def is_like_default(config: Any) -> bool:
    """The default judge is known by its shape, so that a copy in a folder is too."""
    sizes = (getattr(config, name, 0) for name in ("hidden_size", "num_hidden_layers"))
    return (config.model_type, *sizes) == ("llama", 2048, 24)


def trained(examiner: Examiner) -> Head | None:
    """The default judge's head, if the examiner has its weights."""
    found = load(HEAD_FILE.read_bytes())
    head = Head(tuple(found["layers"].tolist()), found["verdict"], found["prospect"])
    error = examiner.features([PROBE], head.layers) - found["probe"]
    return head if np.linalg.norm(error) < 0.1 * np.linalg.norm(found["probe"]) else None


def calibrated(examiner: Examiner) -> Head:
    """For any other model: a linear discriminant on its answers for a few labelled sentences."""
    _, *rows = (_DATA / "calibration.tsv").read_text(encoding="utf-8").splitlines()
    labels, texts = zip(*(row.split("\t") for row in rows), strict=True)
    features, is_fit = examiner.features(parse_all(texts), ()), np.array(labels) == "1"
    fit, unfit = features[is_fit], features[~is_fit]
    spread = (np.cov(fit.T) + np.cov(unfit.T)) / 2
    weights = np.linalg.pinv(spread) @ (fit.mean(0) - unfit.mean(0))
    return Head((), np.append(weights, -weights @ (fit.mean(0) + unfit.mean(0)) / 2))
