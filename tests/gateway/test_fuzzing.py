"""schemathesis makes up valid and invalid requests from both OpenAPI documents."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.api import submit
from tests.support.gateway import gateway_for

SCHEMATHESIS = Path(sys.executable).with_name("schemathesis")


@pytest.fixture
def fuzz(request, tmp_path):
    def run(url, settings=""):
        (tmp_path / "schemathesis.toml").write_text(settings)
        examples = request.config.getoption("--fuzz-examples")
        flags = ["--checks=not_a_server_error", "--mode=all", f"--max-examples={examples}"]
        flags += ["--phases=examples,coverage,fuzzing", "--seed=0", "--generation-database=none"]
        flags += ["--suppress-health-check=all", "--request-timeout=100", "--no-color"]
        done = subprocess.run(
            [SCHEMATHESIS, "run", f"{url}/openapi.json", *flags],
            cwd=tmp_path,
            env={"NO_PROXY": "*"},
            capture_output=True,
            text=True,
        )
        print(done.stdout)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def test_the_gateway_gives_no_server_error(fuzz, services, job, cohort, redis_url, tmp_path):
    """Made-up ids and names would all get 404 or 422, so real ones are put in their place."""
    with gateway_for(services, tmp_path, redis_url, cohort[1]) as gateway:
        job_id = submit(gateway, **job)
        gateway.work()
        fuzz(gateway.url)
        reading = '[[operations]]\ninclude-method = ["POST", "DELETE"]\nenabled = false\n'
        fuzz(gateway.url, f'[parameters]\nid = "{job_id}"\n{reading}')


def test_a_service_gives_no_server_error(fuzz, services, cohort):
    fuzz(services[cohort[1]])
