"""Coverage: the share of a model's probability that lies on the shared vocabulary.

Where there is next to none, the softmax over the vocabulary magnifies noise, and people will give
none of its words. So such a prefix is *thin*, and its controversy counts for nothing.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Of a model's median, since a short vocabulary covers little anywhere.
_THIN = 0.1


def thin(coverage: ArrayLike, usual: ArrayLike) -> NDArray[np.bool_]:
    """For each prefix. Both are (prefixes, models), and `usual` is of a whole sentence."""
    return np.asarray(
        (np.asarray(coverage) < _THIN * np.median(np.asarray(usual), axis=0)).any(axis=1)
    )
