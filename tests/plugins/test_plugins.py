"""The example package, installed by pip as a lab would install its own."""

import json
import subprocess
import sys

import numpy as np
import pytest

from contrasent import plugins
from contrasent.core import parts
from contrasent.core.errors import InputError, ModelError
from contrasent.core.sentence import Sentence, parse_all
from contrasent.core.vocabulary import Vocabulary
from contrasent.jobs.slices import AssignedRun
from contrasent.models.model import PluggedModel
from contrasent.scoring.app import create_app
from contrasent.search import objectives, samplers
from contrasent.tasks.compare import CompareSpec
from contrasent.worker.slices import Resources, run_slice
from tests.support import tiny
from tests.support.api import assert_same_sentences, problem, submit
from tests.support.fakes import assignment, hash_models, in_process, spec_for
from tests.support.gateway import gateway_for
from tests.support.servers import ROOT, serving

CORPUS = ROOT / "services/contrasent/models/sample.txt"
WORDS = ["the", "door", "street", "to", "was", "in", "book", "a"]
SEED = "He opened the door."


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    flags = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", folder]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, ROOT / "examples"], check=True)
    return folder


@pytest.fixture
def install(site, monkeypatch):
    def now():
        monkeypatch.syspath_prepend(site)
        parts.plug_ins.cache_clear()

    yield now
    parts.plug_ins.cache_clear()


@pytest.fixture
def lstm(install, tmp_path):
    install()
    from lab_plugins.train import train

    train(CORPUS.read_text().splitlines(), tmp_path / "lstm", epochs=60, units=64)
    return f"lstm:{tmp_path / 'lstm'}"


def test_the_lstm_is_a_model_like_any_other(lstm, cli, cohort):
    model = tiny.load(lstm)
    log_probs = model.next_word(
        ["He opened the", "He opened the door and looked down the", ""], Vocabulary.of(WORDS)
    )
    assert [WORDS[row.argmax()] for row in log_probs] == ["door", "street", "the"]
    np.testing.assert_allclose(np.exp(log_probs).sum(1), 1, atol=1e-5)
    learnt, jumbled = map(sum, model.word_log_probs(parse_all([SEED, "Door the opened he."])))
    assert learnt > jumbled + 5
    assert model.hidden_states(parse_all([SEED, "He"]), [1], "last").shape == (2, 1, 64)
    assert "cannot spell 'zebra'" in model.check([Sentence.parse("The zebra left")], None)[0][0]
    with pytest.raises(InputError, match="cannot spell 'zebra'"):
        model.next_word(["The"], Vocabulary.of(["the", "zebra"]))
    assert json.loads(cli("check", "--model", lstm, "--json").out)["beats_frequency"]
    assert "cannot load lstm:nowhere" in cli("check", "--model", "lstm:nowhere").err


def test_a_worker_tells_the_gateway_of_its_plug_ins(
    install, request, cli, cohort, tiny_model, redis_url, tmp_path
):
    own = {"sampler": "disputed", "objective": "entropy-gap", "constraints": ["short-words"]}
    job = {"kind": "synthesize", "sentences": [SEED], "vocabulary": WORDS, "max_evaluations": 8}
    job |= {**own, "options": {"short-words": {"letters": 3}}, "fluency": False}
    with serving(create_app(tiny_model("gpt2"))) as first, pytest.MonkeyPatch.context() as patch:
        lstm = request.getfixturevalue("lstm")
        patch.setattr("contrasent.gateway.app.installed", lambda r: [*parts.BUILT_IN[r]])
        job["models"] = [cohort[0], lstm]
        with (
            serving(create_app(tiny.load(lstm))) as second,
            serving(create_app(tiny_model("bert"))) as third,
            gateway_for(
                {cohort[0]: first, lstm: second, cohort[1]: third}, tmp_path, redis_url
            ) as gateway,
        ):
            assert "no sampler 'disputed'" in problem(gateway.post("/v1/jobs", json=job))
            gateway.worker.announce_plug_ins()
            job_id = submit(gateway, **job)
            gateway.work()
            found = gateway.get(f"/v1/jobs/{job_id}/results").json()
            judged = {"sampler": "random", "judge": lstm, "max_evaluations": 1}
            texts = {"sentences": [SEED], "models": cohort[:2], "vocabulary_size": 200}
            job_id = submit(gateway, kind="synthesize", **texts, **judged)
            gateway.work()
            assert (
                gateway.get(f"/v1/jobs/{job_id}/results").json()["results"][0]["initial_loss"] < 5
            )

    (tmp_path / "words").write_text("\n".join(WORDS))
    flags = "--sampler disputed --objective entropy-gap --constraints short-words "
    flags += "--option short-words.letters=3 --judge none --max-evaluations 8 --json"
    given = ["--models", ",".join(job["models"]), "--vocabulary-file", tmp_path / "words"]
    assert_same_sentences(found, json.loads(cli("synthesize", SEED, *given, *flags.split()).out))
    assert found["results"][0]["trail"]
    for move in found["results"][0]["trail"]:
        new = Sentence.parse(move["sentence"]).words[move["position"] :][:1]
        assert move["edit"] == "delete" or new[0].lower() in ("the", "to", "was", "in", "a")


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"letter": 3}, "its options are: letters"), ({"letters": 0}, "a positive whole number")],
)
def test_a_bad_option_is_named(install, options, cause):
    install()
    spec = spec_for(SEED, constraints=["short-words"], options={"short-words": options})
    with pytest.raises(InputError, match=cause):
        in_process(spec)


