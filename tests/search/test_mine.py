"""Mining a corpus. Its plain twin is `score` and a sort."""

import json
from contextlib import closing

import numpy as np
import pytest

from contrasent.core.errors import InputError, ModelError, TooLongError, UnavailableError
from contrasent.core.limits import MAX_SENTENCES
from contrasent.core.wordlist import words_by_frequency
from contrasent.jobs.slices import Lease, Report
from contrasent.tasks.mine import MineSpec
from contrasent.tasks.score import ScoreSpec
from contrasent.worker import local
from contrasent.worker.slices import Resources, run_slice
from tests.support.fakes import HashModel, failing_on, hash_models, in_process, map_for, with_maps
from tests.support.store import LEASE_SECONDS, Store

COHORT = {"models": ["a", "b"], "vocabulary_size": 12}


def corpus(size):
    words = np.random.default_rng(0).choice(words_by_frequency()[:2000], (size, 3))
    return [" ".join(row) + "." for row in words]


def mine(sentences, **fields):
    return MineSpec(sentences=sentences, **COHORT, **fields)


def by_score(sentences, files=(), **fields):
    found = in_process(ScoreSpec(sentences=sentences, **COHORT, **fields), files=files)
    return sorted(found.results, key=lambda result: -result.score)


class ShortModel(HashModel):
    def check(self, sentences, vocabulary):
        if any("endless" in sentence.words for sentence in sentences):
            raise TooLongError("too long")
        return [["cannot spell"] if "Zoë" in sentence.words else [] for sentence in sentences]


@pytest.fixture
def store(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path}/jobs.sqlite")) as store:
        yield store


def test_the_top_is_right_although_screening_misplaces_the_cut():
    sentences, models = corpus(300), hash_models()
    expected = by_score(sentences)
    found = in_process(mine(sentences, screening=0.5), models)
    assert found.results == expected[:10]
    assert found.corpus.complete
    assert found.corpus.largest_error > expected[9].score - expected[10].score
    assert 10 < found.corpus.confirmed < 150
    asked = zip(models["a"].batches, models["a"].tolerances, strict=True)
    assert [len(batch) for batch, tolerance in asked if tolerance == 0.5] == [96] * 9 + [36]


def test_without_screening_every_score_is_exact():
    sentences, models = corpus(30), hash_models()
    found = in_process(mine(sentences, screening=0, top=50), models)
    assert found.results == by_score(sentences, tolerance=0)
    assert set(models["a"].tolerances) == {0}


def test_a_whole_sentence_objective_reads_each_sentence_once():
    sentences, read = corpus(40), []
    maps, files = with_maps(map_for("a"), map_for("b"))
    models = {"a": HashModel("a", read.append), "b": HashModel("b")}
    found = in_process(mine(sentences, objective="brain", top=3, **maps), models, files)
    assert found.results == by_score(sentences, files, objective="brain", **maps)[:3]
    assert len(read) == 40


def test_a_tie_goes_to_the_earlier_sentence():
    found = in_process(mine(["It is late!", "It is late?", "It is late."], top=2))
    assert [result.index for result in found.results] == [0, 1]


def test_a_messy_corpus_is_accounted_for():
    unusable = ["***", "An endless line.", "", "word " * 200, "A \0 here.", "Rule" + " ---" * 40]
    sentences = [*unusable, "Zoë came home.", "Hi.", "Zoë  came home .", "So it goes on and on."]
    spec = mine([*sentences, "It is late."], min_words=2, max_words=5)
    found = in_process(spec, {name: ShortModel(name) for name in "ab"})
    assert found.status == "succeeded"
    assert {r.index: r.warnings for r in found.results} == {6: ["cannot spell"] * 2, 10: []}
    counts = found.corpus
    assert (counts.screened, counts.copies, counts.outside_bounds, counts.unusable) == (2, 1, 2, 6)
    assert [reject.index for reject in counts.first_unusable] == [0, 1, 2, 3, 4]
    assert "positions" in counts.first_unusable[1].reason


