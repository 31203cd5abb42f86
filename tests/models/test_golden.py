"""Nine real models against distributions that were computed independently, from the definitions."""

import json
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

from contrasent.core.vocabulary import Vocabulary
from contrasent.tasks.score import ScoreSpec
from tests.support.fakes import in_process
from tests.support.tiny import load

pytestmark = pytest.mark.download

GOLDEN = json.loads((Path(__file__).parents[1] / "data/golden/next-word.json").read_bytes())
WORDS = Vocabulary.of(GOLDEN["words"])
OTHERS = ["No", "When the long winter was over at last, they all went down to the river and"]


@pytest.fixture(scope="module")
def loaded():
    """From a name to its model, without a cache. Those of the cohort are loaded only once."""
    fresh = partial(load, cache_megabytes=0)
    kept = cache(fresh)
    return lambda name: (kept if name in GOLDEN["cohort"] else fresh)(name)


@pytest.mark.parametrize("name", GOLDEN["models"])
def test_distributions_agree_alone_and_in_any_batch(loaded, name):
    golden, prefixes = GOLDEN["models"][name], GOLDEN["prefixes"]
    model = loaded(name)
    assert model.info().family == golden["family"]
    assert list(model.info().tail or ()) == golden.get("tail_tokens", [])
    assert model.info().method == ("plain" if golden["family"] == "masked" else "tree")

    alone = np.concatenate([model.next_word([prefix], WORDS) for prefix in prefixes])
    mixed = model.next_word([*OTHERS, *prefixes[::-1]], WORDS)[:1:-1]
    for found in (alone, mixed):
        np.testing.assert_allclose(found, golden["log_probs"], rtol=0, atol=5e-3)


def test_scores_agree_alone_and_in_any_batch(loaded):
    models = {name: loaded(name) for name in GOLDEN["cohort"]}
    golden = {entry["sentence"]: entry for entry in GOLDEN["scores"]}
    first, second = golden
    for sentences in ([first], [second], [second, "No.", first + "."]):
        spec = ScoreSpec(sentences=sentences, models=list(models), vocabulary=GOLDEN["words"])
        for text, result in zip(sentences, in_process(spec, models).results, strict=True):
            if text != "No.":
                expected = golden[text.rstrip(".")]
                assert result.score == pytest.approx(expected["score"], abs=1e-4)
                assert result.positions == pytest.approx(expected["positions"], abs=1e-4)
