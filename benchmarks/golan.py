"""`analyze` on the second experiment of Golan et al. (2023), with their scorers and with ours.

TRIALS is their table, with columns such as sentence1_bert_pll_logprob. It keeps our readings in
FOLDER, prints Markdown, and exits with 1 if their accuracies do not come out. It sets each of their
chains against its pseudo-log-likelihood, by their test and by ours.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import stats

from contrasent.core.files import Values
from contrasent.core.protocols import WordReadout
from contrasent.io.trials import Columns, read_trials
from contrasent.options import ReadoutChoice
from contrasent.study.reports import AnalysisSettings, Interval
from contrasent.study.significance import Scores, corrected
from contrasent.study.trials import score_choices
from contrasent.study.verdict import analyse
from contrasent.tasks.surprisal import SurprisalResult, SurprisalSpec
from support import GPT2, ROBERTA, T5, job_of, load, print_table, run_once

COLUMNS = Columns(
    choice_column="rating",
    first=["1", "2", "3"],
    second=["4", "5", "6"],
    log_prob_columns="sentence{n}_{model}_logprob",
    where={"trial_type": ["synthetic_vs_synthetic"]},
)
THEIRS = {"bert": 0.844, "electra": 0.844, "roberta": 0.844}
THEIRS |= {"bert_pll": 0.251, "electra_pll": 0.390, "roberta_pll": 0.571}
CEILING = 0.867
MASKED = [WordReadout(), WordReadout("pll"), WordReadout("chain", orders=4)]
OURS = {GPT2: MASKED[:1], T5: MASKED[:1], "google-bert/bert-base-cased": MASKED, ROBERTA: MASKED}


def their_test(scores: Scores, first: Sequence[int], second: Sequence[int]) -> Values:
    """Wilcoxon's, paired over the groups of subjects who saw the same pairs.

    Where all saw the same, there is one such group, and each subject stands alone.
    """
    seen, groups = defaultdict(set), defaultdict(list)
    for subject, item in zip(scores.subjects, scores.items, strict=True):
        seen[subject].add(item)
    means = scores.by_subject().T
    for items, own in zip(seen.values(), means, strict=True):
        groups[frozenset(items)].append(own)
    if len(groups) > 1:
        means = np.array([np.mean(own, axis=0) for own in groups.values()])
    leads = (means[:, first] - means[:, second]).round(10)
    return np.asarray(stats.wilcoxon(leads, zero_method="zsplit").pvalue)


def print_tests(scores: Scores) -> None:
    chains = [name for name in THEIRS if f"{name}_pll" in THEIRS]
    first, second = ([scores.models.index(n + end) for n in chains] for end in ("", "_pll"))
    ours = scores.leads(first, second)
    columns = ours.mean, corrected(their_test(scores, first, second)), corrected(ours.p)
    print_table(
        ["chain against pll", "lead", "their q", "our q"],
        [[name, *(f"{x:.2g}" for x in row)] for name, *row in zip(chains, *columns, strict=True)],
    )


def main(trials: Path, folder: Path, device: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    read, _ = read_trials(trials, COLUMNS)
    leads = {name: [t.log_probs[name][0] - t.log_probs[name][1] for t in read] for name in THEIRS}
    texts = [f"{text}." for text in sorted({text for trial in read for text in trial.shown})]
    for name, readouts in OURS.items():
        model = load([name], device)
        for readout in readouts:
            spec = job_of(
                SurprisalSpec, sentences=texts, model=name, **dict(ReadoutChoice.of(readout))
            )
            job = run_once(spec, model, folder / f"{Path(name).name}-{readout.name}.json")
            own = {one.sentence[:-1]: one.log_prob for one in job.of_kind(SurprisalResult)}
            leads[readout.label(name)] = [own[t.shown[0]] - own[t.shown[1]] for t in read]

    scores = score_choices(read, leads)
    found = analyse(scores, "accuracy", AnalysisSettings())
    assert found.ceiling is not None
    rows: dict[str, Interval] = {model.model: model for model in found.models} | dict(found.ceiling)
    print_table(
        ["scorer", "accuracy", "95% interval"],
        [[name, f"{r.value:.3f}", f"{r.low:.3f} to {r.high:.3f}"] for name, r in rows.items()],
    )
    print_tests(scores)
    expected = THEIRS | {"lower": CEILING, "upper": CEILING}
    if any(round(rows[name].value, 3) != value for name, value in expected.items()):
        raise SystemExit("their figures do not come out")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("trials", "folder"):
        parser.add_argument(argument, type=Path, metavar=argument.upper())
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
