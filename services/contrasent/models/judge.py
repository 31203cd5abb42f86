"""What a search asks of its judge: how a sentence may go on, and whether it is fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load
from scipy.special import expit

from contrasent.core.errors import ModelError
from contrasent.core.protocols import DEFAULT_JUDGE, Continuation, Cue, LogProbs, States
from contrasent.core.sentence import WORDS_REMEMBERED, Sentence, is_closing, parse_all
from contrasent.core.wordlist import sound_words
from contrasent.models.cache import PrefixCache
from contrasent.models.causal import CausalReadout
from contrasent.models.devices import require_finite
from contrasent.models.drafts import DraftReader
from contrasent.models.readout import highest
from contrasent.models.speller import Pieces

_DATA = files(__package__) / "data"
HEAD_FILE = _DATA / "head.safetensors"
# A head keeps this sentence's features, by which it knows the weights that it was trained on.
# The hub's revision would not do, since it changes with the model's description too.
PROBE = Sentence.parse("The children walked home.")

# The judge reads a sentence as the next in this list. A change calls for a new head: see
# tools/judge/train.py.
_OPENING = """An editor marks each sentence good if it is correct, complete English that makes \
sense, and bad otherwise.

The boat was still tied up when we came back.
Mark: good

She put the keys on table before leave.
Mark: bad

My uncle drank the ladder to save time.
Mark: bad

Few people noticed how quiet the street had become.
Mark: good

The man who sold us the tickets at the door.
Mark: bad

"""
_QUESTION = "\nMark:"
_ANSWERS = ("good", "bad")
_KEPT_BYTES = 512 * 2**20  # enough for the beams of a slice's runs, under the default judge


@dataclass(frozen=True)
class Head:
    """Two linear functions, each with its constant last.

    `verdict` gives the log-odds of being fit, from `Judge.features` of the `layers`.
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


