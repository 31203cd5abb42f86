"""Models against people: cloze answers, reading times, the N400, and choices.

DATA has devarda2023_cloze_trials.csv.gz, frank2013_reading.csv and golan2023_exp2_trials.csv. It
keeps the models' readings and draws its figures in FOLDER, prints Markdown, and exits with 1 if a
target is missed. Every rule was chosen on de Varda's answers, so Peelle's are the test.
"""

import argparse
from pathlib import Path

import numpy as np

from contrasent import study
from people import choices, cloze, needs, reading
from people.kept import KeptLab

GAIN_TARGET, POWER_TARGET, SCORED_TARGET = 4, 0.15, 0.98


def main(data: Path, folder: Path, device: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lab, panels, misses, shares = KeptLab(folder, device), {}, [], dict[tuple[str, str], float]()
    files = {
        "de Varda et al. (tuning)": data / "devarda2023_cloze_trials.csv.gz",
        "Peelle et al. (test)": Path(study.__file__).with_name("norms") / "peelle2020.csv.gz",
    }
    for name, path in files.items():
        print(f"## {name}\n")
        own = cloze.Study.read(path, lab)
        own.print_ranking()
        panels[name] = leads = own.leads(own.other_rules())
        needs.print_gains(leads)
        columns = leads.band(cloze.JSD, 0, 100), leads.gains(cloze.JSD), leads.gains(cloze.STAND_IN)
        for (a, b), need, *gains in zip(cloze.PAIRS, *columns, strict=True):
            print(f"- {cloze.MODELS[a]}, {cloze.MODELS[b]}: {need:.0f}, {np.round(gains, 1)}")
        misses += [
            own.print_power(leads) > POWER_TARGET,
            own.made.outside.share > 1 - SCORED_TARGET,
        ]
        words = (word for word, ok in zip(own.made.words, own.made.scored, strict=True) if ok)
        for prefix, word, share in zip(
            own.made.scores.items, words, own.made.scores.values[-1], strict=True
        ):
            shares.setdefault((reading.letters(str(prefix)), reading.letters(word)), share)
    misses.append(bool(np.median(leads.gains(cloze.STAND_IN)) < GAIN_TARGET))
    needs.draw(panels, [cloze.JSD, cloze.STAND_IN], folder / "answers-needed.png")
    print("## Reading\n")
    panels = dict(reading.leads_of(data / "frank2013_reading.csv", shares, lab, folder))
    for leads in panels.values():
        needs.print_gains(leads)
    needs.draw(panels, [cloze.JSD, reading.GAP], folder / "words-needed.png")
    print("## Choices\n")
    misses.append(choices.print_power(data / "golan2023_exp2_trials.csv") > POWER_TARGET)
    if any(misses):
        raise SystemExit("a target is missed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("data", "folder"):
        parser.add_argument(argument, type=Path, metavar=argument.upper())
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
