"""The vocabularies and styles that callers have sent, which later requests name by hash."""

import threading
from collections import OrderedDict
from typing import Generic, TypeVar

from contrasent.core.dreaming import Aim, Style
from contrasent.core.errors import InputError, UnknownStyleError, UnknownVocabularyError
from contrasent.core.limits import STYLES_KEPT
from contrasent.core.vocabulary import Vocabulary
from contrasent.http.dreaming import AimRequest, aim_of
from contrasent.http.scoring import VocabularyReference

Upload = TypeVar("Upload", Vocabulary, Style)

_VOCABULARIES_KEPT = 16


class Uploads:
    def __init__(self) -> None:
        self._vocabularies = _Recent[Vocabulary](_VOCABULARIES_KEPT)
        self._styles = _Recent[Style](STYLES_KEPT)
        self._lock = threading.Lock()

    def vocabulary_in(self, request: VocabularyReference) -> Vocabulary:
        vocabulary, wanted = request.shared_vocabulary, request.vocabulary_hash
        with self._lock:
            if wanted is None or wanted == vocabulary.hash:
                self._vocabularies.keep(vocabulary)
                return vocabulary
            if request.vocabulary is not None or request.vocabulary_size is not None:
                raise InputError(
                    f"the vocabulary's hash is {vocabulary.hash}, not {wanted!r}; "
                    "check its words and their order"
                )
            if (kept := self._vocabularies.find(wanted)) is None:
                raise UnknownVocabularyError(
                    f"this service does not hold the vocabulary {wanted!r}; "
                    "send the request again with its words in `vocabulary`"
                )
            return kept

    def aim_in(self, request: AimRequest) -> Aim:
        with self._lock:
            if request.style is not None:
                self._styles.keep(Style(request.style))
            return aim_of(request.aim, self._style)

    def _style(self, hash: str) -> Style:
        if (kept := self._styles.find(hash)) is None:
            raise UnknownStyleError(
                f"this service does not hold the style {hash[:64]!r}; send its text in `style`"
            )
        return kept


class _Recent(Generic[Upload]):
    """Drops the least recently used, to keep no more than `most`."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._by_hash: OrderedDict[str, Upload] = OrderedDict()

    def keep(self, upload: Upload) -> None:
        self._by_hash[upload.hash] = upload
        self._by_hash.move_to_end(upload.hash)
        if len(self._by_hash) > self._most:
            self._by_hash.popitem(last=False)

    def find(self, hash: str) -> Upload | None:
        if hash in self._by_hash:
            self._by_hash.move_to_end(hash)
        return self._by_hash.get(hash)
