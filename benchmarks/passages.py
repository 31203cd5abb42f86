"""A long story under GPT-2: how the time grows, and the first window against plain transformers.

FILE is a text of 6,000 words or more. It exits with 1 if a target is missed.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from contrasent import api
from support import GPT2, print_table, timed

SIZES, MOST_GROWTH, MOST_ERROR = (1500, 3000, 6000), 2.3, 1e-3


def main(file: Path) -> None:
    words, lab = file.read_text(encoding="utf-8-sig").split(), api.local([GPT2])
    read = partial(lab.surprisal, readout="uncorrected", as_typed=True)
    read(["It begins."])
    runs = [timed(partial(read, [" ".join(words[:size])])) for size in SIZES]
    ours = [word.surprisal for word in runs[1][1].results[0].words]
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(GPT2)
    pieces = [tokenizer.encode(" " * bool(n) + word) for n, word in enumerate(words[:1024])]
    ends = np.cumsum(list(map(len, pieces)))
    ends = ends[ends < 1024]
    ids = torch.tensor([tokenizer.bos_token_id, *np.concatenate(pieces[: len(ends)])])
    with torch.inference_mode():
        logits = transformers.AutoModelForCausalLM.from_pretrained(GPT2)(ids[None]).logits[0, :-1]
    theirs = torch.nn.functional.cross_entropy(logits, ids[1:], reduction="none").numpy()
    error = np.abs(np.add.reduceat(theirs, [0, *ends[:-1]]) - ours[: len(ends)]).max()
    rows = [[str(size), f"{seconds:.1f}"] for size, (seconds, _) in zip(SIZES, runs, strict=True)]
    print_table(["words", "seconds"], rows)
    print(f"The first window's {len(ends)} words are within {error:.1g} nats.")
    if error > MOST_ERROR or runs[2][0] / runs[1][0] > MOST_GROWTH:
        raise SystemExit("a target is missed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    main(**vars(parser.parse_args()))
