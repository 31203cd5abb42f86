"""How many evaluations a second one worker process sustains, when its services answer at once.

The gateway, Redis and HTTP are real. A default job is timed from its submission to its end, so
seeds, confirmations, checkpoints and reports all count.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from contrasent.client import Client
from contrasent.jobs.slices import RUNS_PER_SLICE
from contrasent.tasks.synthesize import SynthesisResult
from simulation import cpu_seconds, default_search, gateway, redis, stand_ins
from support import CONTRASENT, listening, print_table, submit

TARGET = 5000
SLOTS = 2  # so that one computes while the other waits for a service


def rates(url: str, broker: str, code: Path, slots: int, each: int) -> tuple[float, float, str]:
    """Evaluations a second, and a second of the worker's CPU time, and the sentences found."""
    folders = os.pathsep.join(str(code / name) for name in ("shared", "worker", "gateway"))
    command = ["env", f"PYTHONPATH={folders}", *CONTRASENT, "worker", f"--slots={slots}"]
    command += [f"--gateway-url={url}", f"--broker-url={broker}", "--health-port"]
    with listening(*command, quiet=True) as (_, worker), Client(url) as client:
        client.wait(submit(client, default_search(1, 1)))  # it reads its word lists
        started, cpu = time.perf_counter(), cpu_seconds(worker)
        job = submit(client, default_search(RUNS_PER_SLICE * slots, each))
        client.wait(job)
        seconds, cpu = time.perf_counter() - started, cpu_seconds(worker) - cpu
        results = client.results(job).of_kind(SynthesisResult)
    done = sum(result.evaluations for result in results)
    return done / seconds, done / cpu, "\n".join(result.sentence for result in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="another checkout, whose worker is timed too")
    parser.add_argument("--evaluations", type=int, default=10_000, help="for each run")
    parser.add_argument("--slots", type=int, default=SLOTS)
    given = parser.parse_args()

    codes = [Path(__file__).parents[1], *filter(None, [given.against])]
    with (
        tempfile.TemporaryDirectory() as folder,
        redis() as broker,
        stand_ins(0) as services,
        gateway(services, f"sqlite:///{folder}/jobs.sqlite", broker) as (url, _),
    ):
        found = [rates(url, broker, code, given.slots, given.evaluations) for code in codes]
    rows = [
        [str(code), f"{rate:.0f}", f"{by_cpu:.0f}", "yes" if sentences == found[0][2] else "no"]
        for code, (rate, by_cpu, sentences) in zip(codes, found, strict=True)
    ]
    print_table(["worker", "evaluations a second", "a CPU second", "same sentences"], rows)
    return int(found[0][0] < TARGET)


if __name__ == "__main__":
    sys.exit(main())
