"""Simulated participants, who take a forced-choice experiment at its link.

Each sees only what a person would, and tends to choose as MODEL does, which a gateway serves.
"""

import argparse
import math
import random
import secrets
from collections.abc import Callable
from typing import Any

import httpx

from contrasent import api

TEMPERATURE, LAPSE = 5.0, 0.05


def take_part(link: str, subject: str, choose: Callable[[list[dict[str, Any]]], list[int]]) -> None:
    who = {"subject": subject, "key": secrets.token_hex(16)}
    with httpx.Client(base_url=link, trust_env=False) as study:
        trials = study.post("join", json=who).raise_for_status().json()["trials"]
        for trial, choice in zip(trials, choose(trials), strict=True):
            answer = {"trial": trial["trial"], "answer": str(choice), "rt": 0}
            study.post("answer", json=who | answer).raise_for_status()


def main(link: str, model: str, people: int, server: str) -> None:
    lab, rng = api.connect(server), random.Random(0)
    known: dict[str, float] = {}

    def choose(trials: list[dict[str, Any]]) -> list[int]:
        pairs = [(trial["sentence1"], trial["sentence2"]) for trial in trials]
        if new := sorted({text for pair in pairs for text in pair} - known.keys()):
            found = lab.surprisal(new, model=model, as_typed=True)
            known.update((result.sentence, result.log_prob) for result in found.results)
        leanings = (math.tanh((known[a] - known[b]) / TEMPERATURE / 2) for a, b in pairs)
        return [1 if rng.uniform(-1, 1) < (1 - LAPSE) * leaning else 2 for leaning in leanings]

    for _ in range(people):
        take_part(link, f"simulated-{secrets.token_hex(3)}", choose)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("link", help="the experiment's link for participants")
    parser.add_argument("--model", required=True)
    parser.add_argument("--people", type=int, default=8)
    parser.add_argument("--server", default="http://127.0.0.1:8000")
    main(**vars(parser.parse_args()))
