"""How many evaluations a second one worker process sustains, when its services answer at once.

The gateway, Redis and HTTP are real. A default job is timed from its submission to its end, so
seeds, confirmations, checkpoints and reports all count.
"""

import argparse
import sys
import tempfile
import time

from contrasent.client import Client
from contrasent.jobs.slices import RUNS_PER_SLICE
from contrasent.tasks.synthesize import SynthesisResult
from simulation import cpu_seconds, default_search, gateway, redis, stand_ins
from support import CONTRASENT, listening, print_table, submit

TARGET = 5000
SLOTS = 2  # so that one computes while the other waits for a service


def rates(url: str, broker: str, slots: int, each: int) -> tuple[float, float]:
    """Evaluations a second, and a second of the worker's CPU time."""
    command = [*CONTRASENT, "worker", f"--slots={slots}"]
    command += [f"--gateway-url={url}", f"--broker-url={broker}", "--health-port"]
    with listening(*command, quiet=True) as (_, worker), Client(url) as client:
        client.wait(submit(client, default_search(1, 1)))  # it reads its word lists
        started, cpu = time.perf_counter(), cpu_seconds(worker)
        job = submit(client, default_search(RUNS_PER_SLICE * slots, each))
        client.wait(job)
        seconds, cpu = time.perf_counter() - started, cpu_seconds(worker) - cpu
        results = client.results(job).of_kind(SynthesisResult)
    done = sum(result.evaluations for result in results)
    return done / seconds, done / cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluations", type=int, default=10_000, help="for each run")
    parser.add_argument("--slots", type=int, default=SLOTS)
    given = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        redis() as broker,
        stand_ins(0) as services,
        gateway(services, f"sqlite:///{folder}/jobs.sqlite", broker) as (url, _),
    ):
        rate, by_cpu = rates(url, broker, given.slots, given.evaluations)
    print_table(["evaluations a second", "a CPU second"], [[f"{rate:.0f}", f"{by_cpu:.0f}"]])
    return int(rate < TARGET)


if __name__ == "__main__":
    sys.exit(main())
