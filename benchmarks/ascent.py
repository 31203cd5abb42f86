"""Gradient steps on 64 pieces at layer 8 of BERT, against a plain loop over the whole model.

Exits with 1 if the target is missed.
"""

import argparse
from statistics import median
from typing import Any

import numpy as np
import torch
import transformers

from contrasent.core.dreaming import Neuron, Stride
from contrasent.tasks.dream import DreamSpec
from contrasent.tasks.methods import DEFAULT_MODEL
from support import job_of, load, print_table, run, seeds, timed

LAYER, PIECES, STEPS, ROUNDS, RATE = 8, 64, 20, 5, 0.01
TARGET = 1.3


def plain_loop(network: Any, ids: torch.Tensor) -> Any:
    """Without the language head, which would only flatter the ratio."""
    embeddings = network.get_input_embeddings()(ids)
    for _ in range(STEPS):
        embeddings.requires_grad_()
        states = network(inputs_embeds=embeddings, output_hidden_states=True).hidden_states
        (gradient,) = torch.autograd.grad(states[LAYER][0, 1:-1, 0].mean(), embeddings)
        embeddings = embeddings.detach()
        embeddings[:, 1:-1] += RATE * gradient[:, 1:-1]
    return embeddings[0, 1:-1].cpu().numpy()


def main(device: str) -> None:
    models = load([DEFAULT_MODEL], device)
    dreamer = models[DEFAULT_MODEL].dreamer()
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    network = transformers.AutoModel.from_pretrained(DEFAULT_MODEL).to(device).requires_grad_(False)
    text = tokenizer.convert_tokens_to_string(tokenizer.tokenize(" ".join(seeds()))[:PIECES])
    ids = tokenizer(text, return_tensors="pt").input_ids.to(device)

    def ours(steps: int) -> Any:
        return dreamer.ascend(Neuron(LAYER, 0), Stride(text, steps, RATE, False)).embeddings

    np.testing.assert_allclose(ours(STEPS), plain_loop(network, ids), atol=1e-4)
    rounds = [
        (
            timed(lambda: plain_loop(network, ids))[0],
            timed(lambda: ours(STEPS))[0] - timed(lambda: ours(0))[0],  # decoding aside
        )
        for _ in range(ROUNDS)
    ]
    plain, quick = (STEPS / median(seconds) for seconds in zip(*rounds, strict=True))
    ratios = [slow / fast for slow, fast in rounds]
    spec = job_of(DreamSpec, sentences=[text], layer=[LAYER], unit=[0], preset="paper")
    seconds, _ = timed(lambda: run(spec, models))
    ratio = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    print_table(
        ["plain, steps/s", "contrasent, steps/s", "ratio", "400 steps with decoding"],
        [[f"{plain:.1f}", f"{quick:.1f}", ratio, f"{seconds:.0f} s"]],
    )
    if median(ratios) < TARGET:
        raise SystemExit(f"the ratio is below {TARGET}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
