"""Cloze answers and norms: their cleaning, the calibration, the ceiling and the records."""

import gzip
import hashlib
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import log_softmax

from contrasent import study
from contrasent.api.lab import Lab
from contrasent.core.errors import InputError
from contrasent.core.protocols import Completions, ModelInfo
from contrasent.http.scoring import ClozeLogProbs
from contrasent.study.answers import cleaned
from tests.support.study import sentence, table

WORDS = ["cup", "door", "mouse", "tree", "road", "song", "lamp", "hill"]
PREFIXES = [sentence(n)[:-1] for n in range(40)]
TRUE = np.random.default_rng(0).normal(0, 1.2, (40, 8))
NOISE = np.random.default_rng(1).normal(0, 0.8, (40, 8))
LOGITS = {"sharp": 2.5 * TRUE, "vague": TRUE + NOISE}


class KnownLab(Lab):
    """`sharp` knows the truth, and overstates it. Neither model can spell any other word."""

    prepare = upload = execute = lambda *_: None

    def info(self, model):
        return ModelInfo(model, f"{model}-1", "causal", None, "float32", "cpu", "plain")

    def ask(self, request, answer):
        def completed(blank):
            logits = LOGITS[request.model][PREFIXES.index(blank.prefix)]
            values = log_softmax(logits[:, None] / request.temperatures, 0).tolist()
            return Completions(1, dict(zip(WORDS, values, strict=True)))

        found = list(map(completed, request.blanks))
        return ClozeLogProbs(results=found, model=self.info(request.model), warnings=[])


def analyze(answers, **options):
    return study.analyze(answers, lab=KnownLab(), models=list(LOGITS), resamples=100, **options)


@pytest.fixture(scope="module")
def answers():
    drawn = (TRUE + np.random.default_rng(2).gumbel(size=(50, 40, 8))).argmax(2)
    rows = [[f"s{s}", PREFIXES[i], WORDS[word]] for (s, i), word in np.ndenumerate(drawn)]
    return pd.DataFrame(rows, columns=["subject", "prefix", "answer"])


@pytest.mark.parametrize(
    ("typed", "word", "rules"),
    [
        ("cup", "cup", ""),
        ("CUP!", "cup", "punctuation case"),
        ("Big cup", "big", "first_word case"),
        ("cup/mug", "cup", "first_word"),
        ("i", "I", "case"),
        ("london", "London", "case"),
        ("He'd", "he'd", "case"),
        ("dont", "don't", "spelling"),
        ("im", "I'm", "spelling"),
        ("glsas", "glass", "spelling"),
        ("refridgerator", "refrigerator", "spelling"),
        *((word, word, "") for word in ("its", "well", "metre", "waterpark", "1,000", "t-shirt")),
        *((junk, "", "") for junk in ("???", "f***", "1+1")),
    ],
)
def test_an_answer_is_cleaned_by_stated_rules(typed, word, rules):
    prefix = "She poured it into a"
    found = cleaned([(prefix, typed), (prefix, "glass")])[prefix, typed]
    assert (found.word, " ".join(r.replace(" ", "_") for r in found.rules)) == (word, rules)


def test_capitals_stay_where_they_are_meant():
    plain = [(prefix, word) for prefix in PREFIXES for word in WORDS]
    meant = [("It was in", "May")] * 3 + [
        ("It was in", "may"),
        ("It was in", "Town"),
        ("It ended.", "the"),
    ]
    found = cleaned([*plain, *meant, *[("It was in the", "US")] * 2])
    assert [one.word for one in found.values()][-5:] == ["May", "May", "town", "The", "US"]


def test_another_language_keeps_its_spelling_and_its_usual_case():
    typed = ["Maße", "Masse", "Hand", "hand", "Hand", "WALD", "dont"]
    found = cleaned(("Sie nimmt lieber diese", answer) for answer in typed)
    assert [one.word for one in found.values()] == ["Maße", "Masse", "Hand", "Hand", "wald", "dont"]


def test_no_model_wins_or_loses_by_its_sharpness(answers):
    found = analyze(answers)
    sharp, vague = found.calibration
    assert (found.winner, sharp.temperature) == ("sharp", pytest.approx(2.5, rel=0.1))
    best, other = (model.value for model in found.models)
    assert best - sharp.gain < other - vague.gain
    truth = -stats.entropy(np.exp(TRUE), axis=1).mean()
    assert found.ceiling.lower.value < best < found.ceiling.upper.value
    assert truth - 0.15 < found.ceiling.lower.value < truth == pytest.approx(best, abs=0.03)


def test_the_ceiling_is_the_same_whichever_models_compete(answers):
    alone = study.analyze(answers, lab=KnownLab(), models="vague", resamples=100)
    assert alone.ceiling == analyze(answers).ceiling


def test_answers_without_a_word_are_refused():
    with pytest.raises(InputError, match="no answer is a word"):
        analyze(pd.DataFrame({"subject": [1], "prefix": PREFIXES[:1], "answer": ["???"]}))


