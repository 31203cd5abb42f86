from contextlib import ExitStack, closing

import pytest

from contrasent.scoring.app import create_app as create_service
from tests.support.gateway import gateway_for
from tests.support.servers import serving
from tests.support.store import Store, connected


@pytest.fixture(scope="module")
def services(tiny_model):
    with ExitStack() as stack:
        models = [tiny_model(name) for name in ("gpt2", "bert", "t5")]
        yield {m.info().name: stack.enter_context(serving(create_service(m))) for m in models}


@pytest.fixture(scope="module")
def gateway(services, cohort, redis_url, tmp_path_factory):
    with gateway_for(services, tmp_path_factory.mktemp("gateway"), redis_url, cohort[1]) as client:
        yield client


@pytest.fixture
def job(cohort):
    settings = {"vocabulary_size": 20, "max_evaluations": 3, "seed": 7, "fluency": False}
    return {"kind": "synthesize", "sentences": ["It is late."], "models": cohort, **settings}


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    """Of an empty database."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/jobs.sqlite"
    url = request.getfixturevalue("postgres_url")
    with connected(url) as connection:
        connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return url


@pytest.fixture
def store(url):
    with closing(Store(url)) as store:
        yield store
