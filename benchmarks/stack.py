"""The same job in this process and through the whole stack. Loading the models is left out."""

import argparse
import sys
import tempfile

from contrasent.client import Client
from contrasent.tasks.score import ScoreResult
from contrasent.tasks.synthesize import SynthesizeSpec
from contrasent.tasks.task import Results
from support import GPT2, ROBERTA, job_of, load, run, seeds, serving, submit, timed

TARGET = 1.15


def submitted(client: Client, spec: SynthesizeSpec) -> Results:
    return client.results(client.wait(submit(client, spec)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device

    spec = job_of(
        SynthesizeSpec, sentences=seeds()[:4], models=[GPT2, ROBERTA], max_evaluations=290
    )
    models = load(spec.model_names(), device)
    local_seconds, local = timed(lambda: run(spec, models))
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--models", ",".join(spec.cohort()), "--device", device, "--data-dir", folder]
        with serving("up", *flags) as (url, _), Client(url) as client:
            seconds, remote = timed(lambda: submitted(client, spec))

    ours, theirs = ([r.sentence for r in job.of_kind(ScoreResult)] for job in (local, remote))
    same = ours == theirs
    print(f"In process {local_seconds:.1f} s, through the stack {seconds:.1f} s:", end=" ")
    print(f"{seconds / local_seconds:.2f} times, with {'the same' if same else 'OTHER'} sentences.")
    return int(not same or seconds > TARGET * local_seconds)


if __name__ == "__main__":
    sys.exit(main())
