"""`dream`, `restyle` and `excite` as jobs, on tiny models."""

import csv
import io
import json

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from contrasent.core.dreaming import Neuron, read_sketch
from contrasent.core.errors import InputError
from contrasent.core.files import file_hash
from contrasent.jobs.admission import FileReader
from contrasent.search.dreaming import bleu, dreamed_words
from contrasent.tasks.dream import DreamResult
from contrasent.tasks.restyle import RestyleResult
from contrasent.tasks.task import Results, parse_spec
from contrasent.worker.slices import Resources, run_slice
from tests.support.fakes import SEEDS, HashModel, assignment, in_process

STYLE = b"And he said unto them, Go ye hence.\nAnd they went forth unto the ship.\n" * 20
DREAM = {"kind": "dream", "layer": 2, "unit": 3}
RESTYLE = {"kind": "restyle", "style": file_hash(STYLE)}
SLEEPTALK = {"method": "sleeptalk", "steps": 25, "every": 12, "rate": 0.05}
JOBS = {
    "dream by sleeptalk": DREAM | SLEEPTALK,
    "restyle by sleeptalk": RESTYLE | SLEEPTALK | {"start": "random"},
    "fluent dream": DREAM | {"max_evaluations": 60},
    "fluent restyle": RESTYLE | {"max_evaluations": 60, "evidence": -20, "content_weight": 0.01},
}


@pytest.fixture
def models(tiny_model):
    found = {name: tiny_model(name) for name in ("bert", "gpt2")}
    return {model.info().name: model for model in found.values()} | {"j": HashModel("j")}


@pytest.fixture
def spec_of(tiny_folder):
    def make(*fields, sentences=SEEDS[:1], model="bert"):
        given = {"sentences": sentences, "model": tiny_folder(model)}
        for more in fields:
            given |= more
        return parse_spec(given).with_defaults(tiny_folder("bert"), "j")

    return make


@pytest.mark.parametrize("job", JOBS)
def test_a_run_that_is_resumed_at_every_step_equals_an_unbroken_one(models, spec_of, job):
    spec = spec_of(JOBS[job])
    resources = Resources(models, files=FileReader(lambda _: STYLE))
    (unbroken,) = run_slice(assignment(spec), resources, 1e6).runs
    checkpoint, slices = None, 0
    while (run := run_slice(assignment(spec, checkpoint), resources, 0).runs[0]).fraction < 1:
        assert run.error is None
        checkpoint, slices = json.loads(json.dumps(run.checkpoint)), slices + 1
    assert slices > 3
    assert run.result == unbroken.result
    assert run.result.sentence != SEEDS[0]
    if spec.method == "sleeptalk":
        assert run.checkpoint == unbroken.checkpoint


@pytest.mark.parametrize(
    ("model", "fields"),
    [("bert", SLEEPTALK), ("bert", {"max_evaluations": 60}), ("gpt2", {"max_evaluations": 60})],
)
def test_an_activation_is_that_of_the_returned_text(models, spec_of, model, fields):
    spec = spec_of(DREAM, fields, model=model)
    (run,) = in_process(spec, models).results
    texts = [run.seed_sentence, run.sentence, *(one.sentence for one in [*run.front, *run.frames])]
    given = [run.initial_activation, run.activation, *(o.score for o in [*run.front, *run.frames])]
    afresh = models[spec.model].dreamer().measure(Neuron(2, 3), texts)
    assert given == pytest.approx([value for (value,) in afresh], abs=1e-4)


def test_a_fluent_dream_gives_a_front_that_is_fit_and_within_the_bounds(models, spec_of):
    fields = {
        "max_evaluations": 300,
        "min_words": 7,
        "max_words": 9,
        "strictness": 0.6,
        "frozen": [1],
    }
    (run,) = in_process(spec_of(DREAM, fields), models).results
    assert run.activation > run.initial_activation
    assert (run.score <= run.front[0].score, run.embedding_activation) == (True, None)
    assert len(run.front) > 1
    assert [p.score for p in run.front] == sorted((p.score for p in run.front), reverse=True)
    assert [p.loss for p in run.front] == sorted((p.loss for p in run.front), reverse=True)
    assert run.fitness >= 0.6
    assert all(7 <= len(p.sentence.split()) <= 9 for p in run.front)
    assert all(p.sentence.split()[1] == "children" for p in run.front)
    assert run.trail[-1].sentence == run.history[-1].sentence == run.sentence


