import pytest

from tests.support.hosting import hosting


@pytest.fixture(scope="package")
def gateway(redis_url, tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("hosting"), redis_url) as client:
        yield client