def test_a_plug_in_that_fails_takes_no_other_run_with_it(install, monkeypatch):
    install()
    monkeypatch.setattr("lab_plugins.search.DisputedSampler.sample", lambda *_: {}["x"])
    grid = {"sampler": ["random", "disputed"], "short-words.letters": [9, 0]}
    search = {"max_evaluations": 2, "constraints": ["short-words"], "fluency": False}
    spec = CompareSpec(sentences=[SEED], models=["a", "b"], grid=grid, search=search)
    runs = [AssignedRun(index=n, input=run, checkpoint=None) for n, run in enumerate(spec.split())]
    work = assignment(spec).model_copy(update={"runs": runs})
    report = run_slice(work, Resources(hash_models()), duration=600)
    errors = {run.index: run.error for run in report.runs}
    assert errors[0] is None
    assert "KeyError: 'x', in <lambda> at line" in errors[2]
    assert "positive whole number" in errors[1] == errors[3]


def test_a_job_waits_for_a_worker_that_has_its_plug_in():
    report = run_slice(assignment(spec_for(SEED, sampler="disputed")), Resources(hash_models()), 0)
    assert report.runs == []
    assert "lacks the sampler 'disputed'" in report.waiting


def test_a_model_that_answers_in_the_wrong_shape_is_named():
    class Flat(plugins.WordModel):
        revision = "1"

        def knows(self, word):
            return True

        def log_probs(self, prefixes, words):
            return [-1.0] * len(words)

    with pytest.raises(ModelError, match=r"gave the shape \(8,\), not \(1, 8\)"):
        PluggedModel("flat:", "cpu", Flat(), 0).next_word(["It"], Vocabulary.of(WORDS))


def test_a_built_in_sampler_takes_one_class_and_one_line(cli, cohort, monkeypatch):
    class Animals(samplers.Sampler):
        def sample(self, gap, count, rng):
            return ["cat", "dog", "##s", "?"]

    monkeypatch.setattr(samplers, "Animals", Animals, raising=False)
    monkeypatch.setitem(parts.BUILT_IN["sampler"], "animals", parts.BuiltIn("Animals"))
    flags = ["--sampler", "animals", "--vocabulary-size", 9, "--max-evaluations", 10, "--json"]
    flags += ["--no-fluency"]
    done = cli("synthesize", "It is late.", "--models", ",".join(cohort[:2]), *flags)
    words = set(json.loads(done.out)["results"][0]["sentence"].lower().rstrip(".").split())
    assert set() < words - {"it", "is", "late"} <= {"cat", "dog"}


def test_a_built_in_objective_takes_one_class_and_one_line(monkeypatch):
    class Brevity(objectives.SentenceObjective):
        def of_sentence(self, sentence):
            return -len(sentence.text)

    monkeypatch.setattr(objectives, "Brevity", Brevity, raising=False)
    monkeypatch.setitem(parts.BUILT_IN["objective"], "brevity", parts.BuiltIn("Brevity"))
    (result,) = in_process(spec_for(SEED, objective="brevity")).results
    assert result.score == -len(result.sentence) > -len(SEED)


def test_the_manual_documents_every_public_name():
    manual = (ROOT / "docs/guides/extending.md").read_text(encoding="utf-8")
    assert [name for name in plugins.__all__ if f"`{name}" not in manual] == []
