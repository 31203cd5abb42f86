"""A simulation: how throughput grows with worker slots, and where the gateway would saturate.

The services compute nothing and have a fixed latency. All else is real: the default search.
"""

import argparse
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from contrasent.client.gateway import GatewayClient
from contrasent.schemas.slices import RUNS_PER_SLICE
from simulation import (
    commit_until,
    cpu_seconds,
    default_search,
    gateway,
    late_report,
    redis,
    stand_ins,
)
from support import CONTRASENT, listening, print_table, timed

TARGET = 7
SLICE_SECONDS = 5  # the default
CALLERS = 8


def throughput(url: str, broker: str, slots: int, evaluations: int) -> tuple[float, float]:
    """Evaluations a second from submission to the end, and the worker's share of a core."""
    flags = [f"--gateway-url={url}", f"--broker-url={broker}", f"--slots={slots}", "--health-port"]
    with (
        listening(*CONTRASENT, "worker", *flags, quiet=True) as (_, worker),
        GatewayClient(url) as client,
    ):
        client.wait(client.submit_spec(default_search(1, 1)))  # it loads its word lists
        spec, cpu = default_search(RUNS_PER_SLICE, evaluations), cpu_seconds(worker)
        spec = spec.model_copy(update={"sentences": spec.sentences * slots})
        seconds, job = timed(lambda: client.wait(client.submit_spec(spec)))
        if job.status != "succeeded":
            raise SystemExit(f"a run failed: {client.results(job).failures[0].error}")
        return job.progress.evaluations / seconds, (cpu_seconds(worker) - cpu) / seconds


def saturate(url: str, process: int) -> None:
    report, stop = late_report(), threading.Event()
    with GatewayClient(url) as client, ThreadPoolExecutor(CALLERS) as pool:
        jobs = [client.submit_spec(default_search(RUNS_PER_SLICE)) for _ in range(2 * CALLERS)]
        started, cpu = time.perf_counter(), cpu_seconds(process)
        callers = [pool.submit(commit_until, url, report, stop) for _ in range(CALLERS)]
        time.sleep(15)
        stop.set()
        slices = sum(caller.result() for caller in callers)
        seconds, cpu = time.perf_counter() - started, cpu_seconds(process) - cpu
        for job in jobs:
            client.cancel(job)
    print(f"With reports of {len(report.model_dump_json()) / 1000:.0f} kB, the gateway claims and")
    print(f"commits {slices / seconds:.0f} slices a second, on {cpu / seconds:.0%} of a core:")
    print(f"enough for {SLICE_SECONDS * slices / seconds:.0f} slots.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=0.2, help="seconds for each request")
    parser.add_argument("--evaluations", type=int, default=600, help="for each sentence")
    parser.add_argument("--database-url", help="an empty one; by default, SQLite")
    given = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        redis() as broker,
        stand_ins(given.latency) as services,
    ):
        database = given.database_url or f"sqlite:///{folder}/jobs.sqlite"
        with gateway(services, database, broker) as (url, process):
            found = {n: throughput(url, broker, n, given.evaluations) for n in (1, 8, 16, 32)}
            rows = [
                [str(slots), f"{rate:.0f}", f"{rate / found[1][0]:.2f}", f"{cpu:.0%}"]
                for slots, (rate, cpu) in found.items()
            ]
            print_table(["slots", "evaluations a second", "times one", "the worker's CPU"], rows)
            saturate(url, process)
    return int(found[8][0] < TARGET * found[1][0])


if __name__ == "__main__":
    sys.exit(main())
