"""A simulation: how throughput grows with worker slots, and where the gateway would saturate.

The services compute nothing and have a fixed latency. All else is real: the default search.
"""

import argparse
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from contrasent.client import Client
from contrasent.jobs.slices import RUNS_PER_SLICE
from contrasent.launcher.layout import divide_slots
from simulation import (
    commit_until,
    cpu_seconds,
    default_search,
    gateway,
    late_report,
    redis,
    stand_ins,
)
from support import CONTRASENT, listening, print_table, submit

TARGET = 7
SLICE_SECONDS = 5  # the default
CALLERS = 8


def throughput(url: str, broker: str, shares: Sequence[int], seconds: float) -> tuple[float, float]:
    """Evaluations a second while every slot has work, and the workers' share of a core."""
    command = [*CONTRASENT, "worker", f"--gateway-url={url}", f"--broker-url={broker}"]
    with ExitStack() as stack, Client(url) as client:
        starts = (listening(*command, f"--slots={n}", "--health-port", quiet=True) for n in shares)
        workers = [stack.enter_context(start)[1] for start in starts]
        client.wait(submit(client, default_search(RUNS_PER_SLICE * sum(shares), 1)))  # warm-up
        spec = default_search(RUNS_PER_SLICE)
        job = submit(client, spec.model_copy(update={"sentences": spec.sentences * sum(shares)}))
        started, cpu, seen = time.perf_counter(), sum(map(cpu_seconds, workers)), []
        while (now := time.perf_counter() - started) < seconds:
            seen.append((now, client.job(job).progress.evaluations))
            time.sleep(0.25)
        cpu = sum(map(cpu_seconds, workers)) - cpu
        progress = client.cancel(job).progress
        if progress.failed or progress.succeeded:
            raise SystemExit("a run ended, and left its slot idle")
        # Progress comes a slice at a time, so it is a line's slope, from the first commit on.
        times, counts = zip(*(point for point in seen if point[1]), strict=True)
        return statistics.linear_regression(times, counts).slope, cpu / now


def saturate(url: str, process: int) -> None:
    report, stop = late_report(), threading.Event()
    with Client(url) as client, ThreadPoolExecutor(CALLERS) as pool:
        jobs = [submit(client, default_search(RUNS_PER_SLICE)) for _ in range(2 * CALLERS)]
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
    parser.add_argument("--seconds", type=float, default=60, help="for each number of slots")
    parser.add_argument("--database-url", help="an empty one; by default, SQLite")
    given = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        redis() as broker,
        stand_ins(given.latency) as services,
    ):
        database = given.database_url or f"sqlite:///{folder}/jobs.sqlite"
        with gateway(services, database, broker) as (url, process):
            layouts = ([1], divide_slots(8), [8])  # the second is what `up --slots 8` starts
            found = [throughput(url, broker, shares, given.seconds) for shares in layouts]
            rows = [
                [
                    " + ".join(map(str, shares)),
                    f"{rate:.0f}",
                    f"{rate / found[0][0]:.2f}",
                    f"{cpu:.0%}",
                ]
                for shares, (rate, cpu) in zip(layouts, found, strict=True)
            ]
            print_table(["slots", "evaluations a second", "times one", "workers' CPU"], rows)
            saturate(url, process)
    return int(found[1][0] < TARGET * found[0][0])


if __name__ == "__main__":
    sys.exit(main())
