"""A child's output, kept in two files of bounded size. A full disk never reaches the child."""

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

LOG_BYTES = 10 * 2**20

_PIECE_BYTES = 2**16
_LAST_WORDS_SECONDS = 1  # the child's own children may hold its output open


class Log:
    """Copies `output` to the end of `path` until it closes. A full file becomes `path`.1."""

    def __init__(self, output: IO[bytes], path: Path) -> None:
        self._path = path
        self._last = b""
        self._copier = threading.Thread(target=self._copy, args=(output,), daemon=True)
        self._copier.start()

    def last_lines(self) -> list[str]:
        """Of a child that has ended, even if they could not be written."""
        self.finish()
        return self._last.decode(errors="replace").strip().splitlines()

    def finish(self) -> None:
        self._copier.join(_LAST_WORDS_SECONDS)

    def _copy(self, output: IO[bytes]) -> None:
        with output:
            while piece := os.read(output.fileno(), _PIECE_BYTES):
                self._last = (self._last + piece)[-_PIECE_BYTES:]
                with suppress(OSError):
                    self._append(piece)

    def _append(self, piece: bytes) -> None:
        """The file is open only meanwhile, so deleting it frees its space at once."""
        with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(piece)
            size = file.tell()
        if size >= LOG_BYTES:
            self._path.replace(f"{self._path}.1")
