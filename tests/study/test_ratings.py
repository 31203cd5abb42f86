"""Norms from ratings, against plain twins."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from contrasent import study
from contrasent.core.errors import InputError
from contrasent.study.documents import read_manifest
from contrasent.study.reports import Ratings
from tests.support.answers import answers_to, as_csv, findings, plan
from tests.support.fakes import DATA
from tests.support.study import item, pair, sentence, whole_set

SINGLES = [
    item(n, seeds=[sentence(50 + n)], columns={"n": [f"S{n}"], "tense": [["past", "now"][n % 2]]})
    if n < 14
    else item(n, "control")
    for n in range(20)
]


def crowd(people=12, noise=1.0):
    """Everybody rates every sentence, and the controls a point higher."""
    rng, manifest = np.random.default_rng(0), plan(whole_set(SINGLES, "reading"), rating=True)
    own = {one.id: rng.normal(3.5 + (one.group == "control"), 0.7) for one in SINGLES}
    biases = rng.normal(0, 0.4, people)

    def rating(who, row):
        return int(np.clip(round(own[row["item"]] + biases[who] + rng.normal(0, noise)), 1, 7))

    return answers_to(manifest, rating, people), manifest


@pytest.fixture(scope="module")
def rated():
    rows, manifest = crowd()
    frame = pd.DataFrame(rows).query("group != 'catch'")
    return findings(rows, manifest, resamples=2000)[0], frame


def test_each_sentence_has_its_norms(rated):
    found, frame = rated
    z = frame.groupby("subject").rating.transform(lambda own: (own - own.mean()) / own.std())
    named = {"n": ("rating", "count"), "mean": ("rating", "mean"), "sd": ("rating", "std")}
    twin = frame.assign(z=z).groupby("item").agg(**named, z=("z", "mean"))
    norms = found.to_pandas().set_index("id")
    assert norms.loc[twin.index, twin.columns].to_numpy() == pytest.approx(twin.to_numpy())
    assert norms.loc["i3", ["origin", "input_n", "tense"]].tolist() == ["written", "S3", "now"]
    assert (found.subjects, found.items, found.trials) == (12, 20, 240)
    assert Ratings.model_validate_json(found.dumped("json")) == found


def test_groups_and_conditions_have_intervals_over_subjects_and_items(rated):
    found, frame = rated
    grid = frame.query("group != 'control'").pivot(index="subject", columns="item", values="rating")
    rng, values = np.random.default_rng(1), grid.to_numpy()
    draws = [values[rng.choice(12, 12)][:, rng.choice(14, 14)].mean() for _ in range(2000)]
    written, controls = found.groups
    assert (written.value, controls.origin) == (pytest.approx(values.mean()), "natural")
    assert [written.low, written.high] == pytest.approx(np.percentile(draws, [2.5, 97.5]), abs=0.06)
    levels = {one.level: one.value for one in found.conditions}
    assert levels == pytest.approx(frame.groupby("tense").rating.mean().to_dict())


def test_written_sentences_meet_natural_ones_by_min_f(rated):
    found, frame = rated
    sides = [frame[frame.group == group] for group in ("a vs b", "control")]
    first = stats.ttest_rel(*(side.groupby("subject").rating.mean() for side in sides))
    second = stats.ttest_ind(*(s.groupby("item").rating.mean() for s in sides), equal_var=False)
    f1, f2 = first.statistic**2, second.statistic**2
    degrees = (f1 + f2) ** 2 / (f1**2 / second.df + f2**2 / first.df)
    lead = found.contrast
    assert [lead.p_subjects, lead.p_items] == pytest.approx([first.pvalue, second.pvalue])
    assert lead.p == pytest.approx(stats.f.sf(f1 * f2 / (f1 + f2), 1, degrees))
    assert lead.low < sides[0].rating.mean() - sides[1].rating.mean() < lead.high < 0
    assert "rated lower than natural ones" in found.verdict
    assert "do not tell" in findings(*crowd(), alpha=1e-9)[0].verdict
    assert findings(*crowd(5))[0].contrast is None


def test_reliability_is_near_cronbachs_alpha(rated):
    found, frame = rated
    grid = frame.pivot(index="item", columns="subject", values="rating")
    alpha = 12 / 11 * (1 - grid.var().sum() / grid.sum(axis=1).var())
    assert found.reliability == pytest.approx(alpha, abs=0.02)
    assert findings(*crowd(1))[0].reliability is None


def test_a_pairs_sentences_keep_their_own_roles_and_values():
    def about(name):
        columns = {"topic": ["food", "sport"], "id": [name, name]}
        return {"preferred_by": ["b", "a"], "columns": columns}

    items = [
        pair(0, "b accepts, a rejects", **about("x")),
        pair(1, seeds=[sentence(40)], **about("y")),
        pair(2, "a vs b: natural", **about("z")),
    ]
    manifest = plan(whole_set(items, "choice"), rating=True)
    rows = answers_to(manifest, lambda who, _: 2 + who, 5, careless=[4])
    rows.append(next(row for row in rows if row["item"] == "i0") | {"rating": 7})
    found, table = findings(rows, manifest)
    told = {
        s.sentence: (s.id, s.origin, s.preferred_by, s.columns["topic"]) for s in found.sentences
    }
    assert [told[sentence(n)] for n in range(6)] == [
        *[("i0", "written", "b", "food"), ("i0", "seed", "a", "sport")],
        *[("i1", "written", "b", "food"), ("i1", "written", "a", "sport")],
        *[("i2", "natural", "b", "food"), ("i2", "natural", "a", "sport")],
    ]
    twice = next(one for one in found.sentences if one.sentence == rows[-1]["sentence"])
    assert (twice.n, twice.mean) == (2, ((2 + 7) / 2 + 4) / 2)
    assert ([one.subject for one in found.excluded], found.items) == (["s4"], 3)
    assert "no z-scores: s1, s2, s3" in found.warnings[0]
    assert (table[-1]["rating"], table[-1]["id"], table[-1]["left_out"]) == ("7", "i0", None)

    assert {one.column for one in found.conditions} == {"topic"}

    bare = [{name: row[name] for name in ("subject", "sentence", "rating")} for row in rows]
    assert findings(bare, manifest)[0].rows() == found.rows()


def test_an_early_releases_set_tells_what_was_written():
    manifest = plan(read_manifest(DATA / "format-5/set.json").set, rating=True)
    found, _ = findings(answers_to(manifest, lambda *_: 4, 2), manifest)
    assert [(one.group, one.origin) for one in found.groups] == [
        ("a vs b", "written"),
        ("control", "natural"),
    ]


def test_the_command_reads_the_pages_files_and_draws(cli, tmp_path):
    rows, _ = crowd(2)
    screens = [{"trial_type": "html-button-response", "response": 0, "subject": "s0"}]
    screens += [screens[0] | row | {"response": row["rating"] - 1} for row in rows]
    (tmp_path / "all.json").write_text(json.dumps(screens))
    done = cli("analyze", tmp_path / "all.json", "--save", tmp_path / "a.svg", "--resamples=100")
    mean = np.mean([row["rating"] for row in rows if row["group"] != "catch"])
    assert f"The mean rating is {mean:.2f}" in done.out, done.err
    assert "rated naturalness" in (tmp_path / "a.svg").read_text()
    again = cli("analyze", tmp_path / "all.json", "--rating-column=response", "--resamples=100")
    assert again.out == done.out


def test_a_scale_that_seems_another_is_doubted_and_models_are_refused():
    rows, manifest = crowd()
    short = [row | {"rating": min(5, row["rating"])} for row in rows]
    assert "no rating is above 5" in findings(short, manifest)[0].warnings[0]
    with pytest.raises(InputError, match="`models` has no effect on ratings"):
        study.analyze(as_csv(rows), models=["a"])
