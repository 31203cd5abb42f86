"""Fluent dreams on GPT-2 against Evolutionary Prompt Optimization, in equal time.

EPO (Thompson, Straznickas and Sklar, 2024) keeps a text for each weight on fluency, and swaps
single pieces along the gradient. Its settings are the defaults of its authors' code, less the
restarts, which so few rounds never reach. It starts from the same seed, and not from noise.
"""

import argparse
import time
from statistics import fmean, median
from typing import Any

import torch
import transformers

from contrasent.core.dreaming import Neuron
from contrasent.core.errors import InputError
from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.core.sentence import Sentence
from contrasent.options import DEFAULT_PROPOSER
from contrasent.tasks.dream import DreamResult, DreamSpec
from support import GPT2, REFEREE, drawn_neurons, job_of, load, losses, print_table, run, seeds

POPULATION, CHILDREN, TOP_PIECES = 8, 32, 512
CEILING = 5.5  # nats a word under the referee


class Epo:
    def __init__(self, neuron: Neuron, device: str) -> None:
        self._neuron = neuron
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(GPT2)
        self._network: Any = transformers.AutoModelForCausalLM.from_pretrained(GPT2)
        self._table = self._network.to(device).requires_grad_(False).get_input_embeddings().weight
        self._penalties = torch.logspace(-1, 1, POPULATION, device=device)

    def texts(self, seed: str, seconds: float) -> list[str]:
        """Every text that was ever in the population. Its last round may overrun."""
        torch.manual_seed(0)
        ids = self._tokenizer([seed] * POPULATION, return_tensors="pt").input_ids.to(
            self._table.device
        )
        kept, deadline = [seed], time.monotonic() + seconds
        while time.monotonic() < deadline:
            rivals = torch.cat([ids, self._children(ids)])
            with torch.no_grad():
                values = torch.cat([self._values(part) for part in rivals.split(64)])
            ids = rivals[(values[:, :1] - self._penalties * values[:, 1:]).argmax(0)]
            kept += self._tokenizer.batch_decode(ids)
        return list(dict.fromkeys(kept))

    def _children(self, ids: torch.Tensor) -> torch.Tensor:
        choices = torch.nn.functional.one_hot(ids, len(self._table)).float().requires_grad_()
        values = self._values(ids, choices)
        (slopes,) = torch.autograd.grad(
            (values[:, 0] - self._penalties * values[:, 1]).sum(), choices
        )
        best = slopes.topk(TOP_PIECES).indices  # (population, places, pieces)
        parents = torch.arange(POPULATION).repeat_interleave(CHILDREN)
        places, ranks = (torch.randint(n, parents.shape) for n in (ids.shape[1], TOP_PIECES))
        children = ids[parents]
        children[torch.arange(len(children)), places] = best[parents, places, ranks]
        return children

    def _values(self, ids: torch.Tensor, choices: torch.Tensor | None = None) -> torch.Tensor:
        """(texts, 2): the activation, and the mean cross-entropy under the model itself."""
        own = self._table[ids] if choices is None else choices @ self._table
        start = self._table[self._tokenizer.bos_token_id].expand(len(ids), 1, -1)
        seen: list[torch.Tensor] = []
        block = self._network.transformer.h[self._neuron.layer - 1]
        with block.register_forward_hook(lambda _, __, output: seen.append(output)):
            logits = self._network(inputs_embeds=torch.cat([start, own], 1), use_cache=False).logits
        read = logits[:, :-1].log_softmax(-1)
        chosen = read.gather(2, ids[..., None]) if choices is None else read * choices
        return torch.stack([seen[0][:, 1:, self._neuron.unit].mean(1), -chosen.sum(2).mean(1)], 1)


def readable(text: str) -> bool:
    try:
        return bool(Sentence.parse(text))
    except InputError:
        return False


def main(units: int, seconds: float, device: str) -> None:
    models = load([GPT2, DEFAULT_PROPOSER, DEFAULT_JUDGE, REFEREE], device)

    def best(neuron: Neuron, texts: list[str]) -> list[tuple[float, float, str]]:
        """The most exciting under the ceiling, or else the seed; and the most exciting of all."""
        texts = list(filter(readable, texts))
        activations = [value for (value,) in models[GPT2].dreamer().measure(neuron, texts)]
        points = list(zip(activations, losses(models[REFEREE], texts), texts, strict=True))
        return [max((p for p in points if p[1] <= CEILING), default=points[0]), max(points)]

    rows, found = [], []
    for (layer, unit), seed in zip(drawn_neurons(units), seeds(), strict=False):
        neuron = Neuron(layer, unit)
        spec = job_of(
            DreamSpec, sentences=[seed], model=GPT2, layer=[layer], unit=[unit], time_limit=seconds
        )
        (dream,) = run(spec, models).of_kind(DreamResult)
        ours, _ = best(neuron, [seed, *(point.sentence for point in dream.front)])
        found.append([ours, *best(neuron, Epo(neuron, device).texts(seed, seconds))])
        cells = [
            f"{value:.2f} at {loss:.1f}: {' '.join(text.split())}"
            for value, loss, text in found[-1]
        ]
        rows.append([f"{layer}, {unit}", f"{dream.initial_activation:.2f}", *cells])
    print_table(
        ["layer, unit", "seed", "fluent", f"EPO, under {CEILING}", "EPO, at any loss"], rows
    )
    for name, points in zip(("fluent", "EPO", "EPO, any"), zip(*found, strict=True), strict=True):
        activation, loss = fmean(p[0] for p in points), median(p[1] for p in points)
        print(f"{name}: mean activation {activation:.2f}, median loss {loss:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
