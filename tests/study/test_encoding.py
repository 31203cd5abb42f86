import json

import numpy as np
import pytest

from contrasent.core.errors import InputError
from contrasent.core.files import fingerprint
from contrasent.core.sentence import Sentence, parse_all
from contrasent.core.wordlist import words_by_frequency
from contrasent.io.lists import Responses
from contrasent.io.materials import parse_map
from contrasent.study.encoding import distinct_sentences, fit_map
from tests.support.fakes import HashModel


def measured(values, texts=None):
    texts = texts or words_by_frequency()[: len(values)]
    names = [f"r{number}" for number in range(values.shape[1])]
    return Responses([Sentence((text,)) for text in texts], names, values, [])


def fit(states, values):
    layers = range(1, states.shape[1] + 1)
    return fit_map(HashModel("a").info(), layers, "last", states, measured(values), 5, 0)


def test_a_linear_response_is_traced_to_its_layer_and_recovered_in_its_own_unit():
    rng = np.random.default_rng(0)
    states = rng.normal(3, [1, 10, 0.1, 1, 0], size=(300, 3, 5)).astype(np.float32)
    truth = (states[:, 1] - 3) @ [100, 10, 0, -100, 0] + 500
    values = np.column_stack([truth + rng.normal(0, 100, 300), rng.normal(size=300)])
    found = fit(states, values)
    assert found.map.layer == 2
    assert np.std(found.map.predict(states[:, 1])[:, 0] - truth) < 25
    assert found.map.predict(states[:, 1])[:, 0].mean() == pytest.approx(values[:, 0].mean())
    assert found.responses[0].r == pytest.approx(np.corrcoef(truth, values[:, 0])[0, 1], abs=0.02)
    assert [layer.responses[0].r > 0.5 for layer in found.layers] == [False, True, False]


def test_noise_is_not_predicted_however_many_layers_and_units_there_are():
    rng = np.random.default_rng(0)
    fits = [fit(rng.normal(size=(40, 12, 60)), rng.normal(size=(40, 1))) for _ in range(8)]
    best_layers = [max(layer.responses[0].r for layer in one.layers) for one in fits]
    assert np.mean([one.responses[0].r for one in fits]) < 0.05 < np.mean(best_layers)


def test_copies_of_a_sentence_are_averaged():
    texts = [*words_by_frequency()[:10]] * 2
    found = distinct_sentences(measured(np.arange(20.0)[:, None], texts), 5)
    assert found.values[:, 0].tolist() == list(range(5, 15))
    with pytest.raises(InputError, match="has 10 distinct sentences"):
        distinct_sentences(found, 11)


def test_a_map_is_not_saved_in_a_unit_too_large_for_a_search(cli, tmp_path):
    rows = [f"It is {word}.,{n}e-6" for n, word in enumerate(words_by_frequency()[:12])]
    (tmp_path / "volts.csv").write_text("\n".join(["sentence,Cz", *rows]))
    flags = ["--model", "a", "--save", tmp_path / "a.safetensors"]
    assert "'Cz' has an SD of 3.5e-06" in cli("encode", tmp_path / "volts.csv", *flags).err


def test_encode_saves_a_map_that_a_search_can_drive(cli, cohort, tiny_model, tmp_path):
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(words_by_frequency()[:300], 4)) for _ in range(130)]

    def response(texts):
        return tiny_model("gpt2").hidden_states(parse_all(texts), [1], "last")[:, 0, 3] + 7

    rows = (
        f"{n},{text},{value}"
        for n, (text, value) in enumerate(zip(texts, response(texts), strict=True))
    )
    table, saved = tmp_path / "table.csv", tmp_path / "map.safetensors"
    table.write_text("\n".join(["n,Sentence,area", *rows]))
    done = cli("encode", table, "--model", cohort[0], "--save", saved, "--json")
    found = json.loads(done.out)
    assert (found["layer"], found["sentences"]) == (1, 130)
    assert found["responses"] == [{"name": "area", "r": pytest.approx(1, abs=1e-3)}]
    assert "Not taken as responses: n" in done.err
    marks = parse_map(saved.read_bytes(), "it").fitted_on
    assert set(marks) == set(map(fingerprint, parse_all(texts)))
    assert "no layer 3" in cli("encode", table, "--model", cohort[0], "--layer", 3).err

    drive = ["--objective", "drive", "--response", "area", "--map", saved, "--json"]
    search = ["synthesize", "It is late", "--sampler", "random", "--max-evaluations", 15, *drive]
    (result,) = json.loads(cli(*search, "--models", cohort[0]).out)["results"]
    assert result["score"] == pytest.approx(response([result["sentence"]])[0], abs=0.05)
    assert result["score"] > result["initial_score"]
    assert "no map was fitted on" in cli(*search, "--models", cohort[2]).err
