"""Fixtures for the readers' tests."""

import pytest

from tests.support.files import delimited


@pytest.fixture
def saved(tmp_path):
    def save(content):
        content = delimited(content) if isinstance(content, list) else content
        path = tmp_path / "data"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
