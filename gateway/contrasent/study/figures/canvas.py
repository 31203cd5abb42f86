"""The look that all figures share, and turning one into a file's bytes."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#F0E442")
GREY = "#999999"

_STYLE: Any = {
    "text.parse_math": False,  # users' dollar signs stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "contrasent",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 150,
    "savefig.bbox": "tight",
}
_OBJECTIVES = {
    "jsd": "Jensen-Shannon divergence (nats)",
    "cosine": "cosine distance of next words",
    "brain": "cosine distance of predicted responses",
    "brain-rms": "RMS distance of predicted responses",
    "drive": "predicted {response}",
    "suppress": "predicted {response}, sign changed",
}
_OF_KINDS = {
    "dream": "activation",
    "excite": "activation",
    "restyle": "minus the two losses",
    "pairs": "drop in log-probability (nats)",
}
_DASHES = ("-", "--", ":", "-.")


def render(draw: Callable[[], Figure], format: str) -> tuple[bytes, list[str]]:
    """The file, which is the same every time, and any warnings, as of characters without a font."""
    buffer = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        draw().savefig(buffer, format=format, metadata={"Date": None} if format == "svg" else None)
    return buffer.getvalue(), list(dict.fromkeys(str(warning.message) for warning in caught))


def objective_label(settings: dict[str, Any]) -> str:
    name: str = settings.get("objective") or _OF_KINDS.get(settings.get("kind", ""), "jsd")
    if name not in _OBJECTIVES:
        return name
    return _OBJECTIVES[name].format(response=settings.get("response"))


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def dashes(number: int) -> str:
    """They tell lines apart once the colours have run out."""
    return _DASHES[number // len(_COLOURS) % len(_DASHES)]


def legend(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """Below the axes, for which the figure grows. matplotlib hides a label that begins with _."""
    columns = max(1, int(11 * figure.get_figwidth()) // (max(map(len, labels)) + 8))
    figure.set_figheight(figure.get_figheight() + 0.21 * (math.ceil(len(labels) / columns) - 1))
    shown = [f" {label}" for label in labels]
    figure.legend(handles, shown, loc="outside lower center", ncols=min(columns, len(labels)))


def wrapped(text: str, width: int = 85) -> str:
    return textwrap.fill(text, width)