def test_candidates_without_the_position_are_passed_over(models, spec_of):
    fields = {"position": 8, "edits": ["delete"], "fluency": False, "patience": 9}
    found = in_process(spec_of(DREAM, fields), models)
    assert (found.status, found.results[0].sentence) == ("succeeded", SEEDS[0])


def test_a_sweep_has_a_run_and_a_curve_for_each_neuron(models, spec_of):
    spec = spec_of(DREAM, SLEEPTALK, {"layer": [2, "1-1"], "unit": [5, 3]}, sentences=SEEDS[:2])
    found = Results.model_validate_json(in_process(spec, models).dumped("json"))
    assert all(type(run) is DreamResult for run in found.results)
    neurons = [(2, 5), (2, 3), (1, 5), (1, 3)]
    assert [(r.index, (r.layer, r.unit)) for r in found.results] == [
        (index, neuron) for index in (0, 1) for neuron in neurons
    ]
    run, (alone,) = found.results[1], in_process(spec_of(DREAM, SLEEPTALK), models).results
    assert run == alone
    assert [frame.step for frame in run.frames] == [0, 12, 24, 25]
    assert run.embedding_activation == run.frames[-1].embedding_score > run.initial_activation
    assert read_sketch(run.frames[-1].sketch).shape == (9, 64)
    assert [(c.layer, c.unit, c.runs) for c in found.drop_off] == [(*n, 2) for n in sorted(neurons)]
    rows = list(csv.DictReader(io.StringIO(found.dumped("csv").decode())))
    assert [(row["setting"], row["status"]) for row in rows[:2]] == [
        ("layer=2 unit=5", "succeeded"),
        ("layer=2 unit=3", "succeeded"),
    ]
    assert float(rows[1]["activation"]) == run.activation


def test_restyling_lowers_the_weighted_losses_from_either_start(models, spec_of):
    def run(*more):
        spec = spec_of(RESTYLE, SLEEPTALK, {"content_weight": 0.1, "style_weight": 2}, *more)
        return in_process(spec, models, [STYLE]).results[0]

    content, noise, other = run(), run({"start": "random"}), run({"start": "random", "seed": 1})
    assert type(content) is RestyleResult
    assert content.frames[0].drift == 0 < noise.frames[0].drift != other.frames[0].drift
    assert content.frames[0].embedding_score == pytest.approx(-2 * content.initial_style_loss, 1e-4)
    assert content.score == pytest.approx(-0.1 * content.content_loss - 2 * content.style_loss)
    for one in (content, noise):
        assert one.frames[-1].embedding_score > one.frames[0].embedding_score


def test_a_diverging_run_fails_and_keeps_its_frames(models, spec_of):
    found = in_process(spec_of(DREAM, SLEEPTALK, {"rate": 1e9}), models)
    assert "the steps diverge" in found.failures[0].error
    assert (found.results[0].stop_reason, len(found.results[0].frames)) == ("failed", 1)


def test_steps_that_lead_nowhere_earn_a_warning(models, spec_of):
    def warnings(*fields):
        return " ".join(in_process(spec_of(*fields), models, [STYLE]).results[0].warnings)

    assert "did not move" in warnings(DREAM, SLEEPTALK, {"rate": 1e-30})
    assert "overshot" in warnings(RESTYLE, SLEEPTALK, {"rate": 5, "style_weight": 0.01})


def test_a_dream_whose_text_ends_below_its_seed_says_so(models, spec_of):
    found = in_process(spec_of(DREAM, SLEEPTALK, {"unit": [0, 1, 2, 3, 4, 5], "steps": 3}), models)
    fell = [run.activation < run.initial_activation for run in found.results]
    assert ["below its seed" in " ".join(run.warnings) for run in found.results] == fell
    assert [len(run.warnings) for run in found.results] == fell
    assert set(fell) == {True, False}


