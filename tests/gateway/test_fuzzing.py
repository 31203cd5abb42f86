"""schemathesis makes up valid and invalid requests from both OpenAPI documents."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from contrasent.http.background import repeating
from tests.support.api import submit
from tests.support.gateway import gateway_for

SCHEMATHESIS = Path(sys.executable).with_name("schemathesis")
AT_ONCE = '[parameters]\n"query.wait" = 0.01\n'  # nobody works on the jobs that it makes
EDITS = "/v1/jobs/{id}/edits"
REAL = """
id = "{}"
"body.model" = {}
"body.models" = {}

[[operations]]
include-method = "DELETE"
enabled = false
"""


@pytest.fixture
def fuzz(request, tmp_path):
    def run(url, settings="", *filters):
        (tmp_path / "schemathesis.toml").write_text(AT_ONCE + settings)
        fully = request.config.getoption("--fuzz-fully")
        flags = ["--checks=not_a_server_error", "--mode=all", "--generation-database=none"]
        flags += [f"--phases=examples,{'coverage,' if fully else ''}fuzzing", "--seed=0"]
        flags += [f"--max-examples={30 if fully else 5}"]
        flags += ["--suppress-health-check=all", "--request-timeout=600", "--no-color"]
        done = subprocess.run(
            [SCHEMATHESIS, "run", f"{url}/openapi.json", *flags, *filters],
            cwd=tmp_path,
            env={"NO_PROXY": "*"},
            capture_output=True,
            text=True,
        )
        print(done.stdout)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


@pytest.mark.parametrize("settings", ["", REAL], ids=["made-up", "real"])
def test_the_gateway_gives_no_server_error(
    settings, fuzz, services, job, cohort, redis_url, tmp_path
):
    """Made-up ids and names would all get 404 or 422, so real ones take their place once."""
    with gateway_for(services, tmp_path, redis_url, cohort[1]) as gateway:
        job_id = submit(gateway, **job)
        gateway.work()
        settings = settings.format(job_id, *map(json.dumps, (cohort[1], cohort[:2])))
        if settings:  # an edit waits for a worker, which must be gone before jobs are made up
            with repeating(lambda: gateway.work() or 0.1):
                fuzz(gateway.url, settings, f"--include-path={EDITS}")
        fuzz(gateway.url, settings, *[f"--exclude-path={EDITS}"] * bool(settings))


def test_a_service_gives_no_server_error(fuzz, services, cohort):
    fuzz(services[cohort[1]])
