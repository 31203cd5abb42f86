import json
import os
import re
import signal

import numpy as np
import pytest

from contrasent.api.loading import Loading
from contrasent.api.progress import describe
from contrasent.core.protocols import ModelSettings
from contrasent.core.vocabulary import Vocabulary
from contrasent.http.access import free_port
from contrasent.jobs.status import Progress
from contrasent.options.search import SearchSettings
from contrasent.worker import local
from tests.support.servers import ROOT
from tests.support.twin import Twin

SENTENCE = "The [bold]dog[/bold] :smile: ran home."


@pytest.fixture
def two(cohort):
    return ["--models", ",".join(cohort[:2]), "--vocabulary-size", 30]


def test_next_word_uses_a_vocabulary_file_in_its_own_order(cli, cohort, tiny_model, tmp_path):
    words = ["Zoe", "don't", "a"]
    (tmp_path / "words.txt").write_text("\n".join(words))
    command = ["next-word", "--model", cohort[0], "--vocabulary-file", tmp_path / "words.txt"]
    found = json.loads(cli(*command, "It", "It is", "--json").out)
    expected = tiny_model("gpt2").next_word(["It", "It is"], Vocabulary.of(words))
    assert found["words"] == words
    np.testing.assert_allclose(found["log_probs"], expected, atol=1e-5)
    twin = Twin(cohort[0], "causal")
    absolute = [twin.log_prob("It", word) for word in words]
    np.testing.assert_allclose(found["absolute_log_probs"][0], absolute, atol=1e-4)
    header, row, *_ = cli(*command, "It").out.splitlines()
    prefix, word, *figures = row.split()
    assert (prefix, word) == ("It", words[expected[0].argmax()])
    assert header.split()[-6:-3] == ["probability", "log", "share"]
    best, share = max(absolute), np.exp(expected[0].max())
    assert list(map(float, figures)) == pytest.approx([np.exp(best), best, share], abs=1e-3)


def test_score_prints_a_table_and_writes_the_document(cli, two, tmp_path):
    (tmp_path / "in.txt").write_text(f"{SENTENCE}\n\nNo \N{SNOWMAN} here.\n", encoding="utf-8")
    done = cli("score", *two, "--input", tmp_path / "in.txt", "--output", tmp_path / "out.json")
    first, second = json.loads((tmp_path / "out.json").read_bytes())["results"]
    assert done.status == 0
    assert done.out.splitlines()[1] == f"1  {first['score']:.4f}  {SENTENCE}"
    assert len(second["positions"]) == 3
    assert second["score"] == pytest.approx(np.mean(second["positions"]))
    assert "warning: sentence 2:" in done.err
    assert done.err.count("worse than word frequency") == 2  # their weights are random
    weighted = json.loads(cli("score", *two, SENTENCE, "--weights", "99,1", "--json").out)
    assert weighted["results"][0]["score"] < first["score"] / 2


def test_repeated_flags_add_up(cli, cohort, tmp_path):
    flags = ["--models", cohort[0], "--models", cohort[2], "--vocabulary-size", 5, "--json"]
    for name in ("One", "Two"):
        (tmp_path / name).write_text(f"{name} left.")
        flags += ["--input", tmp_path / name]
    found = json.loads(cli("score", *flags).out)
    assert [result["sentence"] for result in found["results"]] == ["One left.", "Two left."]


def test_forgotten_quotes_earn_a_warning(cli, two):
    assert "3 sentences of one word" in cli("score", *two, "She", "is", "here").err


def test_synthesize_shows_before_and_after(cli, two, cohort):
    command = ["synthesize", *two, SENTENCE, "--proposer", cohort[1], "--max-evaluations", 15]
    command += ["--no-fluency"]
    as_json = cli(*command, "--json")
    (result,) = json.loads(as_json.out)["results"]
    assert result["score"] > result["initial_score"]
    assert "100%  1/1 sentences, 15 evaluations" in as_json.err
    assert cli(*command).out.splitlines()[1:3] == [
        f"1  before  {result['initial_score']:.4f}  {SENTENCE}",
        f"   after   {result['score']:.4f}  {result['sentence']}",
    ]


def test_every_setting_of_the_search_is_a_flag(cli, two, cohort, tmp_path):
    (tmp_path / "blocked.txt").write_text("Dog\n")
    flags = (
        "--sampler masked-pos --two-masks 0.3 --acceptance annealing --temperature 0.1 "
        "--cooling 0.5 --edits replace,insert --frozen -1,0 --allow-repeats the,a --rerank 2 "
        "--blocked-words cat --objective cosine --target-score 2 --max-evaluations 6"
    )
    helpers = ["--proposer", cohort[1], "--judge", cohort[2]]
    command = ["synthesize", *two, *helpers, "The dog ran home.", *flags.split()]
    done = cli(*command, "--blocked-words-file", tmp_path / "blocked.txt", "--json")
    spec = json.loads(done.out)["spec"]
    assert (spec["two_masks"], spec["cooling"], spec["objective"]) == (0.3, 0.5, "cosine")
    assert (spec["frozen"], spec["blocked_words"]) == ([-1, 0], ["cat", "Dog"])
    assert cli(*command).out.split()[:4] == ["#", "score", "loss", "sentence"]
    shown = cli("synthesize", "--help-all").out
    for field in SearchSettings.model_fields.keys() - {"options"}:
        assert f"--{field.replace('_', '-')} " in shown


