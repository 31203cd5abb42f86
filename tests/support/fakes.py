"""A model made of hashes, for tests of the search that take thousands of steps."""

import functools
import zlib
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from contrasent.core.dreaming import Waypoint
from contrasent.core.files import ResponseMap, file_hash
from contrasent.core.protocols import Completions, Continuation, ModelInfo, Stretch
from contrasent.core.wordlist import words_by_frequency
from contrasent.io.materials import dump_map
from contrasent.jobs.admission import FileReader
from contrasent.jobs.slices import AssignedRun, Assignment
from contrasent.tasks.pairs import PairsSpec
from contrasent.tasks.synthesize import SynthesizeSpec
from contrasent.worker.local import LocalJob
from contrasent.worker.slices import Resources

UNITS = 5
DATA = Path(__file__).parents[1] / "data"
SEEDS = (DATA / "seeds.txt").read_text().splitlines()


def _seeded(text):
    return np.random.default_rng(zlib.crc32(text.encode()))


@functools.cache
def _surprisal(text):
    return _seeded(text).uniform(1, 7)


class HashModel:
    """Implements `Scorer`. `fault` sees every text first, and may raise."""

    def __init__(self, name, fault=lambda text: None, revision="1"):
        self.name, self.fault, self.revision = name, fault, revision
        self.batches, self.tolerances = [], []

    def info(self):
        return ModelInfo(
            self.name, self.revision, "masked", (), "float32", "cpu", "plain", layers=2
        )

    def check(self, sentences, vocabulary):
        return [[] for _ in sentences]

    def next_word(self, prefixes, vocabulary, tolerance=0, normalize=True):
        self.batches.append(list(prefixes))
        self.tolerances.append(tolerance)
        logits = [2 * self._rng(prefix).normal(size=len(vocabulary)) for prefix in prefixes]
        error = tolerance * np.cos(np.arange(len(vocabulary)) * ord(self.name[0]))
        return log_softmax(logits + error, axis=-1).astype(np.float32)

    def complete(self, blanks, temperatures):
        chances = (self._rng(f"{blank.prefix} _ word").uniform(0.84, 1) for blank in blanks)
        return [Completions(chance, {}) for chance in chances]

    def propose(self, gaps, count, masks=1):
        """Two masks give words among the second 200, and fewer among the first."""
        words = words_by_frequency()[200:400] if masks == 2 else words_by_frequency()[:200]
        proposals = []
        for gap in gaps:
            rng = self._rng(f"{gap.left} _ {gap.right}")
            orders = np.array([rng.permutation(len(words)) for _ in range(gap.width)]).T
            proposals.append([" ".join(words[i] for i in phrase) for phrase in orders[:count]])
        return proposals

    def continuations(self, cues, count):
        """It can end anywhere, more or less."""
        words = words_by_frequency()[:200]
        found = []
        for cue in cues:
            rng = self._rng(f"{cue.beginning} _ next")
            offered = [words[i] for i in rng.permutation(len(words))[:count]]
            log_probs = {w: -_surprisal(f"{cue.beginning} {w}") for w in (*offered, *cue.asked)}
            log_probs |= {w: -rng.exponential() for w in cue.asked if not w[0].isalnum()}
            found.append(Continuation(log_probs))
        return found

    def fitness(self, sentences):
        return [self._rng(f"{s.text} _ fit").random() ** 0.5 for s in sentences]

    def word_log_probs(self, sentences, readout=None):
        """Each word's depends on the text up to it. The closing is seldom a surprise."""
        return [
            [*map(self._log_prob, s.prefixes()), -self._rng(s.text + " end").exponential()]
            for s in sentences
        ]

    def read_on(self, excerpts, readout):
        """A step reads twenty words."""
        whole = self.word_log_probs([excerpt.parsed() for excerpt in excerpts])
        rests = (values[one.start :] for one, values in zip(excerpts, whole, strict=True))
        return [Stretch(rest[:20] if len(rest) > 21 else rest, []) for rest in rests]

    def hidden_states(self, sentences, layers, pooling):
        states = [
            [self._rng(f"{s.text} {n}").normal(size=UNITS) for n in layers] for s in sentences
        ]
        return np.array(states, dtype=np.float32)

    def dreamer(self):
        return HashDreamer(self._rng)

    def _log_prob(self, text):
        self.fault(text)
        return -_surprisal(f"{self.name} {text}")

    def _rng(self, text):
        self.fault(text)
        return _seeded(f"{self.name} {text}")


class HashDreamer:
    """Implements `Dreamer`. A step adds the rate to every value, and they are read as words."""

    def __init__(self, rng):
        self._rng = rng

    def check(self, targets, texts, decodes):
        """It refuses nothing."""

    def prepare(self, target):
        """It reads no style."""

    def measure(self, target, texts):
        return [self._rng(text).random(len(target.weights)).tolist() for text in texts]

    def promise(self, target, offers):
        return [self._rng(offer.gap.left).random(len(offer.fillings)).tolist() for offer in offers]

    def ascend(self, target, stride):
        own = self._rng(stride.text).random((len(stride.text.split()), UNITS), np.float32)
        at = (own if stride.embeddings is None else stride.embeddings) + stride.steps * stride.rate
        text = " ".join(words_by_frequency()[int(10 * value)] for value in at[:, 0])
        terms = (float(at.mean()),) * len(target.weights)
        return Waypoint(at, text, terms, float((at - own).mean()))


def hash_models(**options):
    return {name: HashModel(name, **options) for name in "abcj"}


def spec_for(*sentences, **fields):
    """A hill climb, whose history shows every edit, unless the fields choose another strategy."""
    defaults = {"models": ["a", "b"], "vocabulary_size": 12, "max_evaluations": 30}
    defaults["strategy"] = "climb"
    spec = SynthesizeSpec(sentences=list(sentences), **{**defaults, **fields})
    return spec.with_defaults("a", "j")


def sweep_for(*sentences, **fields):
    return spec_for(*sentences, **{"strategy": "sweep", "max_evaluations": 400, **fields})


def in_process(spec, models=None, files=()):
    """The job's results, from these models or else from hash models."""
    by_hash = {file_hash(content): content for content in files}
    job = LocalJob(spec, Resources(models or hash_models(), map, FileReader(by_hash.__getitem__)))
    list(job.advance())
    return job.results()


def assignment(spec, checkpoint=None, **fields):
    runs = [AssignedRun(index=0, input=spec.split()[0], checkpoint=checkpoint)]
    defaults = {"vocabulary_hash": spec.vocabulary_hash(), "provenance": None}
    return Assignment(spec=spec, runs=runs, **{**defaults, **fields})


def failing_on(fragment, error):
    def fault(text):
        if fragment(text):
            raise error

    return hash_models(fault=fault)


def map_for(name, responses=("left", "right", "both"), layer=1):
    """A random map that fits the hash model with this name."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    shapes = [(UNITS,), (UNITS, len(responses)), (len(responses),)]
    tensors = [rng.normal(size=shape).astype(np.float32) for shape in shapes]
    return ResponseMap(name, "1", "masked", layer, "mean", tuple(responses), *tensors)


def with_maps(*maps):
    """The field of a job that names these maps, and their files."""
    files = [dump_map(one) for one in maps]
    return {"maps": list(map(file_hash, files))}, files


def pairs_for(*sentences, **fields):
    defaults = {"vocabulary_size": 100, "max_evaluations": 200, "judge": "none"}
    return PairsSpec(sentences=list(sentences), **{**defaults, **fields}).with_defaults("a", "j")
