"""The heavy imports, for forked.py to share and for `make test` to compile ahead."""

from importlib import import_module

from contrasent.core import without_gc

with without_gc():
    for name in ("cli.commands", "gateway.app", "models.loading", "scoring.app"):
        import_module(f"contrasent.{name}")
    import_module("transformers.models.gpt2.modeling_gpt2")  # with all that any network needs