class Judge:
    """Not thread-safe."""

    def __init__(self, readout: CausalReadout, cache_of_rows: PrefixCache) -> None:
        self._readout = readout
        self._cache = cache_of_rows
        self._table = cache(self._build_table)
        self._first_piece = lru_cache(WORDS_REMEMBERED)(
            lambda word, first: self._spelled([word], first)[0][0]
        )
        self.speller = readout.speller
        self.reader = DraftReader(readout, _KEPT_BYTES)
        (self._opening,) = self.speller.starts([_OPENING])
        (self._question,) = self.speller.continuations([_QUESTION])

    def continuations(self, cues: Sequence[Cue], count: int) -> list[Continuation]:
        texts = self.speller.starts([cue.passage + cue.beginning for cue in cues])
        for cue, text in zip(cues, texts, strict=True):
            self._readout.require_room(cue.beginning or cue.passage, len(text))
        head, rows = self._head, {text: self._cache.get("cue", text) for text in texts}
        missing = [text for text, row in rows.items() if row is None]
        for text, (log_probs, state) in self.reader.read(
            missing, next(iter(head.layers), None)
        ).items():
            # The prospect is kept at the row's end.
            rows[text] = np.append(log_probs, np.float32(head.prospect_of(state)))
            require_finite(self._readout.name, "values", rows[text])
            self._cache.add("cue", text, rows[text])
        return [self._answer(cue, rows[text], count) for cue, text in zip(cues, texts, strict=True)]

    def fitness(self, sentences: Sequence[Sentence]) -> list[float]:
        head = self._head
        if not sentences:
            return []
        features = self.features(sentences, head.layers)
        require_finite(self._readout.name, "values", features)
        return list(head.fitness(features).tolist())

    def features(self, sentences: Sequence[Sentence], layers: Sequence[int]) -> States:
        """(sentences, features): the states of these layers or, with none, the model's answers."""
        closed = [sentence.closed() for sentence in sentences]
        own = self.speller.starts([sentence.text for sentence in closed])
        texts = [pieces + self._question for pieces in own]
        for sentence, text in zip(closed, texts, strict=True):
            self._readout.require_room(sentence.text, len(self._opening + text))
        return self._states(texts, layers) if layers else self._marks(closed, texts)

    def _states(self, texts: Sequence[Pieces], layers: Sequence[int]) -> States:
        """For each layer: the mean over the sentence, its last piece, and the question's."""
        end = -len(self._question)
        pooled = [
            torch.stack([states[:, :end].mean(1), states[:, end - 1], states[:, -1]], 1).flatten()
            for states in self.reader.states(self._opening, texts, layers)
        ]
        return torch.stack(pooled).cpu().numpy()

    def _marks(self, sentences: Sequence[Sentence], texts: Sequence[Pieces]) -> States:
        """The log-odds of the mark `good`, and the log-probability of a word."""
        good, bad = (pieces[0] for pieces in self.speller.words(_ANSWERS))
        after = self.reader.read([self._opening + text for text in texts])
        rows = (after[self._opening + text].log_probs for text in texts)
        log_probs = self._readout.word_log_probs(self.speller.sentences(sentences))
        found = [
            (row[good] - row[bad], sum(values) / len(sentence))
            for row, values, sentence in zip(rows, log_probs, sentences, strict=True)
        ]
        return np.array(found, dtype=np.float32)

    @cached_property
    def _head(self) -> Head:
        """The trained one, for the weights that it was trained on."""
        if is_like_default(self._readout.network.config):
            found = load(HEAD_FILE.read_bytes())
            head = Head(tuple(found["layers"].tolist()), found["verdict"], found["prospect"])
            error = self.features([PROBE], head.layers) - found["probe"]
            if np.linalg.norm(error) < 0.1 * np.linalg.norm(found["probe"]):
                return head
            if self._readout.name == DEFAULT_JUDGE:
                raise ModelError(
                    f"the weights of {DEFAULT_JUDGE} are not those that its head was trained on; "
                    "load an earlier `revision`, choose another judge, "
                    "or do without by `fluency=False`"
                )
        return self._calibrated_head()

    def _calibrated_head(self) -> Head:
        """A linear discriminant on the model's answers for a few labelled sentences."""
        _, *rows = (_DATA / "calibration.tsv").read_text(encoding="utf-8").splitlines()
        labels, texts = zip(*(row.split("\t") for row in rows), strict=True)
        features, is_fit = self.features(parse_all(texts), ()), np.array(labels) == "1"
        fit, unfit = features[is_fit], features[~is_fit]
        spread = (np.cov(fit.T) + np.cov(unfit.T)) / 2
        weights = np.linalg.pinv(spread) @ (fit.mean(0) - unfit.mean(0))
        return Head((), np.append(weights, -weights @ (fit.mean(0) + unfit.mean(0)) / 2))

    def _answer(self, cue: Cue, row: LogProbs, count: int) -> Continuation:
        words, pieces = self._table(not cue.beginning)
        found = {words[place]: float(row[pieces[place]]) for place in highest(row[pieces], count)}
        found |= {w: float(row[self._first_piece(w, not cue.beginning)]) for w in cue.asked}
        return Continuation(found, float(row[-1]))

    def _spelled(self, words: Sequence[str], first: bool) -> list[Pieces]:
        if first:
            return self.speller.words(words, first)
        return self.speller.continuations([w if is_closing(w) else f" {w}" for w in words])

    def _build_table(self, first: bool) -> tuple[list[str], NDArray[np.int64]]:
        """The shipped list's sound words that are one piece, and those pieces."""
        spelled = zip(sound_words(), self._spelled(sound_words(), first), strict=True)
        single = {word: p[0] for word, p in spelled if len(p) == 1 and self.speller.spells(p)}
        return list(single), np.array(list(single.values()), dtype=np.int64)


def is_like_default(config: Any) -> bool:
    """The default judge is known by its shape, so that a copy in a folder is too."""
    sizes = (getattr(config, name, 0) for name in ("hidden_size", "num_hidden_layers"))
    return (config.model_type, *sizes) == ("llama", 2048, 24)
