"""A lab whose readings stay on disk, since they take over an hour on two cores."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from contrasent.api.lab import Request
from contrasent.api.loading import Loading
from contrasent.api.places import LocalLab
from contrasent.core.protocols import Blank, Completions, LogProbs
from contrasent.core.vocabulary import most_frequent
from contrasent.http.scoring import ClozeLogProbs, ModelClozeRequest
from contrasent.study import standin
from contrasent.study.readings import read_next_words


class KeptLab(LocalLab):
    def __init__(self, folder: Path, device: str) -> None:
        super().__init__(Loading.model_validate({"device": [device]}))
        self._folder = folder
        self._stores: dict[Path, dict[Any, Any]] = {}
        self._changed: set[Path] = set()

    def ask(self, request: Request, answer: type[Any]) -> Any:
        if not isinstance(request, ModelClozeRequest):
            return super().ask(request, answer)
        path, kept = self._store(request.model, "answers")
        new = [
            Blank(b.prefix, tuple(w for w in b.words if (b.prefix, w) not in kept))
            for b in request.blanks
        ]
        if new := [blank for blank in new if blank.words]:
            self._changed.add(path)
            found = super().ask(request.model_copy(update={"blanks": new}), answer)
            for blank, own in zip(new, found.results, strict=True):
                kept |= {(blank.prefix, word): own.log_probs.get(word) for word in blank.words}
        rows = ({word: kept[b.prefix, word] for word in b.words} for b in request.blanks)
        results = [
            Completions(1, {w: own for w, own in row.items() if own is not None}) for row in rows
        ]
        return ClozeLogProbs.model_construct(
            results=results, model=self.info(request.model), warnings=[]
        )

    def next_words(self, model: str, prefixes: Sequence[str]) -> LogProbs:
        """As `select` reads them."""
        path, kept = self._store(model, "next-words")
        if new := sorted(set(prefixes).difference(kept)):
            (rows,) = read_next_words(self, [model], new, most_frequent(standin.WORDS))
            kept.update(zip(new, rows, strict=True))
            self._changed.add(path)
        self.keep()
        del self._stores[path]
        return np.array([kept[prefix] for prefix in prefixes])

    def keep(self) -> None:
        while self._changed:
            path = self._changed.pop()
            path.write_bytes(pickle.dumps(self._stores[path]))

    def _store(self, model: str, kind: str) -> tuple[Path, dict[Any, Any]]:
        path = self._folder / f"{Path(model).name}-{kind}.pickle"
        if path not in self._stores:
            self._stores[path] = pickle.loads(path.read_bytes()) if path.exists() else {}
        return path, self._stores[path]
