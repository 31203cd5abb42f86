"""The vocabularies that callers have sent, so that later requests can name them by hash."""

import threading
from collections import OrderedDict

from contrasent.core.errors import InputError, UnknownVocabularyError
from contrasent.core.vocabulary import Vocabulary
from contrasent.schemas.scoring import VocabularyReference

_KEPT = 16


class Vocabularies:
    def __init__(self) -> None:
        self._recent: OrderedDict[str, Vocabulary] = OrderedDict()
        self._lock = threading.Lock()

    def resolve(self, request: VocabularyReference) -> Vocabulary:
        vocabulary, wanted = request.shared_vocabulary, request.vocabulary_hash
        with self._lock:
            if wanted is not None and wanted != vocabulary.hash:
                if request.vocabulary is not None or request.vocabulary_size is not None:
                    raise InputError(
                        f"the vocabulary's hash is {vocabulary.hash}, not {wanted!r}; "
                        "check its words and their order"
                    )
                if wanted not in self._recent:
                    raise UnknownVocabularyError(
                        f"this service does not hold the vocabulary {wanted!r}; "
                        "send the request again with its words in `vocabulary`"
                    )
                vocabulary = self._recent[wanted]
            self._recent[vocabulary.hash] = vocabulary
            self._recent.move_to_end(vocabulary.hash)
            if len(self._recent) > _KEPT:
                self._recent.popitem(last=False)
        return vocabulary
