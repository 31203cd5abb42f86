"""The real gateway, Redis and workers, on services that stand in for GPUs."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psutil

from contrasent.http.connection import Connection
from contrasent.jobs.slices import RUNS_PER_SLICE, AssignedRun, Assignment, Report
from contrasent.tasks.synthesize import SynthesizeSpec
from contrasent.worker.slices import Resources, run_slice
from support import CONTRASENT, job_of, listening, remote, seeds

MODELS = ("first", "second", "judge")
_HERE = Path(__file__).parent


@contextmanager
def stand_ins(latency: float) -> Iterator[dict[str, str]]:
    with ExitStack() as stack:
        script = (sys.executable, str(_HERE / "stand_in.py"))
        yield {n: stack.enter_context(listening(*script, n, str(latency)))[0] for n in MODELS}


@contextmanager
def redis() -> Iterator[str]:
    found = subprocess.check_output([_HERE.parent / "tools/find-program.sh", "redis-server"])
    flags = ("--bind", "127.0.0.1", "--save", "", "--port")
    with listening(found.decode().strip(), *flags) as (url, _):
        yield url.replace("http", "redis") + "/0"


@contextmanager
def gateway(services: dict[str, str], database: str, broker: str) -> Iterator[tuple[str, int]]:
    flags = [f"--service={name}={url}" for name, url in services.items()]
    flags += [f"--database-url={database}", f"--broker-url={broker}", "--port"]
    with listening(*CONTRASENT, "gateway", *flags, quiet=True) as found:
        yield found


def default_search(runs: int, evaluations: int = 10**6) -> SynthesizeSpec:
    return job_of(
        SynthesizeSpec,
        sentences=(seeds() * runs)[:runs],
        models=list(MODELS[:2]),
        judge="judge",
        max_evaluations=evaluations,
    )


def cpu_seconds(process: int) -> float:
    return sum(psutil.Process(process).cpu_times()[:2])


def late_report(evaluations: int = 1000) -> Report:
    """Of four default searches that are well under way, so that it has a real one's size."""
    spec = default_search(RUNS_PER_SLICE)
    runs = [AssignedRun(index=n, input=run, checkpoint=None) for n, run in enumerate(spec.split())]
    with stand_ins(0) as services, ExitStack() as stack:
        scorers = {name: stack.enter_context(remote(name, url)) for name, url in services.items()}
        while True:
            hash = spec.vocabulary_hash()
            work = Assignment(spec=spec, vocabulary_hash=hash, provenance=None, runs=runs)
            report = run_slice(work, Resources(scorers), 1)
            if report.runs[0].evaluations >= evaluations:
                return report
            pairs = zip(runs, report.runs, strict=True)
            runs = [run.model_copy(update={"checkpoint": now.checkpoint}) for run, now in pairs]


def commit_until(url: str, report: Report, stop: threading.Event, pause: float = 0) -> int:
    """Claim the first runs of a job and commit this report, again and again. Gives how often."""
    body, count = report.model_dump_json().encode(), 0
    with closing(Connection("the gateway", url, 60)) as gateway:
        while not stop.wait(pause):
            if lease := gateway.send("POST", "/internal/leases").json()["lease"]:
                path = f"/internal/leases/{lease['id']}/commit"
                gateway.send(
                    "POST", path, content=body, headers={"Content-Type": "application/json"}
                )
                count += 1
    return count
