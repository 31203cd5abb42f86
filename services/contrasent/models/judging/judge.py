"""What a search asks of its judge: how a sentence may go on, and whether it is fit."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from contrasent.core.errors import ModelError
from contrasent.core.protocols import DEFAULT_JUDGE, Continuation, Cue, LogProbs, ModelInfo
from contrasent.core.sentence import Sentence, is_closing
from contrasent.core.wordlist import sound_words
from contrasent.models.cache import PrefixCache
from contrasent.models.judging.features import Examiner
from contrasent.models.judging.heads import Head, calibrated, is_like_default, trained
from contrasent.models.judging.tree import TreeReader
from contrasent.models.readouts.causal import CausalReadout
from contrasent.models.speller import Pieces


class Judge:
    """Not thread-safe. `require_room` refuses a text of so many pieces, if they are too many."""

    def __init__(
        self,
        info: ModelInfo,
        readout: CausalReadout,
        cache_of_rows: PrefixCache[LogProbs],
        require_room: Callable[[str, int], None],
    ) -> None:
        self._info = info
        self._is_like_default = is_like_default(readout.network.config)
        self._speller = readout.speller
        self._reader = TreeReader(readout)
        self._cache = cache_of_rows
        self._require_room = require_room
        self._table = cache(self._build_table)
        self.examiner = Examiner(readout, self._reader, require_room)

    def continuations(self, cues: Sequence[Cue], count: int) -> list[Continuation]:
        texts = self._speller.starts([cue.passage + cue.beginning for cue in cues])
        for cue, text in zip(cues, texts, strict=True):
            self._require_room(cue.beginning or cue.passage, len(text))
        rows = {text: row for text in texts if (row := self._cache.get(("cue", text))) is not None}
        head = self._head
        missing = [text for text in texts if text not in rows]
        for text, (log_probs, state) in self._reader.read(missing, *head.layers[:1]).items():
            # The prospect is kept at the row's end.
            rows[text] = self._finite(np.append(log_probs, np.float32(head.prospect_of(state))))
            self._cache.add(("cue", text), rows[text])
        return [self._answer(cue, rows[text], count) for cue, text in zip(cues, texts, strict=True)]

    def fitness(self, sentences: Sequence[Sentence]) -> list[float]:
        head = self._head
        if not sentences:
            return []
        features = self._finite(self.examiner.features(sentences, head.layers))
        return list(head.fitness(features).tolist())

    @cached_property
    def _head(self) -> Head:
        if self._is_like_default and (head := trained(self.examiner)):
            return head
        if self._is_like_default and self._info.name == DEFAULT_JUDGE:
            raise ModelError(
                f"the weights of {DEFAULT_JUDGE} are not those that its head was trained on; load "
                "an earlier --revision, choose another judge, or do without by --no-fluency"
            )
        return calibrated(self.examiner)

    def _answer(self, cue: Cue, row: LogProbs, count: int) -> Continuation:
        words, pieces = self._table(not cue.beginning)
        best = np.argsort(-row[pieces], kind="stable")[:count] if count else ()
        found = {words[place]: float(row[pieces[place]]) for place in best}
        spelled = self._spelled(cue.asked, not cue.beginning)
        found |= {w: float(row[p[0]]) for w, p in zip(cue.asked, spelled, strict=True)}
        return Continuation(found, float(row[-1]))

    def _spelled(self, words: Sequence[str], first: bool) -> list[Pieces]:
        if first:
            return self._speller.firsts(words)
        return self._speller.continuations([w if is_closing(w) else f" {w}" for w in words])

    def _build_table(self, first: bool) -> tuple[list[str], NDArray[np.int64]]:
        """The shipped list's sound words that are one piece, and those pieces."""
        spelled = zip(sound_words(), self._spelled(sound_words(), first), strict=True)
        single = {word: p[0] for word, p in spelled if len(p) == 1 and self._speller.spells(p)}
        return list(single), np.array(list(single.values()), dtype=np.int64)

    def _finite(self, values: LogProbs) -> LogProbs:
        if not np.isfinite(values).all():
            raise ModelError(
                f"{self._info.name} gives values that are not numbers; "
                "check its weights and its precision"
            )
        return values
