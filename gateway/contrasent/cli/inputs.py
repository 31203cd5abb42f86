"""The texts and the vocabulary that a command is given."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from contrasent.cli import options
from contrasent.cli.console import say
from contrasent.cli.flags import Flags
from contrasent.core.errors import InputError
from contrasent.files.lists import read_sentences, read_vocabulary


def texts(arguments: list[str] | None, files: list[Path] | None, noun: str) -> list[str]:
    if arguments and files:
        raise InputError(f"give {noun} as arguments or with --input, not both")
    if files:
        return [text for file in files for text in read_sentences(file)]
    if not arguments:
        raise InputError(f"there are no {noun}; give each in quotes, or a file with --input")
    for text in arguments:
        if re.search(r"\.\w+$|/", text) and os.path.isfile(text):  # noqa: PTH113 (it never raises)
            raise InputError(f"{text} is a file; to read its {noun}, write --input {text}")
    if noun == "sentences" and len(arguments) > 1 and all(" " not in text for text in arguments):
        say(f"warning: these are {len(arguments)} sentences of one word; put a sentence in quotes")
    return arguments


def vocabulary_flags(
    vocabulary_size: options.VocabularySize = None, vocabulary_file: options.VocabularyFile = None
) -> dict[str, Any]:
    words = None if vocabulary_file is None else read_vocabulary(vocabulary_file)
    return {"vocabulary_size": vocabulary_size, "vocabulary": words}


def _sentences(
    sentences: options.Sentences = None, input_files: options.InputFiles = None
) -> list[str]:
    return texts(sentences, input_files, "sentences")


SentenceInput = Annotated[list[str], Flags(_sentences)]
