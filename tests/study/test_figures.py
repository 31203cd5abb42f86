import json
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import pearsonr

from contrasent.core.dreaming import read_sketch, sketch
from contrasent.study.canvas import Selection, render
from contrasent.study.figures import FIGURES
from contrasent.tasks.compare import CompareSpec
from contrasent.tasks.dream import DreamSpec, drop_offs
from contrasent.tasks.score import ScoreSpec
from contrasent.tasks.task import Results
from tests.support.fakes import in_process, map_for, spec_for, with_maps
from tests.support.servers import ROOT

SEEDS = ["It costs $5 or $\\frac6, <b>sir</b> & co.", "We should leave early!", "It is late now."]
JOB = {"sentences": SEEDS, "models": ["a", "b"], "vocabulary_size": 12}
DREAM = {"sentences": SEEDS[:2], "model": "a", "layer": 1, "unit": 0}


@pytest.fixture(scope="module")
def documents():
    maps, files = with_maps(map_for("a"), map_for("b"))
    search = {"max_evaluations": 12, "fluency": False}
    grid = {"grid": {"sampler": ["phrase", "random"]}, "search": search}
    sweep = {"layer": [1, 2, 3], "unit": [0, 4]}
    return {
        "search": in_process(spec_for(*SEEDS, preset="thesis")),
        "grid": in_process(CompareSpec(**JOB, **grid).with_defaults("a", None)),
        "dream": in_process(DreamSpec(**DREAM, max_evaluations=60).with_defaults("a", "j")),
        "sweep": in_process(DreamSpec(**DREAM | sweep, method="sleeptalk", steps=40, rate=0.02)),
        "jsd": in_process(ScoreSpec(**JOB)),
        "brain": in_process(ScoreSpec(**JOB, **maps, objective="brain"), files=files),
    }


@pytest.fixture
def plot(cli, documents, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, document in documents.items():
        (tmp_path / name).write_text(document.model_dump_json(), encoding="utf-8")
    return lambda command: cli("plot", *shlex.split(command), "--save", "f.png", "--save", "f.svg")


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
        ("front dream", "activation"),
        ("steps sweep --setting 'layer=2 unit=4'", SEEDS[0]),
        ("drift sweep --setting 'layer=2 unit=4'", "t-SNE"),
        ("drop-off sweep", "Units of layer 2"),
        ("dreamed-words sweep", "in 12 runs"),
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


def test_the_drop_off_is_the_mean_over_seeds_and_then_over_units(documents):
    found = documents["sweep"].model_copy(deep=True)
    for run in found.results:
        level = 10 * run.layer + run.unit + run.index
        run.frames[:] = [
            f.model_copy(update={"bleu": max(0, 3 * level - f.step)}) for f in run.frames
        ]
    found = found.model_copy(update={"drop_off": drop_offs(found.results)})
    units, layers = FIGURES["drop-off"](Selection({"sweep": found})).axes
    assert [line.get_ydata()[0] for line in units.lines] == [61.5, 73.5]
    assert [line.get_ydata()[0] for line in layers.lines] == [37.5, 67.5, 97.5]
    steps = [(curve.half_step, curve.zero_step) for curve in found.drop_off]
    assert steps[:3] == [(0, 40), (0, None), (20, None)]


def test_the_help_names_every_figure(cli):
    assert [name for name in FIGURES if name not in cli("plot", "--help").out] == []


def test_a_sketch_keeps_distances():
    points = np.random.default_rng(1).normal(size=(40, 768)).astype(np.float32)
    ratios = pdist(read_sketch(sketch(points))) / pdist(points)
    assert (ratios.mean(), ratios.std()) == pytest.approx((1, 0.09), abs=0.02)


def test_results_of_format_1_can_be_drawn(plot, tmp_path):
    earlier = json.loads((ROOT / "tests/data/format-1/results.json").read_bytes())
    stored = list(earlier.values())[-1]
    (tmp_path / "old").write_text(json.dumps(stored))
    (run,) = stored["results"]
    seed, (first, second, third) = run["initial_score"], (e["score"] for e in run["history"])
    (curve,) = axes_of("convergence", {"old": Results.model_validate(stored)}, "old").lines
    assert list(curve.get_ydata()) == [seed, seed, first, *[second] * 7, third]
    assert plot("trail old").status == 0
    texts = [text.strip() for text in ElementTree.parse(tmp_path / "f.svg").getroot().itertext()]
    assert f"{third:.3f}|The dog|as|saw little the Mr" in "|".join(filter(None, texts))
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
        ("steps dream", "has no steps"),
        ("steps sweep", "'layer=1 unit=0', 'layer=1 unit=4'"),
        ("drop-off dream", "dream has none"),
        ("convergence sweep", "plot its steps"),
        ("dreamed-words search", "not from `dream` or `restyle`"),
        ("front search", "has no front"),
    ],
)
def test_a_figure_that_the_results_cannot_give_is_refused(plot, tmp_path, command, cause):
    done = plot(command)
    assert (done.status, cause in done.err) == (2, True), done.err
    assert not (tmp_path / "f.png").exists()
