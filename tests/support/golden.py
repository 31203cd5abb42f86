"""Pinned results. After a change that is meant, run pytest with --pin, and read the diff."""

import json

import pytest

from tests.support.fakes import DATA


def assert_pinned(request, name, found):
    file = DATA / "golden" / f"{name}.json"
    if request.config.getoption("--pin"):
        file.write_text(json.dumps(_settled(found)) + "\n")
    assert_same(found, json.loads(file.read_text()))


def assert_same(found, expected, tolerance=1e-5):
    _assert_same(_settled(found), _settled(expected), tolerance, "")


def _settled(value):
    """Without what depends on the clock or the version."""
    if isinstance(value, dict):
        return {k: _settled(v) for k, v in value.items() if k not in ("seconds", "version")}
    if isinstance(value, list | tuple):
        return list(map(_settled, value))
    return value


def _assert_same(found, pinned, tolerance, where):
    if isinstance(pinned, dict):
        assert found.keys() == pinned.keys(), where
        for key in pinned:
            _assert_same(found[key], pinned[key], tolerance, f"{where}.{key}")
    elif isinstance(pinned, list):
        for place, pair in enumerate(zip(found, pinned, strict=True)):
            _assert_same(*pair, tolerance, f"{where}[{place}]")
    else:
        assert found == pytest.approx(pinned, abs=tolerance), where
