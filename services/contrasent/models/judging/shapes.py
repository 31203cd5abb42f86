"""The judges that come with a head. They are known by shape, so that a copy in a folder is too."""

from typing import Any

from contrasent.core.judging import DEFAULT_JUDGE, GPU_JUDGE

_SHAPES = {("llama", 2048, 24): DEFAULT_JUDGE, ("smollm3", 2048, 36): GPU_JUDGE}


def judge_like(config: Any) -> str | None:
    """The name of the one whose shape this network has."""
    sizes = (getattr(config, name, 0) for name in ("hidden_size", "num_hidden_layers"))
    return _SHAPES.get((config.model_type, *sizes))
