"""What only a lab in this process does, and how each kind of lab is opened."""

import gc
import weakref
from pathlib import Path

import pytest

from contrasent import api
from contrasent.http.access import free_port
from contrasent.models import loading
from contrasent.worker import local as local_jobs

SEARCH = {"vocabulary_size": 20, "sampler": "random", "max_evaluations": 40}


def test_a_model_loads_once_and_goes_with_its_lab(models, monkeypatch):
    loaded, load = [], loading.load_models

    def noting(settings, **options):
        made = load(settings, **options)
        loaded.extend(
            (one.name, one.tail, weakref.ref(m)) for one, m in zip(settings, made, strict=True)
        )
        return made

    monkeypatch.setattr(loading, "load_models", noting)
    lab = api.local(models[:1], tail={models[1]: "[MASK] !"}, proposer=models[1])
    assert len(loaded) == 1
    found = [lab.score("It is.", models=models, vocabulary_size=5) for _ in range(2)]
    assert [one[:2] for one in loaded] == [(models[0], None), (models[1], "[MASK] !")]
    del lab, found
    gc.collect()
    assert [model() for *_, model in loaded] == [None, None]


def test_what_a_model_gives_does_not_depend_on_what_was_asked_before(models, tiny_folder):
    judge = tiny_folder("llama")
    lab = api.local(models, judge=judge, word_end=True)
    found = lab.synthesize("It is late.", **SEARCH | {"max_evaluations": 1, "rerank": 1})
    assert (found.provenance.judge.word_end, lab.info(judge).word_end) == (False, True)


def test_a_lab_of_one_model_looks_inside_that(models):
    lab = api.local(Path(models[0]))
    found = lab.mine(["It is late.", "We left."], layer=1, unit=0)
    assert found.spec["model"] == lab.next_word("It", vocabulary_size=5).model.name == models[0]


def test_an_interrupt_stops_the_program_and_keeps_what_was_found(local, monkeypatch, tmp_path):
    run_slice, output = local_jobs.run_slice, tmp_path / "found.json"

    def interrupted(assignment, resources, _):
        if assignment.runs[0].checkpoint:
            raise KeyboardInterrupt
        return run_slice(assignment, resources, 0)

    with monkeypatch.context() as patch:
        patch.setattr(local_jobs, "run_slice", interrupted)
        with pytest.raises(KeyboardInterrupt, match="`last`"):
            local.synthesize("It is far too late.", **SEARCH, output=output)
    assert (local.last.status, local.last.results[0].stop_reason) == ("cancelled", "cancelled")
    assert len(list(tmp_path.glob("*.checkpoint"))) == 1
    resumed = local.synthesize("It is far too late.", **SEARCH, output=output)
    assert (
        resumed.results[0].sentence
        == local.synthesize("It is far too late.", **SEARCH).results[0].sentence
    )
    assert [path.name for path in tmp_path.iterdir()] == ["found.json"]


@pytest.mark.parametrize(
    ("models", "options", "cause"),
    [
        ([], {"devise": "cpu"}, "`devise`: there is no such option"),
        (["a"], {"family": "big"}, "`family` 'big' is unknown"),
        (["a"], {"device": {"b": "cpu"}}, "names none of the models"),
    ],
)
def test_a_mistake_shows_when_the_lab_is_opened(models, options, cause):
    with pytest.raises(api.InputError, match=cause):
        api.local(models, **options)


def test_a_wrong_address_shows_at_once():
    with pytest.raises(api.UnavailableError, match="does not answer"):
        api.connect(f"http://127.0.0.1:{free_port()}")
