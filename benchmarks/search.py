"""The default search against the thesis's, on the same screened scoring path and with cold caches.

It writes its results to a folder, and prints its tables as Markdown. Exits with 1 if a target is
missed. A model that no search calls rates the sentences afterwards.
"""

import argparse
import sys
from pathlib import Path
from statistics import fmean, median
from typing import Any

from contrasent.core.judging import DEFAULT_JUDGE
from contrasent.schemas.results import SynthesisResult
from contrasent.schemas.settings import DEFAULT_SCREENING
from contrasent.schemas.spec import DEFAULT_PROPOSER
from contrasent.schemas.specs import SynthesizeSpec
from support import GPT2, REFEREE, ROBERTA, interval, load, losses, print_table, run, seeds, timed

SCORE_TARGET, LOSS_TARGET = 0.26, 5.5


def search(
    settings: dict[str, Any], sentences: list[str], device: str, path: Path
) -> tuple[float, list[SynthesisResult]]:
    """The seconds a sentence by the wall clock, with all exact scores, and the results."""
    spec = SynthesizeSpec(sentences=sentences, models=[GPT2, ROBERTA], **settings)
    spec = spec.with_defaults(DEFAULT_PROPOSER, DEFAULT_JUDGE)
    models = load(spec.model_names(), device)
    seconds, found = timed(lambda: run(spec, models))
    path.write_text(found.model_dump_json(), encoding="utf-8")
    return seconds / len(sentences), found.of_kind(SynthesisResult)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sentences", type=int, default=12)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    texts = seeds()[: given.sentences]
    (referee,) = load([REFEREE], given.device).values()

    searches = {
        "default": {"time_limit": given.seconds},
        "thesis": {"preset": "thesis", "screening": DEFAULT_SCREENING, "time_limit": given.seconds},
        "no-fluency": {"fluency": False, "time_limit": given.seconds / 4},
    }
    scores, rows, loss = {}, [], {}
    for name, settings in searches.items():
        seconds, runs = search(settings, texts, given.device, given.folder / f"{name}.json")
        scores[name] = [r.score for r in runs]
        loss[name] = losses(referee, [r.sentence for r in runs])
        lead = [a - b for a, b in zip(scores["default"], scores[name], strict=True)]
        rows.append(
            [
                name,
                f"{seconds:.1f}",
                f"{fmean(r.evaluations for r in runs):.0f}",
                interval(scores[name], 3),
                interval(lead, 3) if any(lead) else "",
                f"{median(loss[name]):.2f}",
            ]
        )
        print_table(
            ["seed", "score", name, "score", "loss"],
            [
                [
                    r.seed_sentence,
                    f"{r.initial_score:.2f}",
                    r.sentence,
                    f"{r.score:.2f}",
                    f"{x:.1f}",
                ]
                for r, x in zip(runs, loss[name], strict=True)
            ],
        )
    start = interval([r.initial_score for r in runs], 3)
    rows.insert(0, ["the seeds", "", "", start, "", f"{median(losses(referee, texts)):.2f}"])
    print_table(
        ["search", "seconds", "evaluations", "score", "default's lead", "median loss"], rows
    )

    default, thesis, quick = map(fmean, scores.values())
    readable = median(loss["default"]) <= LOSS_TARGET
    return int(not (readable and default >= max(SCORE_TARGET, thesis) and quick >= thesis))


if __name__ == "__main__":
    sys.exit(main())
