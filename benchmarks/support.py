"""What the benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
import transformers

from contrasent.api.progress import show_progress
from contrasent.api.stored import read_results
from contrasent.client import Client, Job
from contrasent.core.protocols import DEFAULT_JUDGE, ModelSettings, Scorer
from contrasent.core.sentence import parse_all
from contrasent.http.access import LOOPBACK, free_port, listens
from contrasent.http.remote import RemoteScorer
from contrasent.http.replicas import Replicas
from contrasent.io.lists import read_sentences
from contrasent.jobs.admission import FileReader
from contrasent.jobs.slices import RUNS_PER_SLICE
from contrasent.models.loading import load_models
from contrasent.models.model import LanguageModel
from contrasent.options import DEFAULT_PROPOSER
from contrasent.study.canvas import Selection, render
from contrasent.study.figures import FIGURES
from contrasent.tasks.compare import estimate, with_interval
from contrasent.tasks.results import Estimate
from contrasent.tasks.spec import Spec
from contrasent.tasks.task import Results
from contrasent.worker.local import LocalJob
from contrasent.worker.slices import Resources

T = TypeVar("T")
Models = Mapping[str, LanguageModel]

GPT2, ROBERTA, T5 = "openai-community/gpt2", "FacebookAI/roberta-base", "google-t5/t5-small"
REFEREE = "HuggingFaceTB/SmolLM2-360M"  # no search calls it
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"  # nor this
S = TypeVar("S", bound=Spec)
CONTRASENT = (sys.executable, "-m", "contrasent.cli")

_RUNS_AT_ONCE = 48  # large batches are quicker, and nobody waits for the first results


def seeds() -> list[str]:
    return read_sentences(Path(__file__).parents[1] / "tests/data/seeds.txt").texts


def all_seeds() -> list[str]:
    """With 24 more that are model-written too. Nothing was trained on any of the 36."""
    return seeds() + read_sentences(Path(__file__).with_name("more-seeds.txt")).texts


def drawn_neurons(count: int) -> list[tuple[int, int]]:
    """Layers and units of a model of BERT's or GPT-2's size, drawn with seed 0."""
    rng = np.random.default_rng(0)
    return [(int(rng.integers(1, 13)), int(rng.integers(768))) for _ in range(count)]


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


@contextmanager
def listening(*command: str, quiet: bool = False) -> Iterator[tuple[str, int]]:
    """A command that takes a port last, once it listens: its address and its process's id."""
    port, errors = free_port(), subprocess.DEVNULL if quiet else None
    whole = [*command, str(port)]
    with subprocess.Popen(whole, stdout=subprocess.DEVNULL, stderr=errors) as process:
        try:
            while not listens(port):
                if process.poll() is not None:
                    raise SystemExit(f"this did not start: {' '.join(whole)}")
                time.sleep(0.2)
            yield f"http://{LOOPBACK}:{port}", process.pid
        finally:
            process.terminate()


def serving(*arguments: str) -> AbstractContextManager[tuple[str, int]]:
    return listening(*CONTRASENT, *arguments, "--port")


@contextmanager
def remote(name: str, url: str) -> Iterator[RemoteScorer]:
    with closing(Replicas(name, None, patience=30)) as replicas:
        replicas.use([url])
        yield RemoteScorer(replicas)


def load(names: Sequence[str], device: str) -> Models:
    return dict(zip(names, load_models([ModelSettings(n, device) for n in names]), strict=True))


def run_once(
    spec: Spec, models: Models, path: Path, style: bytes = b"", at_once: int = _RUNS_AT_ONCE
) -> Results:
    """The job's results, which are kept at `path`. Those of the same job and models are reused."""
    if path.exists():
        kept = read_results(path)
        now = {name: models[name].info().identity() for name in spec.model_names()}
        same_models = kept.provenance is not None and kept.provenance.identities() == now
        if same_models and kept.spec == spec.model_dump(mode="json"):
            return kept
    found = run(spec, models, at_once, style)
    path.write_text(found.model_dump_json(), encoding="utf-8")
    return found


def run(
    spec: Spec, models: Mapping[str, Scorer], at_once: int = RUNS_PER_SLICE, style: bytes = b""
) -> Results:
    job = LocalJob(spec, Resources(models, files=FileReader(lambda _: style)), at_once)
    show_progress(((progress, None) for progress in job.advance()), "runs")
    found = job.results()
    if found.failures:
        raise SystemExit(f"a run failed: {found.failures[0].error}")
    return found


def losses(judge: Scorer, texts: Sequence[str]) -> list[float]:
    """Nats a word, closing punctuation included: a full stop if there is none."""
    sentences = [s.closed() for s in parse_all(texts)]
    found = zip(sentences, judge.word_log_probs(sentences), strict=True)
    return [-sum(values) / len(sentence) for sentence, values in found]


def embedder() -> Callable[[Sequence[str]], Any]:
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(EMBEDDER)
    network = transformers.AutoModel.from_pretrained(EMBEDDER)

    @torch.inference_mode()
    def embed(texts: Sequence[str]) -> Any:
        states = [network(**tokenizer(t, return_tensors="pt")).last_hidden_state for t in texts]
        return torch.nn.functional.normalize(torch.cat([s.mean(1) for s in states])).numpy()

    return embed


def save_figure(name: str, selection: Selection, folder: Path) -> None:
    for format in ("png", "svg"):
        content, _ = render(lambda: FIGURES[name](selection), format)
        (folder / f"{name}.{format}").write_bytes(content)


def interval(values: Estimate | list[float] | None, digits: int) -> str:
    return with_interval(estimate(values) if isinstance(values, list) else values, digits)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def submit(client: Client, spec: Spec) -> Job:
    return client.submit(**spec.model_dump(mode="json"))


def job_of(spec: type[S], **fields: Any) -> S:
    return spec.model_validate(fields).with_defaults(DEFAULT_PROPOSER, DEFAULT_JUDGE)
