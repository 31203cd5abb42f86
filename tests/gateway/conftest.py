from contextlib import ExitStack

import pytest

from contrasent.scoring.app import create_app as create_service
from tests.support.gateway import gateway_for
from tests.support.servers import serving


@pytest.fixture(scope="module")
def services(tiny_model):
    with ExitStack() as stack:
        models = [tiny_model(name) for name in ("gpt2", "bert", "t5")]
        yield {m.info().name: stack.enter_context(serving(create_service(m))) for m in models}


@pytest.fixture(scope="module")
def gateway(services, cohort, redis_url, tmp_path_factory):
    with gateway_for(services, tmp_path_factory.mktemp("gateway"), redis_url, cohort[1]) as client:
        yield client
