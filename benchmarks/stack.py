"""The same job in this process and through the whole stack. Loading the models is left out."""

import argparse
import sys
import tempfile

from contrasent.client.gateway import GatewayClient
from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.schemas.results import Results, ScoreResult
from contrasent.schemas.spec import DEFAULT_PROPOSER
from contrasent.schemas.specs import SynthesizeSpec
from support import GPT2, ROBERTA, load, run, seeds, serving, timed

TARGET = 1.15


def submitted(client: GatewayClient, spec: SynthesizeSpec) -> Results:
    return client.results(client.wait(client.submit_spec(spec)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device

    spec = SynthesizeSpec(sentences=seeds()[:4], models=[GPT2, ROBERTA], max_evaluations=290)
    spec = spec.with_defaults(DEFAULT_PROPOSER, DEFAULT_JUDGE)
    models = load(spec.model_names(), device)
    local_seconds, local = timed(lambda: run(spec, models))
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--models", ",".join(spec.models), "--device", device, "--data-dir", folder]
        with serving("up", *flags) as (url, _), GatewayClient(url) as client:
            seconds, remote = timed(lambda: submitted(client, spec))

    ours, theirs = ([r.sentence for r in job.of_kind(ScoreResult)] for job in (local, remote))
    same = ours == theirs
    print(f"In process {local_seconds:.1f} s, through the stack {seconds:.1f} s:", end=" ")
    print(f"{seconds / local_seconds:.2f} times, with {'the same' if same else 'OTHER'} sentences.")
    return int(not same or seconds > TARGET * local_seconds)


if __name__ == "__main__":
    sys.exit(main())
