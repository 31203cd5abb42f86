"""Every kind of job gives the results, rows and table that are pinned."""

import pytest

from contrasent.core.files import file_hash
from contrasent.tasks.task import parse_spec
from tests.support.fakes import SEEDS, in_process, map_for, with_maps
from tests.support.golden import assert_pinned

STYLE = b"And the people went up unto the hill. And they saw that it was good.\n" * 3
MAPS, MAP_FILES = with_maps(map_for("a"), map_for("b"))
TWO = {"sentences": SEEDS[:2], "columns": {"id": ["x1", "x2"], "score": [1, None]}}
CORPUS = {"sentences": [*SEEDS, SEEDS[0], "?!", "Too short."], "min_words": 3, "top": 3}
CORPUS["columns"] = {"item": list(range(100, 100 + len(CORPUS["sentences"])))}
COHORT = {"models": ["a", "b"], "vocabulary_size": 100}
FEW = {"max_evaluations": 120}
NEURON = {"model": "a", "layer": 1, "unit": 2}
STYLED = {"model": "a", "style": file_hash(STYLE)}
GRID = {"grid": {"acceptance": ["greedy", "annealing"]}, "search": {"max_evaluations": 12}}
JOBS = {
    "score": ("score", TWO, COHORT),
    "score-brain": ("score", TWO, COHORT, MAPS, {"objective": "brain"}),
    "synthesize": ("synthesize", TWO, COHORT, {"max_evaluations": 400, "seed": 3}),
    "synthesize-thesis": ("synthesize", TWO, COHORT, {"preset": "thesis", "max_evaluations": 20}),
    "synthesize-unjudged": ("synthesize", TWO, COHORT, FEW, {"judge": "none", "weights": [1, 3]}),
    "compare": ("compare", TWO, COHORT, GRID),
    "mine": ("mine", CORPUS, COHORT),
    "excite": ("excite", CORPUS, NEURON),
    "surprisal": ("surprisal", TWO, {"model": "a"}),
    "pairs": ("pairs", TWO, COHORT, FEW),
    "pairs-unjudged": ("pairs", TWO, FEW, {"accept": "a", "reject": "b", "judge": "none"}),
    "natural-pairs": ("natural-pairs", CORPUS, {"models": ["a", "b", "c"]}),
    "dream": ("dream", TWO, NEURON, FEW, {"unit": [0, 1]}),
    "dream-sleeptalk": ("dream", TWO, NEURON, {"method": "sleeptalk", "steps": 20, "rate": 0.1}),
    "restyle": ("restyle", TWO, STYLED, FEW, {"evidence": -5}),
    "restyle-paper": ("restyle", TWO, STYLED, {"preset": "paper", "steps": 20}),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_job_gives_what_is_pinned(name, request):
    kind, *parts = JOBS[name]
    given = {"kind": kind} | {field: value for part in parts for field, value in part.items()}
    spec = parse_spec(given).with_defaults("a", "j")
    found = in_process(spec, files=[STYLE, *MAP_FILES])
    table = found.text().splitlines()
    made = {
        "document": found.model_dump(mode="json"),
        "rows": found.rows(),
        "table": table[:3] if kind == "compare" else table,  # its seconds follow
    }
    assert found.status == "succeeded"
    assert_pinned(request, f"jobs/{name}", made)
