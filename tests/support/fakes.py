"""A model made of hashes, for tests of the search that take thousands of steps."""

import zlib

import numpy as np
from scipy.special import log_softmax

from contrasent.core.protocols import ModelInfo
from contrasent.core.wordlist import words_by_frequency
from contrasent.schemas.specs import SynthesizeSpec
from contrasent.worker.local import LocalJob


class HashModel:
    """Implements `Scorer`. `fault` sees every text first, and may raise."""

    def __init__(self, name, fault=lambda text: None, revision="1"):
        self.name, self.fault, self.revision = name, fault, revision
        self.batches = []

    def info(self):
        return ModelInfo(self.name, self.revision, "masked", (), "float32", "cpu", "plain")

    def check(self, sentences, vocabulary):
        return [[] for _ in sentences]

    def next_word(self, prefixes, vocabulary):
        self.batches.append(list(prefixes))
        logits = [2 * self._rng(prefix).normal(size=len(vocabulary)) for prefix in prefixes]
        return log_softmax(logits, axis=-1).astype(np.float32)

    def propose(self, gaps, count):
        words = words_by_frequency()[:200]
        orders = [self._rng(f"{gap.left} _ {gap.right}").permutation(len(words)) for gap in gaps]
        return [[words[i] for i in order[:count]] for order in orders]

    def _rng(self, text):
        self.fault(text)
        return np.random.default_rng(zlib.crc32(f"{self.name} {text}".encode()))


def hash_models(**options):
    return {name: HashModel(name, **options) for name in "ab"}


def spec_for(*sentences, **fields):
    defaults = {"models": ["a", "b"], "vocabulary_size": 12, "max_evaluations": 30}
    spec = SynthesizeSpec(sentences=list(sentences), **{**defaults, **fields})
    return spec.with_default_proposer("a")


def in_process(spec, models=None):
    """The job's results, from these models or else from hash models."""
    job = LocalJob(spec, models or hash_models())
    list(job.advance())
    return job.results()
