"""What each model adds to a cohort's cost: seconds a prefix at V = 3,000, with nothing cached."""

import argparse
import time

from contrasent.core.protocols import ModelSettings
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import most_frequent
from contrasent.models.loading import load_models

MODELS = [
    "openai-community/gpt2",
    "google-t5/t5-small",
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "albert/albert-base-v2",
]
PREFIXES = Sentence.parse("Nobody told us that the meeting had been moved.").prefixes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device

    vocabulary, seconds = most_frequent(3000), []
    for name in MODELS:
        (model,) = load_models([ModelSettings(name, device, cache_megabytes=0)])
        model.next_word(["Once"], vocabulary)
        started = time.perf_counter()
        model.next_word(PREFIXES, vocabulary)
        seconds.append((time.perf_counter() - started) / len(PREFIXES))
        print(f"{name:32}{seconds[-1]:6.2f} s{seconds[-1] / seconds[0]:6.1f} times the first")


if __name__ == "__main__":
    main()
