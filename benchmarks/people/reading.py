"""Reading times and the N400, as means over people: how much each model's surprisal explains."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from contrasent.core.files import Values
from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.core.sentence import bare
from contrasent.core.wordlist import in_general
from people.cloze import MODELS, PAIRS, usual_rules
from people.kept import KeptLab
from people.needs import Leads, Places
from support import print_table

MEASURES = {"self_paced": "Self-paced reading", "first_pass": "First-pass reading", "n400": "N400"}
GAP = "gap in surprisal"
_FOLDS = 10
_UNGIVEN = -5.2  # the log-share of half an answer among ninety


def held_out(predictors: list[Values], y: Values, fold: Places) -> Values:
    """Each word's log-likelihood under a linear model that was fitted to other sentences."""
    x, found = np.column_stack([np.ones(len(y)), *predictors]), np.zeros(len(y))
    for out in (fold == n for n in range(_FOLDS)):
        errors = y - x @ np.linalg.lstsq(x[~out], y[~out])[0]
        found[out] = stats.norm.logpdf(errors[out], scale=errors[~out].std())
    return found


def leads_of(
    path: Path, cloze: dict[tuple[str, str], float], lab: KeptLab, folder: Path
) -> Iterator[tuple[str, Leads]]:
    """It prints the rankings. `cloze` has answers' log-shares, by their prefix and word."""
    words = pd.read_csv(path, keep_default_na=False, na_values={m: ["", "NA"] for m in MEASURES})
    before = [text.split()[:n] for text, n in zip(words.sentence, words.position, strict=True)]
    prefixes = list(map(" ".join, before))
    surprisals = []
    for model in MODELS:
        if not (kept := folder / f"{Path(model).name}-reading.csv").exists():
            lab.surprisal(path, model=model, by="sentence_id", output=kept)
        surprisals.append(pd.read_csv(kept).surprisal.to_numpy())
    *read, judge = (lab.next_words(name, prefixes) for name in [*MODELS, DEFAULT_JUDGE])
    rules = usual_rules(read, judge)
    rules[GAP] = np.array([np.abs(surprisals[a] - surprisals[b]) for a, b in PAIRS])
    keys = zip(map(letters, prefixes), map(letters, words.word), strict=True)
    people = np.array([-cloze.get(key, _UNGIVEN) for key in keys])

    def with_last(values: Values) -> list[Any]:
        """A word's effect spills over to the next."""
        last = pd.Series(values).groupby(words.sentence_id).shift()
        return [values, last.fillna(values.mean()).to_numpy()]

    base = [
        words.position.to_numpy(),
        (words.position == 1).to_numpy(),
        words.word.str.contains(r"\W$").to_numpy(),
    ]
    for own in (words.word, [one[-1] for one in before]):
        base += [np.array([len(w) for w in own]), np.log([in_general(bare(w)) for w in own])]
    rows = [[name] for name in [*MODELS, "people's cloze answers"]]
    for measure, name in MEASURES.items():
        has = words[measure].notna().to_numpy()
        y, sentence = words[measure].to_numpy()[has], pd.factorize(words.sentence_id[has])[0]
        plain, *fits = (
            held_out([x[has] for x in (*base, *more)], y, sentence % _FOLDS)
            for more in ([], *map(with_last, [*surprisals, people]))
        )
        for row, fit in zip(rows, fits, strict=True):
            gain = 1000 * (fit - plain)
            error = np.sqrt((np.bincount(sentence, gain - gain.mean()) ** 2).sum()) / len(gain)
            row.append(f"{gain.mean():.0f} ±{1.96 * error:.0f}")
        leads = np.array([fits[a] - fits[b] for a, b in PAIRS])
        told = int((np.abs(stats.ttest_1samp(leads, 0, axis=1).statistic) > 1.96).sum())
        print(f"{name}: {len(y)} words, and {told} of {len(PAIRS)} pairs differ, uncorrected.\n")
        yield (
            name,
            Leads("words", leads, leads**2, {rule: own[:, has] for rule, own in rules.items()}),
        )
    print_table(["thousandths of a nat a word", *MEASURES.values()], rows)


def letters(text: str) -> str:
    """Some of the cloze prefixes lack their apostrophes."""
    return "".join(filter(str.isalpha, text.lower()))
