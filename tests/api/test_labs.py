"""What every lab does, wherever its models are."""

import inspect
import io
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from contrasent import api, study
from contrasent.api.stored import read_results
from contrasent.tasks import COMMANDS
from tests.support.fakes import SEEDS
from tests.support.golden import assert_same
from tests.support.servers import ROOT
from tests.support.study import LOOSE, sentence

TWO = ["It is far too late.", "We left the old house."]
SMALL = {"vocabulary_size": 30}
FEW = {"max_evaluations": 6, "sampler": "random"}
NEURON = {"layer": 1, "unit": 3}
CALLS = {
    "score": ("score", SMALL, "ScoreResult"),
    "synthesize": ("synthesize", SMALL | FEW, "SynthesisResult"),
    "compare": ("synthesize", SMALL | FEW | {"grid": {"seed": range(2)}}, "ComparedResult"),
    "mine": ("mine", SMALL | {"top": 1}, "ScoreResult"),
    "excite": ("mine", NEURON | {"model": 1}, "ScoreResult"),
    "surprisal": ("surprisal", {"model": 0}, "SurprisalResult"),
    "pairs": ("pairs", SMALL | {"max_evaluations": 6, "strictness": 0}, "PairResult"),
    "natural-pairs": ("natural_pairs", {}, "NaturalPair"),
    "dream": ("dream", NEURON | {"model": 1, "method": "sleeptalk", "steps": 2}, "DreamResult"),
    "restyle": ("restyle", {"model": 1, "method": "sleeptalk", "steps": 2}, "RestyleResult"),
}


@pytest.mark.parametrize("kind", CALLS)
def test_both_labs_give_the_same_typed_results(local, remote, models, tmp_path, kind):
    method, options, result = CALLS[kind]
    options = options | ({"model": models[options["model"]]} if "model" in options else {})
    if kind == "restyle":
        options |= {"style": tmp_path / "style.txt"}
        options["style"].write_text("And so it came to pass.\n")
    texts = [sentence(n, 4) for n in range(8)] if kind == "natural-pairs" else TWO
    here, there = (getattr(lab, method)(texts, **options) for lab in (local, remote))
    assert (here.status, here.spec["kind"]) == ("succeeded", kind)
    assert {type(one).__name__ for one in (*here.results, *there.results)} == {result}
    assert here.spec == there.spec
    assert_same(there.rows(), here.rows(), 1e-3)
    here.save(tmp_path / "rows.csv")
    assert list(here.to_pandas()) == list(pd.read_csv(tmp_path / "rows.csv"))
    here.save(tmp_path / "whole.json")
    assert read_results(tmp_path / "whole.json") == here == pickle.loads(pickle.dumps(here))


def test_sentences_come_as_a_list_a_file_or_a_frame(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    frame = pd.DataFrame({"item": [7, 8], "note": ["a b", None], "Sentence": TWO})
    frame.to_csv(file := tmp_path / "items.csv", index=False)
    other = frame.set_index("item").rename(columns={"Sentence": "shown"})
    expected = lab.score(TWO, **SMALL).to_pandas()
    assert (list(expected.sentence), expected.score.nunique()) == (TWO, 2)
    for given, options, ids in [
        (tuple(TWO), {}, None),
        (frame["Sentence"], {"columns": frame[["item"]]}, [7, 8]),
        (np.array(TWO), {}, None),
        (frame, {}, [7, 8]),
        (other, {"column": "shown"}, [7, 8]),
        (other[["shown"]], {}, [7, 8]),
        (other["shown"], {}, [7, 8]),
        (other, {"column": 2}, [7, 8]),
        (expected, {}, None),
        ("~/items.csv", {}, ["7", "8"]),
        (str(file), {}, ["7", "8"]),
        ([file], {"column": 3}, ["7", "8"]),
    ]:
        found = lab.score(given, **SMALL, **options).to_pandas()
        assert list(found.score) == pytest.approx(list(expected.score), abs=1e-5)
        assert (list(found["item"]) if "item" in found else None) == ids
    assert [row["sentence"] for row in lab.score(TWO[0], **SMALL).rows()] == TWO[:1]


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        (TWO, {"max_evaluation": 5}, "did you mean `max_evaluations`?"),
        (TWO, {"max_evaluations": 0}, "`max_evaluations`: input should be greater"),
        (TWO, {"temperature": 2}, "`temperature` needs annealing"),
        (TWO, {"judge": "none", "fluency": True}, "`fluency=False`"),
        (TWO, {"sheet": 2}, "`sheet` has no effect without a file"),
        (TWO, {"lexicon": 3}, "`lexicon` takes a file's path"),
        (TWO, {"output": "results.txt"}, "end the name"),
        (TWO, {"sampler": "best"}, "no sampler 'best'"),
        (TWO, {"models": "gpt2"}, "at least two models"),
        (TWO, {"columns": ["id"]}, "a data frame, or a dict of lists"),
        (TWO, {"columns": {"id": {0: "a", 1: "b"}}}, "a data frame, or a dict of lists"),
        (pd.DataFrame({"sentence": TWO, "id": 1}), {"columns": {"id": [1, 2]}}, "'id' already"),
        (pd.DataFrame([[TWO[0], 1, 2]], columns=["sentence", "a", "a"]), {}, "have one name"),
        ("tests/my seeds.csv", {}, "cannot read"),
        (str(ROOT / "seeds"), {}, "cannot read"),
        (io.StringIO("It is."), {}, "give a list, a file or a data frame"),
        ([], {}, "there are no sentences"),
        ([TWO[0], float("nan")], {}, "sentence 2 is nan"),
        ("seeds.csv", {}, "cannot read seeds.csv"),
        ({"sentence": TWO}, {}, "give a list, a file or a data frame"),
        (pd.DataFrame({"a": TWO, "b": TWO}), {}, "say which `column`"),
        (pd.DataFrame({"a": TWO}), {"column": "text"}, "say which `column`"),
    ],
)
def test_an_error_names_arguments_and_no_flag(lab, given, options, cause):
    with pytest.raises(api.InputError, match=re.escape(cause)) as refused:
        lab.synthesize(given, **options)
    assert "--" not in str(refused.value)


