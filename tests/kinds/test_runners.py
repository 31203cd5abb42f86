"""Runners are imported only when a job needs them, so a fault in one would show late."""

from importlib import import_module

import pytest

from contrasent.tasks import KINDS


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_a_runner_that_can_be_imported(kind):
    assert callable(import_module(f"contrasent.runners.{kind.replace('-', '_')}").runner)
