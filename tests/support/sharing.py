"""Work that every load of a tiny model repeats, done once: it takes far longer than the network."""

import functools
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import transformers

from contrasent.models import checking, loading
from contrasent.models.speller import Speller
from tests.support import tiny

_WORD_LIST = 1000  # so many texts at once are a list of words, which each model spells anew


@functools.cache
class _KeptSpeller(Speller):
    """One for each tokenizer."""

    def __init__(self, tokenizer):
        self._kept = functools.cache(lambda method, texts: method(self, texts))
        super().__init__(tokenizer)

    def starts(self, texts):
        return self._spelled(Speller.starts, texts)

    def continuations(self, texts):
        return self._spelled(Speller.continuations, texts)

    def _spelled(self, method, texts):
        if len(texts) < _WORD_LIST:
            return method(self, texts)
        return list(self._kept(method, tuple(texts)))


@contextmanager
def work_shared(root):
    """For the models in `root`, whose folders have their architectures' names."""
    read, check = transformers.AutoTokenizer.from_pretrained, checking.warn_if_broken
    tokenizers, verdicts = {}, {}

    def is_tiny(name):
        return Path(name).resolve().parent == root

    def read_once(pretrained_model_name_or_path, **options):
        if not is_tiny(name := pretrained_model_name_or_path):
            return read(name, **options)
        _, source, _ = tiny.ARCHITECTURES[Path(name).resolve().name]
        if source not in tokenizers:
            tokenizers[source] = read(name, **options)
        return tokenizers[source]

    def speller_for(tokenizer):
        is_kept = any(tokenizer is one for one in tokenizers.values())
        return (_KeptSpeller if is_kept else Speller)(tokenizer)

    def check_once(model):
        before = model.info()
        key = before, checking.sample  # some tests shorten it
        if key in verdicts:
            model._info = verdicts[key]
            return
        check(model)
        if is_tiny(before.name):
            verdicts[key] = model.info()

    with (
        mock.patch.object(transformers.AutoTokenizer, "from_pretrained", read_once),
        mock.patch.object(loading, "Speller", speller_for),
        mock.patch.object(checking, "warn_if_broken", check_once),
    ):
        yield