def test_options_come_as_a_notebook_has_them(lab, models, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "words.txt").write_text("cat\n")
    words = {"blocked_words": "dog", "blocked_words_file": "~/words.txt"}
    rest = {
        "models": list(map(Path, models)),
        "seed": np.int64(3),
        "rerank": None,
        "output": "~/a.json",
    }
    frame = pd.DataFrame({"sentence": TWO}, index=["a7", "b9"])
    spec = lab.synthesize(frame, **SMALL, **FEW, **words, **rest).spec
    assert (spec["blocked_words"], spec["models"], spec["seed"]) == (["dog", "cat"], models, 3)
    assert spec["columns"] == {"index": ["a7", "b9"]}
    assert (tmp_path / "a.json").exists()


def test_a_notebook_shows_the_table_with_users_text_as_text(lab):
    text = "The <b>[red]dog[/red]</b> ran."
    shown = lab.score(text, **SMALL)._repr_mimebundle_()
    assert text in shown["text/plain"]
    assert "The &lt;b&gt;[red]dog[/red]&lt;/b&gt; ran." in shown["text/html"]


def test_progress_and_warnings_go_to_standard_error(lab, capsys):
    lab.score([TWO[0], "No \N{SNOWMAN} here."], **SMALL)
    out, err = capsys.readouterr()
    assert (out, "100%  2/2 sentences" in err, "warning: sentence 2:" in err) == ("", True, True)


def test_one_model_answers_at_once(lab, models):
    frame = pd.DataFrame({"prefix": ["It is ___", "We"], "word": ["x", "y"]})
    words = lab.next_word(frame, model=models[0], vocabulary=("late", "left", "a")).to_pandas()
    assert list(words.prefix.unique()) == ["It is", "We"]
    assert list(words.input_word) == [*"xxxyyy"]
    assert list(np.exp(words.log_prob).groupby(words["index"]).sum()) == pytest.approx([1, 1])
    losses = lab.check(TWO, model=models[0]).to_pandas()
    assert list(losses.predictor) == ["word frequency alone", models[0]]


def test_an_input_is_never_the_output(lab, tmp_path):
    (file := tmp_path / "items.csv").write_text("sentence\nIt is late.\n")
    with pytest.raises(api.InputError, match="`output` would replace"):
        lab.score(str(file), output=str(file))
    assert file.read_text() == "sentence\nIt is late.\n"


def test_a_study_goes_from_seeds_to_a_verdict_in_the_lab_that_began_it(lab, models, tmp_path):
    found = lab.synthesize(SEEDS, vocabulary_size=200, max_evaluations=4, sampler="random")
    natural = pd.DataFrame({"text": [sentence(n, 12) for n in range(3)]})
    chosen = study.select(found, items=8, controls=0, natural=natural, **LOOSE)
    assert natural.text[0] in {item.sentences[0] for item in chosen.pool.candidates}
    assert chosen.pool.judge == lab.judge
    manifest = study.export(chosen, tmp_path / "experiment")
    assert (tmp_path / "experiment/manifest.json").read_bytes() == manifest.content(".json")
    words = lab.next_word(chosen.to_pandas().prefix, model=models[1], vocabulary_size=200)
    frame = words.to_pandas().assign(chance=lambda rows: np.exp(rows.log_prob))
    answers = pd.concat(
        frame.groupby("prefix").sample(weights="chance", random_state=n).assign(subject=n)
        for n in range(20)
    )
    answers = answers.rename(columns={"word": "answer"})
    verdict = study.analyze([answers[:4], answers[4:].astype({"subject": float})], manifest)
    assert (verdict.winner, verdict.subjects, verdict.trials) == (models[1], 20, 160)
    assert list(verdict.to_pandas().model) == models[::-1]
    assert study.power(chosen, people=6, simulations=2, seed=None).to_pandas().people.unique() == [
        6
    ]
    one, two = (study.plot("convergence", [found] * n)._repr_png_() for n in (1, 2))
    assert one != two
    assert one.startswith(b"\x89PNG")
    with pytest.raises(api.InputError, match="99"):
        study.plot("positions", found, sentence=99)


def test_a_notebook_can_complete_and_explain_every_job(lab):
    for name in (command.replace("-", "_") for command in COMMANDS):
        assert name in dir(lab)
        assert "output" in inspect.signature(getattr(lab, name)).parameters
    assert "time_limit: Stop a run after" in lab.synthesize.__doc__
    assert not hasattr(lab, "synthesise")