def test_a_search_stops_if_its_judge_cannot_be_had(cli, two, cohort):
    command = ["synthesize", *two, SENTENCE, "--proposer", cohort[1], "--max-evaluations", 5]
    causes = {
        "./no-such-judge": "cannot load .* --judge none",
        cohort[2]: "cannot judge .* --no-fluency",
    }
    for judge, cause in causes.items():
        done = cli(*command, "--judge", judge)
        assert done.status > 0
        assert re.search(cause, done.err)
    assert cli(*command, "--no-fluency").status == 0


def test_compare_tabulates_a_grid(cli, two, cohort):
    grid = ["--vary", "sampler=random,average", "--vary", "edits=replace,insert+delete"]
    rest = [
        "--judge",
        cohort[2],
        "--no-fluency",
        "--max-evaluations",
        3,
        "It is late.",
        "We should leave early.",
    ]
    done = cli("synthesize", *two, *grid, *rest)
    header, *rows = done.out.splitlines()[:5]
    assert header.split()[:3] == ["setting", "runs", "gain"]
    assert [row.split()[:3] for row in rows] == [
        [f"sampler={sampler}", f"edits={edits}", "2"]
        for sampler in ("random", "average")
        for edits in ("replace", "insert+delete")
    ]
    assert [row.count("±") for row in rows] == [2, 3, 3, 3]
    assert done.out.splitlines()[7].split()[2:4] == ["3", "±0"]


def test_word_ends_go_to_the_causal_models(cli, cohort):
    command = ["score", "It is.", "--vocabulary-size", 5, "--word-end", "--json", "--models"]
    models = json.loads(cli(*command, ",".join(cohort)).out)["provenance"]["models"]
    assert [model["word_end"] for model in models] == [True, False, False]
    assert "is for causal models" in cli(*command, ",".join(cohort[1:])).err


