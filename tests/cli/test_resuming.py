"""A job in this process, interrupted and taken up again."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from itertools import islice

import pytest

from contrasent.core.errors import InputError
from contrasent.jobs.upgrades import upgraded
from contrasent.tasks.compare import CompareSpec
from contrasent.tasks.mine import MineSpec
from contrasent.tasks.score import ScoreSpec
from contrasent.tasks.synthesize import SynthesizeSpec
from contrasent.worker import local
from contrasent.worker.checkpoints import CheckpointFile
from contrasent.worker.slices import Resources
from tests.support.api import assert_holds, assert_same_sentences
from tests.support.fakes import DATA, SEEDS, failing_on, hash_models, spec_for, sweep_for
from tests.support.servers import running, wait_for
from tests.support.stack import CONTRASENT

COHORT = {"models": ["a", "b"], "vocabulary_size": 12}
GRID = {"grid": {"sampler": ["random", "average"]}, "search": {"max_evaluations": 3}}


def run(spec, path, slices=None, models=None):
    models = models or hash_models()
    identities = {name: models[name].info().identity() for name in spec.model_names()}
    job = local.LocalJob(spec, Resources(models))
    with closing(CheckpointFile(path, spec, identities)) as file:
        list(islice(job.advance(file), slices and slices + 1))
    return job.results()


def timeless(found):
    return found.model_dump(exclude={"summary": True, "results": {"__all__": {"seconds"}}})


@pytest.fixture(autouse=True)
def one_step_a_slice(monkeypatch):
    monkeypatch.setattr(local, "_SLICE_SECONDS", 0)


@pytest.mark.parametrize(
    "spec",
    [
        spec_for(*SEEDS[:5], max_evaluations=4),
        sweep_for(SEEDS[0], max_evaluations=200),
        ScoreSpec(sentences=SEEDS, **COHORT),
        MineSpec(sentences=SEEDS, top=3, **COHORT),
        CompareSpec(sentences=SEEDS[:2], **COHORT, **GRID).with_defaults("a", "j"),
    ],
    ids=["climb", "sweep", "score", "mine", "compare"],
)
def test_a_job_stopped_after_every_slice_equals_an_unbroken_one(spec, tmp_path):
    starts = next(n for n in range(1, 200) if run(spec, tmp_path / "a", 1).status == "succeeded")
    assert starts > 1
    idle = failing_on(bool, AssertionError("nothing is left to score"))
    assert timeless(run(spec, tmp_path / "a", models=idle)) == timeless(run(spec, tmp_path / "b"))


def test_a_failed_run_is_tried_again(tmp_path):
    spec = spec_for(*SEEDS[:3], max_evaluations=3)
    faulty = failing_on(lambda text: text.startswith("My"), InputError("too odd"))
    assert run(spec, tmp_path / "a", models=faulty).status == "failed"
    assert run(spec, tmp_path / "a") == run(spec, tmp_path / "b")


def test_a_file_that_does_not_fit_is_refused_untouched(tmp_path):
    def refusal(*arguments, **options):
        before = path.read_bytes()
        with pytest.raises(InputError) as raised:
            run(*arguments, path, **options)
        assert path.read_bytes() == before
        return str(raised.value)

    spec, path = spec_for(SEEDS[0]), tmp_path / "progress"
    run(spec, path, 2)
    assert "differs in seed (0)" in refusal(spec_for(SEEDS[0], seed=1))
    assert "differs in kind" in refusal(ScoreSpec(sentences=SEEDS, **COHORT))
    assert "began with a as revision 1" in refusal(spec, models=hash_models(revision="2"))
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("PRAGMA user_version = 2")
        assert "a newer contrasent" in refusal(spec)
        other.execute("PRAGMA application_id = 1")
        assert "another program's" in refusal(spec)
        other.execute("BEGIN EXCLUSIVE")
        assert "another process" in refusal(spec)
    path.write_text("My own sentences.\n" * 100)
    assert "not a database" in refusal(spec)


def test_a_released_checkpoint_resumes(tmp_path):
    """Version 0.3.0 wrote the fixture, which must never be written again."""
    expected = json.loads((DATA / "format-3/checkpoint.json").read_bytes())
    path = shutil.copy(DATA / "format-3/job.checkpoint", tmp_path / "copy")
    with closing(sqlite3.connect(path)) as file:
        state = json.loads(*file.execute("SELECT checkpoint FROM runs").fetchone())["state"]
    drafts = [draft["sentence"]["words"][: state["cursor"]] for draft in state["beam"]]
    models = hash_models()
    found = run(SynthesizeSpec(**upgraded(expected["spec"])), path, models=models)
    (result,), (then,) = found.model_dump(mode="json")["results"], expected["results"]
    kept = ("seed_sentence", "initial_score", "initial_loss", "evaluations", "stop_reason")
    assert_holds(result, {field: then[field] for field in kept})
    assert not result["unchanged"]
    assert result["sentence"].split()[: state["cursor"]] in drafts
    assert found.status == "succeeded"
    afresh = hash_models()
    run(SynthesizeSpec(**upgraded(expected["spec"])), tmp_path / "new", models=afresh)
    assert len(models["a"].batches) < len(afresh["a"].batches)


def test_a_killed_command_goes_on_when_it_is_repeated(cli, cohort, tmp_path):
    command = ["synthesize", *SEEDS[:5], "--models", ",".join(cohort[:2]), "--preset=thesis"]
    command += ["--sampler=random", "--judge=none", "--vocabulary-size=20", "--max-evaluations=40"]
    output = ["--output", tmp_path / "out.json"]
    with running([*CONTRASENT, *command, *output], stderr=subprocess.PIPE, text=True) as process:
        assert any("  0%" in line for line in process.stderr)
        (path,) = tmp_path.glob("*.checkpoint")
        empty = path.stat().st_size
        wait_for(lambda: path.stat().st_size > empty, pause=0.01)
        changed = path.stat().st_mtime_ns
        # A later write shows that the first slice is committed.
        wait_for(lambda: path.stat().st_mtime_ns > changed + 10**8, pause=0.01)
        process.kill()
    assert "starting afresh" in cli(*command[:-1], "--max-evaluations=1", *output).err
    resumed = cli(*command, *output, "--json")
    assert f"Going on from {path}" in resumed.err
    assert_same_sentences(json.loads(resumed.out), json.loads(cli(*command, "--json").out))
    assert [file.name for file in tmp_path.iterdir()] == ["out.json"]