@pytest.mark.parametrize(
    ("sentences", "fields", "remedy"),
    [
        (["Hi."] * (MAX_SENTENCES + 1), {}, "rank it in parts"),
        ([], {}, "give some"),
        (["...", "?"], {}, "no words"),
        (["Hi."], {"min_words": 2}, "widen `min_words`"),
        (["Hi."], {"min_words": 3, "max_words": 2}, "swap"),
        (["Hi.", "\ud800"], {}, "sentence 2 is not valid Unicode"),
    ],
)
def test_a_corpus_that_cannot_be_mined_is_refused(sentences, fields, remedy):
    with pytest.raises(InputError, match=remedy):
        mine(sentences, **fields)


def test_a_job_resumed_after_every_step_and_fault_equals_an_unbroken_one(store, monkeypatch):
    spec = mine(["***", *corpus(300)], top=4)
    job, fractions = store.jobs.submit(spec), []
    store.work()
    store.leases.claim()  # by a worker that dies
    store.pass_time(LEASE_SECONDS + 1)
    store.work(failing_on(bool, UnavailableError("down")))
    store.pass_time(10)
    while store.work():
        fractions.append(store.jobs.get(job.id).progress.fraction)
    assert len(fractions) > 10
    assert fractions == sorted(fractions)
    monkeypatch.setattr(local, "_SLICE_SECONDS", 1000)
    assert store.results.document(job.id).model_dump() == in_process(spec).model_dump()
    assert store.jobs.get(job.id).status == "succeeded"


def test_a_slice_of_the_largest_corpus_is_small_and_ends_with_its_excerpt(store):
    job = store.jobs.submit(mine([f"{text} {'and so on ' * 2}" for text in corpus(MAX_SENTENCES)]))
    sent = store.leases.claim().model_dump_json()
    lease = Lease.model_validate_json(sent)
    returned = run_slice(lease.assignment, Resources(hash_models()), 1000).model_dump_json()
    store.leases.commit(lease.id, Report.model_validate_json(returned))
    assert max(len(sent), len(returned)) < 80_000
    assert (store.jobs.get(job.id).status, store.results.document(job.id).corpus.screened) == (
        "running",
        256,
    )


def test_a_cancelled_job_gives_confirmed_scores_and_says_that_it_is_unfinished(store):
    sentences = corpus(100)
    job = store.jobs.submit(mine(sentences))
    for _ in range(3):
        store.work()
    store.jobs.cancel(job.id)
    found = store.results.document(job.id)
    assert (found.status, found.corpus.complete, found.corpus.screened) == ("cancelled", False, 64)
    assert found.results == by_score(sentences[:32])[:1]


def test_a_failed_job_keeps_what_it_had_and_blames_no_sentence():
    models = failing_on(lambda text: text == "Boom", ModelError("broken"))
    found = in_process(mine([*corpus(40), "Boom."]), models)
    assert (found.status, len(found.results), found.corpus.complete) == ("failed", 1, False)
    assert [(failure.sentence, failure.error) for failure in found.failures] == [("", "broken")]


def test_the_command_reads_a_column_and_reports_what_it_left_out(cli, cohort, tmp_path):
    table, output = tmp_path / "in.csv", tmp_path / "out.json"
    table.write_text('id,text\n1,"Well, it is late."\n2,\n3,Hi.\n4,She came home.\n5,So it goes.\n')
    models = ["--models", ",".join(cohort[:2]), "--vocabulary-size", 12]
    command = ["mine", *models, "--input", table]
    refused = cli(*command, "--column", "txet")
    assert (refused.status, "--column" in refused.err, "txet" in refused.err) == (2, True, True)
    done = cli(*command, "--column", "text", "--top", 2, "--min-words", 2, "--output", output)
    assert done.status == 0
    usable = {0: "Well, it is late.", 3: "She came home.", 4: "So it goes."}
    scored = json.loads(cli("score", *usable.values(), *models, "--json").out)["results"]
    scores = {index: result["score"] for index, result in zip(usable, scored, strict=True)}
    top = sorted(scores, key=scores.get, reverse=True)[:2]
    assert [(r["index"], r["score"]) for r in json.loads(output.read_bytes())["results"]] == [
        (index, pytest.approx(scores[index], abs=1e-6)) for index in top
    ]
    assert "The top 2 of 3 sentences" in done.out
    assert "Left out: 1 outside the bounds on length, 1 unusable." in done.out
    assert f"row 3 of {table}: it is empty" in done.err