def test_a_time_limit_ends_a_search(cli, two):
    done = cli("synthesize", *two, SENTENCE, "--sampler", "random", "--time-limit", 0.2, "--json")
    assert json.loads(done.out)["results"][0]["stop_reason"] == "time_limit"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_search_gives_its_best_so_far(cli, two, monkeypatch, stop):
    run_slice = local.run_slice

    def interrupted(assignment, *arguments):
        if assignment.runs[0].checkpoint:
            os.kill(os.getpid(), stop)
        return run_slice(assignment, *arguments)

    monkeypatch.setattr(local, "run_slice", interrupted)
    done = cli("synthesize", *two, SENTENCE, "--sampler", "random", "--preset", "thesis", "--json")
    assert done.status == 130
    assert json.loads(done.out)["results"][0]["stop_reason"] == "cancelled"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("score Hello --models a", "at least two models"),
        ("score Hello", "name the --models"),
        ("score Hello --models a,,b", "empty item"),
        ("score --models a,b", "there are no sentences"),
        ("score ... --models a,b", "sentence 1 has no words"),
        ("score --models a,b --input nowhere.txt", "cannot read nowhere.txt"),
        ("score Hello --models a,b --input x.txt", "not both"),
        ("score Hello --models a,b --output nowhere/x.json", "cannot write"),
        ("score Hello --models a,b --weights 1,x", "--weights, item 2"),
        ("score Hello --models a,b --family big", "choose causal, masked, span"),
        ("score Hello --models a,b --device c=cpu", "names none of the models"),
        ("score Hello --models a,b --device cuda:99", "cuda:99 is missing"),
        ("score Hello --models ./no/such/folder,b", "cannot load ./no/such/folder"),
        ("score Hello --models a,b --server 127.0.0.1", "should be like http://"),
        ("score Hello --models a,b --server http://127.0.0.1:{port}", "does not answer"),
        ("score Hello --server http://127.0.0.1:{port} --device cpu", "no effect with --server"),
        ("synthesize Hello --models a,b --max-evaluations 0", "--max-evaluations: input should"),
        ("synthesize Hello --models a,b --time-limit nan", "--time-limit"),
        ("synthesize Hello --models a,b --sampler best", "no sampler 'best'; choose from judge"),
        ("synthesize Hello --models a,b --sead 1", "--seed"),
        ("synthesize Hello --models a,b --discount 0.5", "needs discounted acceptance"),
        ("synthesize Hello --models a,b --sampler random --proposer c", "uses no proposer"),
        ("synthesize sedes.txt --models a,b", "cannot read sedes.txt"),
        ("synthesize Hello README.md --models a,b", "not both"),
        ("synthesize Hello --models a,b --temperature 1", "needs annealing acceptance"),
        ("synthesize Hello --models a,b --sampler phrase --two-masks 1", "masked or masked-pos"),
        ("synthesize Hello --models a,b --edits swap", "--edits, item 1"),
        ("synthesize Hello --models a,b --frozen 0-2", "list each place"),
        ("synthesize Hello --models a,b --frozen 1", "none to freeze at 1"),
        ("synthesize Hello --models a,b --frozen -1", "every word of sentence 1 is frozen"),
        ("synthesize Hello --models a,b --blocked-words ok,?", "item 2 of --blocked-words"),
        (
            "synthesize Hello --models a,b --blocked-words-file README.md",
            "README.md has '# contrasent', not one word",
        ),
        ("synthesize Hello --models a,b --judge a", "is in the cohort"),
        ("synthesize Hello --models a,b --constraints rhyme", "no constraint 'rhyme'"),
        ("synthesize Hello --models a,b --option masked.k=1", "no plug-in that the job uses"),
        ("synthesize Hello --models a,b --option k", "PLUGIN.KEY=VALUE"),
        ("synthesize Hello --models a,b --lexicon README.md", "no column 'Word'"),
        ("score Hello --models a,b --objective brain", "needs a map for each model"),
        ("score Hello --models a,b --response x", "drive or suppress"),
        ("score Hello --models a --objective drive --map README.md", "not a response map"),
        ("score Hello --models own:x,b", "no model 'own'"),
        ("compare Hello --models a,b", "compare is a part of synthesize"),
        ("mine Hello --model a", "--model has no effect without --layer"),
        ("mine Hello --layer 1 --unit 1 --models a,b", "--models has no effect with --layer"),
        ("mine Hello --layer 1", "--unit: field required"),
        ("synthesize Hello --models a,b --vary sampler", "should be like sampler="),
        ("synthesize Hello --models a,b --vary sampler=random,best", "no sampler 'best'"),
        ("synthesize Hello --models a,b --vary colour=red", "not a setting of the search"),
        ("synthesize Hello --models a,b --vary proposals=1,x", "the setting proposals=x"),
        ("synthesize Hello --models a,b --vary seed=1,2 --seed 3", "both set and varied"),
        ("synthesize Hello --models a,b --vary temperature=1,2", "no setting of the grid reads"),
        ("encode README.md --model a", "no named column of numbers"),
        ("encode README.md --model a --layer 3-1", "the range 3-1 is empty"),
        ("score Hello --models a,b --sheet 1", "--sheet has no effect without a file"),
        ("score Hello --models a,b --no-header", "--no-header has no effect"),
        ("score Hello --models a,b --device google-bert/bert-base-uncased=cpu", "names none"),
        ("score Hello --models a,b --vocabulary-column w", "without --vocabulary-file"),
        ("synthesise Hello", "did you mean synthesize?"),
        ("encode README.md --model a --save map.pkl", "end the name"),
        ("plot trail README.md --save a.png", "does not hold a job's results"),
        ("plot trail README.md --save a.jpg", "PNG or SVG"),
        ("next-word Hello", "--model"),
        ("up --models a", "at least two models"),
        ("serve --model a --host 0.0.0.0", "needs a token"),
        ("worker --service a", "should be like MODEL="),
        ("worker --service a=http://127.0.0.1:{port} --broker-url x", "should be like redis://"),
    ],
)
def test_bad_input_gets_one_line(cli, monkeypatch, command, cause):
    monkeypatch.chdir(ROOT)
    done = cli(*command.format(port=free_port()).split())
    (line,) = done.err.splitlines()
    assert done.status in (1, 2)
    assert done.out == ""
    assert line.startswith("error: ")
    assert cause in line


def test_a_variable_is_blamed_by_its_own_name(cli, monkeypatch):
    monkeypatch.setenv("CONTRASENT_SLOTS", "many")
    assert cli("worker").err.startswith("error: CONTRASENT_SLOTS: input should")


def test_help_shows_the_main_flags_and_says_where_the_others_are(cli):
    main, every = (cli("synthesize", flag).out for flag in ("--help", "--help-all"))
    assert len(re.findall(r"^  --", main, re.MULTILINE)) == 12
    assert ("--help-all" in main, "--cooling" in main, "--cooling" in every) == (True, False, True)
    assert cli("help", "synthesize").out == main


def test_model_flags_apply_to_one_model_or_to_all_the_others():
    flags = Loading(device=["cuda:0", "b=cuda:1"], family="masked", tail={"a": "[MASK] ="})
    assert list(flags.settings_for(["a", "b"], ["proposer"]).values()) == [
        ModelSettings("a", "cuda:0", "masked", "[MASK] ="),
        ModelSettings("b", "cuda:1", "masked"),
        ModelSettings("proposer", "cuda:0"),
    ]


def test_progress_has_a_time_estimate():
    progress = Progress(
        runs=8, succeeded=2, failed=1, evaluations=9, fraction=0.4, seconds_left=300
    )
    assert describe(progress) == " 40%  2/8 sentences, 1 failed, 9 evaluations, about 5 min left"
