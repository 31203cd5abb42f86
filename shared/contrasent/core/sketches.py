"""Embeddings cut down to what a plot of their drift needs: their distances from each other."""

from base64 import b64decode, b64encode

import numpy as np

from contrasent.core.dreaming import Embeddings

_WIDTH = 64  # a distance is then off by 9% as a rule
_FLOAT16 = "<f2"


def sketch(embeddings: Embeddings) -> str:
    """The same random projections of every row, whatever the run and the version of NumPy."""
    signs = np.random.RandomState(0).randint(2, size=(embeddings.shape[1], _WIDTH)) * 2 - 1
    largest = float(np.finfo(_FLOAT16).max)
    projected = np.clip(embeddings @ signs / np.sqrt(_WIDTH), -largest, largest)
    return b64encode(projected.astype(_FLOAT16).tobytes()).decode()


def read_sketch(text: str) -> Embeddings:
    """(pieces, 64)."""
    return np.frombuffer(b64decode(text), _FLOAT16).reshape(-1, _WIDTH).astype(np.float32)