class AppleGpu(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        found = func(*args, **(kwargs or {}))
        if getattr(found, "dtype", None) == torch.float64:
            raise TypeError(f"{func} gives float64")
        return found


@pytest.mark.parametrize("job", JOBS)
def test_no_tensor_is_float64(models, spec_of, job):
    with AppleGpu():
        assert in_process(spec_of(JOBS[job]), models, [STYLE]).failures == []


def test_excite_ranks_a_corpus_and_accounts_for_the_rest(models, spec_of):
    corpus = [*SEEDS, SEEDS[0], "Too short.", "...", "a.b.c.d.e.f.g.h.i.j " * 30]
    spec = spec_of(DREAM, {"kind": "excite", "top": 3, "min_words": 4}, sentences=corpus)
    found = in_process(spec, models)
    values = [value for (value,) in models[spec.model].dreamer().measure(Neuron(2, 3), SEEDS)]
    best = sorted(range(len(SEEDS)), key=lambda n: -values[n])[:3]
    assert [(r.index, r.score) for r in found.results] == [
        (n, pytest.approx(values[n], abs=1e-4)) for n in best
    ]
    assert (found.corpus.copies, found.corpus.outside_bounds, found.corpus.unusable) == (1, 1, 2)
    beyond = in_process(spec_of(DREAM, {"kind": "excite", "position": 50}), models)
    assert "position 50 needs from 51 pieces" in beyond.corpus.first_unusable[0].reason


def test_the_papers_settings_are_presets_that_a_stored_spec_spells_out(spec_of):
    dream, restyle = (spec_of(kind, {"preset": "paper"}) for kind in (DREAM, RESTYLE))
    assert (dream.method, dream.steps, dream.rate, dream.normalize) == ("sleeptalk", 400, 1, False)
    assert (restyle.steps, restyle.content_weight, restyle.style_weight) == (200, 1, 1)
    assert (restyle.start, restyle.model_names()) == ("random", [restyle.model])
    assert (spec_of(DREAM).method, spec_of(RESTYLE).time_limit) == ("fluent", 60)
    for spec in (dream, restyle, spec_of(DREAM, {"head": 1}), spec_of(RESTYLE, {"fluency": False})):
        assert spec_of(spec.model_dump(mode="json")) == spec


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (DREAM | {"steps": 5}, "steps` needs the method sleeptalk"),
        (RESTYLE | {"start": "random"}, "start` needs the method sleeptalk"),
        (DREAM | SLEEPTALK | {"strictness": 0.3}, "strictness` needs the method fluent"),
        (DREAM | SLEEPTALK | {"judge": "j"}, "judge` needs the method fluent"),
        (DREAM | {"preset": "paper", "method": "fluent"}, "preset paper is of the method"),
        (DREAM | SLEEPTALK | {"steps": 9000, "every": 1}, "raise `every` to 18"),
        (DREAM | {"site": "attention"}, "needs a head"),
        (DREAM | {"site": "mlp", "head": 0}, "has no heads"),
        (DREAM | {"unit": [1, 1]}, "more than once"),
        (DREAM | {"unit": list(range(5001)), "layer": [1, 2]}, "10002 runs"),
        (DREAM | {"layer": "12-8"}, "write the lower end first"),
        (DREAM | {"fluency": True, "judge": "none"}, "need a judge"),
        (RESTYLE | {"fluency": False, "strictness": 0.9}, "needs fluency"),
        (DREAM | {"models": ["a"]}, "name it as `model`"),
        (DREAM | {"max_words": 3}, "outside the bounds"),
        (DREAM | {"fluency": False, "strictness": 0.3}, "needs fluency"),
        (RESTYLE | {"content_weight": 0, "style_weight": 0}, "both 0"),
    ],
)
def test_settings_that_would_be_ignored_or_cannot_work_are_refused(spec_of, fields, message):
    with pytest.raises(InputError, match=message):
        spec_of(fields)


def test_bleu_and_dreamed_words_ignore_what_a_tokenizer_loses():
    seed = "The café's owner didn't sit down, he left."
    assert bleu("the cafe ' s owner didn ' t sit down , he left .", seed) == pytest.approx(100)
    # 5 of 6 words, 3 of 5 pairs, 2 of 4 triples and 1 of 3 runs of four.
    wanted = 100 * (5 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25
    assert bleu("a b c d x f", "a b c d e f") == pytest.approx(wanted)
    assert bleu("a b c x e f", "a b c d e f") == bleu("", seed) == 0
    words = dreamed_words(["the cafe ' s god, god", ". Holy owner"], seed)
    assert list(words.items()) == [("god", 2), ("holy", 1)]
