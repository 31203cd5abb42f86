"""From a sentence's features to the probability that it is fit."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save
from scipy.special import expit

from contrasent.core.errors import ModelError
from contrasent.core.protocols import States
from contrasent.core.sentence import Sentence, parse_all
from contrasent.models.judging.features import Examiner

_DATA = files(__package__) / "data"
# A head keeps this sentence's features, by which it knows the weights that it was trained on.
# The hub's revision would not do, since it changes with the model's description too.
PROBE = Sentence.parse("The children walked home.")


@dataclass(frozen=True)
class Head:
    """A logistic regression on `Examiner.features` of these layers."""

    layers: tuple[int, ...]
    weights: NDArray[np.float32]
    bias: float

    def probabilities(self, features: States) -> NDArray[np.float64]:
        return np.asarray(expit(features.astype(np.float64) @ self.weights + self.bias))

    def dump(self, probe: States) -> bytes:
        fields = {"layers": self.layers, "weights": self.weights, "bias": [self.bias]}
        return save({name: np.array(v) for name, v in fields.items()} | {"probe": probe})


def head_file(model: str) -> str:
    return f"{model.rpartition('/')[2]}.safetensors"


def trained(model: str, examiner: Examiner) -> Head:
    found = load((_DATA / head_file(model)).read_bytes())
    head = Head(tuple(found["layers"].tolist()), found["weights"], found["bias"].item())
    error = examiner.features([PROBE], head.layers) - found["probe"]
    if np.linalg.norm(error) > 0.1 * np.linalg.norm(found["probe"]):
        raise ModelError(
            f"the weights of {model} are not those that its head was trained on; load its earlier "
            "--revision, choose another judge, or do without by --no-fluency"
        )
    return head


def calibrated(examiner: Examiner) -> Head:
    """For any other model: a linear discriminant on its answers for a few labelled sentences."""
    _, *rows = (_DATA / "calibration.tsv").read_text(encoding="utf-8").splitlines()
    labels, texts = zip(*(row.split("\t") for row in rows), strict=True)
    features, is_fit = examiner.features(parse_all(texts), ()), np.array(labels) == "1"
    fit, unfit = features[is_fit], features[~is_fit]
    spread = (np.cov(fit.T) + np.cov(unfit.T)) / 2
    weights = np.linalg.pinv(spread) @ (fit.mean(0) - unfit.mean(0))
    return Head((), weights, -float(weights @ (fit.mean(0) + unfit.mean(0))) / 2)
