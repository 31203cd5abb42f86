"""50 clients poll without a pause while workers commit, on an empty store and on 10,000 runs."""

import argparse
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException

from contrasent.gateway.store.database import Database
from contrasent.gateway.store.jobs import JobStore
from contrasent.gateway.store.leases import LeaseStore
from contrasent.jobs.slices import RUNS_PER_SLICE, Report
from simulation import commit_until, cpu_seconds, default_search, gateway, late_report, redis
from support import print_table

TARGET = 2
CLIENTS = 50
ROUNDS, ROUND_SECONDS = 3, 5
STORES = {"empty": (1, 4), "one job of 10,000 runs": (1, 10_000), "2,500 jobs of 4": (2500, 4)}


def fill(url: str, jobs: int, runs: int, report: Report) -> list[str]:
    """Every run has a result. All are over but the first four of the last job, for the workers."""
    with closing(Database(url)) as database:
        store, leases, ids = JobStore(database), LeaseStore(database, 3600), []
        spec = default_search(runs)
        for number in range(jobs):
            ids.append(store.submit(spec).id)
            kept = leases.claim() if number == jobs - 1 else None
            while lease := leases.claim():
                ends = [{"index": run.index, "fraction": 1} for run in lease.assignment.runs]
                over = [report.runs[n].model_copy(update=ends[n]) for n in range(RUNS_PER_SLICE)]
                leases.commit(lease.id, report.model_copy(update={"runs": over}))
            if kept:
                leases.commit(kept.id, report)
    return ids


def poll(url: str, job_id: str, stop: threading.Event) -> tuple[list[float], int]:
    """Each request's seconds, and how many failed."""
    times, failures = [], 0
    with closing(HTTPConnection(url.removeprefix("http://"), timeout=30)) as connection:
        while not stop.is_set():
            started = time.perf_counter()
            try:
                connection.request("GET", f"/v1/jobs/{job_id}")
                response = connection.getresponse()
                failures += job_id.encode() not in response.read() or response.status != 200
            except (OSError, HTTPException):
                failures += 1
                connection.close()
            times.append(time.perf_counter() - started)
    return times, failures


def one_round(url: str, ids: list[str], report: Report) -> tuple[list[float], int]:
    stop = threading.Event()
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        writer = pool.submit(commit_until, url, report, stop, 0.5)
        clients = [
            pool.submit(poll, url, ids[-1 - 49 * n % len(ids)], stop) for n in range(CLIENTS)
        ]
        time.sleep(ROUND_SECONDS)
        stop.set()
    if not writer.result():
        raise SystemExit("no worker could commit")
    answers = [client.result() for client in clients]
    return [one for times, _ in answers for one in times], sum(failed for _, failed in answers)


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    report = late_report()
    with tempfile.TemporaryDirectory() as folder, redis() as broker, ExitStack() as stack:
        gateways = {}
        for number, (name, size) in enumerate(STORES.items()):
            database = f"sqlite:///{folder}/{number}.sqlite"
            ids = fill(database, *size, report)
            gateways[name] = (*stack.enter_context(gateway({}, database, broker)), ids)
        times: dict[str, list[float]] = {name: [] for name in STORES}
        cpu, failures = dict.fromkeys(STORES, 0.0), dict.fromkeys(STORES, 0)
        for name, (url, process, ids) in [*gateways.items()] * ROUNDS:
            before = cpu_seconds(process)
            seconds, failed = one_round(url, ids, report)
            times[name] += seconds
            failures[name] += failed
            cpu[name] += cpu_seconds(process) - before

    cost = {name: 1000 * cpu[name] / len(times[name]) for name in STORES}
    median = {name: 1000 * statistics.median(times[name]) for name in STORES}
    rows = [
        [
            name,
            f"{len(times[name])}",
            f"{failures[name]}",
            f"{cost[name]:.2f}",
            f"{median[name]:.0f}",
        ]
        for name in STORES
    ]
    print_table(["store", "requests", "failed", "CPU ms a request", "median ms"], rows)
    worst = max(max(figure.values()) / figure["empty"] for figure in (cost, median))
    print(f"At most {worst:.2f} times the cost on an empty store.")
    return int(any(failures.values()) or worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
