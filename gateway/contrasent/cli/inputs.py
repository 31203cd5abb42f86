"""The texts and the vocabulary that a command is given."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from contrasent.cli import options
from contrasent.cli.console import warn
from contrasent.cli.flags import Flags, Given, refuse_unused
from contrasent.cli.layout_flags import ListLayout, refuse_layout
from contrasent.core.errors import InputError
from contrasent.core.typography import tidied
from contrasent.io.lists import Listing, read_corpus, read_sentences, read_vocabulary, tidy
from contrasent.io.text import Layout


@dataclass(frozen=True, kw_only=True)
class TextFlags:
    sentences: options.Sentences = None
    input_files: options.InputFiles = None
    layout: ListLayout

    def any_given(self) -> bool:
        return self != TextFlags(layout=Layout())

    def read(
        self, noun: str = "sentences", reader: Callable[[Path, Layout], Listing] = read_sentences
    ) -> Listing:
        if self.sentences and self.input_files:
            raise InputError(f"give {noun} as arguments or with --input, not both")
        if self.input_files:
            return told(Listing.joined([reader(path, self.layout) for path in self.input_files]))
        refuse_layout("without --input", replace(self.layout, as_typed=False))
        if not (texts := self.sentences):
            raise InputError(f"there are no {noun}; give each in quotes, or a file with --input")
        for text in texts:
            if re.search(r"\.\w+$|/", text) and os.path.isfile(text):  # noqa: PTH113 (it never raises)
                raise InputError(f"{text} is a file; to read its {noun}, write --input {text}")
        if noun == "sentences" and len(texts) > 1 and all(" " not in text for text in texts):
            warn(f"these are {len(texts)} sentences of one word; put a sentence in quotes")
        given = Listing(texts, [f"sentence {n}" for n in range(1, len(texts) + 1)])
        return told(tidy(given, self.layout))


Texts = Annotated[TextFlags, Flags(TextFlags)]


def told(found: Listing) -> Listing:
    """Once the user has been told what was guessed about it."""
    warn(*found.warnings)
    return found


def spec_fields(found: Listing) -> Given:
    columns = {"columns": found.columns} if found.columns else {}
    as_typed = any(tidied(text) != text for text in found.texts)  # as only --as-typed leaves one
    return {"sentences": found.texts, "as_typed": as_typed, **columns}


def vocabulary_flags(
    vocabulary_size: options.VocabularySize = None,
    vocabulary_file: options.VocabularyFile = None,
    vocabulary_column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="That file's column of words, by name or by number."),
    ] = None,
) -> Given:
    words = None
    if vocabulary_file is None:
        refuse_unused("without --vocabulary-file", vocabulary_column=vocabulary_column)
    else:
        layout = Layout(column=vocabulary_column, options={"column": "vocabulary_column"})
        words = told(read_vocabulary(vocabulary_file, layout)).texts
    return {"vocabulary_size": vocabulary_size, "vocabulary": words}


def _sentences(texts: Texts) -> Given:
    return spec_fields(texts.read())


def _corpus(texts: Texts) -> Listing:
    return texts.read(reader=read_corpus)


SentenceInput = Annotated[Given, Flags(_sentences)]
CorpusInput = Annotated[Listing, Flags(_corpus)]
VocabularyInput = Annotated[Given, Flags(vocabulary_flags)]
