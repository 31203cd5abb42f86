import json
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import pearsonr

from contrasent.schemas.specs import CompareSpec, ScoreSpec
from contrasent.study.figures import FIGURES
from contrasent.study.figures.canvas import render
from contrasent.study.figures.selection import Selection
from tests.support.fakes import in_process, map_for, spec_for, with_maps
from tests.support.servers import ROOT

SEEDS = ["It costs $5 or $\\frac6, <b>sir</b> & co.", "We should leave early!", "It is late now."]
JOB = {"sentences": SEEDS, "models": ["a", "b"], "vocabulary_size": 12}


@pytest.fixture(scope="module")
def documents():
    maps, files = with_maps(map_for("a"), map_for("b"))
    grid = {"grid": {"sampler": ["phrase", "random"]}, "search": {"max_evaluations": 12}}
    return {
        "search": in_process(spec_for(*SEEDS, preset="thesis")),
        "grid": in_process(CompareSpec(**JOB, **grid).with_defaults("a", None)),
        "jsd": in_process(ScoreSpec(**JOB)),
        "brain": in_process(ScoreSpec(**JOB, **maps, objective="brain"), files=files),
    }


@pytest.fixture
def plot(cli, documents, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, document in documents.items():
        (tmp_path / name).write_text(document.model_dump_json(), encoding="utf-8")
    return lambda command: cli("plot", *command.split(), "--save", "f.png", "--save", "f.svg")


def axes_of(figure, documents, *names, **choice):
    return FIGURES[figure](Selection({n: documents[n] for n in names}, **choice)).axes[0]


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("convergence search grid", "sampler=phrase (n = 3)"),
        ("top-words jsd --sentence 2", "After “We"),
        ("positions jsd", SEEDS[0]),
        ("trail grid --setting sampler=phrase", SEEDS[0][:-1]),
        ("scatter jsd brain", "cosine distance of predicted responses"),
    ],
)
def test_a_figure_is_saved_in_both_formats_and_text_stays_text(plot, tmp_path, command, text):
    done = plot(command)
    assert (done.status, done.err) == (0, "")
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")
    assert text in "".join(ElementTree.parse(tmp_path / "f.svg").getroot().itertext())


def test_convergence_runs_from_the_seeds_mean_to_the_results_with_their_sd(documents):
    runs, axes = documents["search"].results, axes_of("convergence", documents, "search")
    evaluations, means = axes.lines[0].get_data()
    finals = [run.score for run in runs]
    assert list(evaluations) == list(range(31))
    assert (means[0], means[-1]) == pytest.approx(
        (np.mean([run.initial_score for run in runs]), np.mean(finals))
    )
    assert list(means) == sorted(means)
    band = axes.collections[0].get_paths()[0].vertices
    assert np.ptp(band[band[:, 0] == 30, 1]) == pytest.approx(2 * np.std(finals, ddof=1))


def test_the_bars_have_the_results_values(documents):
    run = documents["jsd"].results[1]
    axes = axes_of("positions", documents, "jsd", sentence=2)
    assert [bar.get_height() for bar in axes.patches] == run.positions
    axes = axes_of("top-words", documents, "jsd", sentence=2)
    words = [label.get_text() for label in axes.get_xticklabels()]
    for bars, row in zip(axes.containers, run.peak.probabilities, strict=True):
        assert [bar.get_height() for bar in bars] == [row[run.peak.words.index(w)] for w in words]
        assert sorted(b.get_height() for b in bars if b.get_alpha() == 1) == sorted(row)[-5:]


def test_a_figure_makes_room_for_the_legend_of_the_largest_grid():
    grid = {"seed": list(range(32)), "acceptance": ["greedy", "annealing"]}
    search = {"sampler": "random", "max_evaluations": 1}
    spec = CompareSpec(**JOB | {"sentences": SEEDS[:1]}, grid=grid, search=search)
    selection = Selection({"grid": in_process(spec)})
    assert render(lambda: FIGURES["convergence"](selection), "svg")[1] == []


def test_the_scatter_states_the_correlation(documents):
    x, y = ([run.score for run in documents[name].results] for name in ("jsd", "brain"))
    title = axes_of("scatter", documents, "jsd", "brain").get_title()
    assert title.startswith(f"r = {pearsonr(x, y).statistic:.2f}, ")


def test_results_of_format_1_can_be_drawn(plot, tmp_path):
    earlier = json.loads((ROOT / "tests/data/format-1/results.json").read_bytes())
    (tmp_path / "old").write_text(json.dumps(list(earlier.values())[-1]))
    assert [plot(f"{name} old").status for name in ("convergence", "trail")] == [0, 0]
    assert "run `contrasent score` on it" in plot("top-words old").err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("convergence jsd", "holds scores, and no search"),
        ("convergence search --sentence 1", "drop --sentence"),
        ("trail grid", "one --setting"),
        ("trail grid --setting best", "choose from 'sampler=phrase'"),
        ("trail search --sentence 4", "its last is 3"),
        ("positions brain", "takes a sentence whole"),
        ("scatter jsd", "needs two files"),
        ("scatter jsd search", "in only one of the files"),
    ],
)
def test_a_figure_that_the_results_cannot_give_is_refused(plot, tmp_path, command, cause):
    done = plot(command)
    assert (done.status, cause in done.err) == (2, True), done.err
    assert not (tmp_path / "f.png").exists()