def test_an_items_temperature_never_sees_its_answers(answers, tmp_path):
    def first_score(frame):
        analyze(frame, trial_table=tmp_path / "t.csv")
        return pd.read_csv(tmp_path / "t.csv").sharp[0]

    worst = pd.DataFrame(
        {"subject": range(3000), "prefix": PREFIXES[0], "answer": WORDS[TRUE[0].argmin()]}
    )
    assert first_score(pd.concat([answers, worst])) == first_score(answers)


def test_the_upper_bound_is_the_answers_own_distribution_and_the_lower_leaves_a_subject_out():
    rows = [[s, PREFIXES[0], w] for s, w in zip("abcd", ["cup", "cup", "cup", "door"], strict=True)]
    ceiling = analyze(pd.DataFrame(rows, columns=["subject", "prefix", "answer"])).ceiling
    assert ceiling.upper.value == pytest.approx(-stats.entropy([3, 1]))
    own = [[s, PREFIXES[0], WORDS[s]] for s in range(4) for _ in range(9)]
    found = analyze(pd.DataFrame(own, columns=["subject", "prefix", "answer"]))
    assert found.ceiling.lower.value < -np.log(4) - 0.5
    assert analyze(pd.DataFrame(rows[:1], columns=["subject", "prefix", "answer"])).ceiling is None


@pytest.mark.parametrize(("unit", "column"), [(1, "n"), (0.02, "Share"), (2, "percent")])
def test_norms_give_what_their_trials_give_over_items(answers, tmp_path, unit, column):
    counts = Counter(zip(answers.prefix, answers.answer, strict=True))
    mark = "%" * (column == "percent")
    rows = [[*key, f"{count * unit:g}{mark}".replace(".", ",")] for key, count in counts.items()]
    rows = sorted([*rows, [PREFIXES[0], "No Response", unit], [PREFIXES[0], "zebra", 0]])
    for row, above in reversed(list(zip(rows[1:], rows, strict=False))) if mark else ():
        row[0] *= row[0] != above[0]  # as merged cells are saved
    path = table(tmp_path / "n.csv", ["prefix", "answer", column], rows, delimiter=";")
    (packed := tmp_path / "n.csv.gz").write_bytes(gzip.compress(path.read_bytes()))
    found, expected = analyze(packed, share_column=column.lower()), analyze(answers)
    for ours, theirs in [
        *zip(found.models, expected.models, strict=True),
        (found.ceiling.lower, expected.ceiling.lower),
    ]:
        assert ours.value == pytest.approx(theirs.value)
    assert found.comparisons[0].p == pytest.approx(expected.comparisons[0].p_items)
    assert (found.winner, found.subjects, found.unanswered) == ("sharp", None, 1)


def test_norms_of_the_commonest_answers_alone_have_no_ceiling():
    rows = [
        [prefix, word, share]
        for prefix in PREFIXES
        for word, share in (("cup", 0.4), ("door", 0.55))
    ]
    assert analyze(pd.DataFrame(rows, columns=["prefix", "answer", "share"])).ceiling is None


def test_the_shipped_norms_go_by_their_name(monkeypatch):
    def stop(trials, *_):
        raise KeyError(len({trial.shown for trial in trials}), trials[0].answer, trials[0].share)

    monkeypatch.setattr("contrasent.study.cloze.score_cloze", stop)
    with pytest.raises(KeyError, match=r"\(308\d, 'hive', 0.43\)"):
        analyze("peelle2020")


def test_every_trial_has_a_row_and_every_source_a_record(tmp_path):
    typed = ["Cup.", "door", "zebra", "???", ""]
    rows = [[f"s{n}", PREFIXES[0], answer] for n, answer in enumerate(typed)]
    path = table(tmp_path / "t.csv", ["subject", "prefix", "answer"], rows)
    found = analyze(path, trial_table=tmp_path / "trials.csv")
    written = pd.read_csv(tmp_path / "trials.csv", keep_default_na=False)
    assert list(written.left_out) == ["", "", "not scored", "not scored", "unanswered"]
    assert list(written.word) == ["cup", "door", "zebra", "", ""]
    assert list(map(float, written.sharp[:2])) == pytest.approx(log_softmax(LOGITS["sharp"][0])[:2])
    assert dict(found.out_of_vocabulary) == {
        "answers": 2,
        "share": 0.5,
        "words": {"zebra": 1, "???": 1},
    }
    assert [(c.typed, c.word, c.rules) for c in found.changes] == [
        ("Cup.", "cup", ["punctuation", "case"])
    ]
    assert found.provenance.inputs[0].hash == hashlib.sha256(path.read_bytes()).hexdigest()
    assert [model.revision for model in found.provenance.models] == ["sharp-1", "vague-1"]
    assert f"numpy {np.__version__}" in found.provenance.libraries
    other = table(tmp_path / "other.csv", ["subject", "prefix", "answer"], rows)
    with pytest.raises(InputError, match="another table"):
        analyze(path, trial_table=other)
