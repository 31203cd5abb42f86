"""Samplers supply the words for replacements and insertions. Each is registered here by name."""

from collections.abc import Callable

from contrasent.search.samplers.base import Sampler
from contrasent.search.samplers.masked import MaskedSampler
from contrasent.search.samplers.random import RandomSampler

SAMPLERS: dict[str, Callable[[], Sampler]] = {"masked": MaskedSampler, "random": RandomSampler}
