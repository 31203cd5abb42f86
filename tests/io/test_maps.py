import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from contrasent.core.errors import InputError
from contrasent.io.materials import dump_map, parse_map
from tests.support.fakes import map_for
from tests.support.servers import ROOT

FILE = dump_map(map_for("a"))


def described(**changes):
    about = {"format": 1, "model": "a", "revision": "1", "family": "masked", "layer": 1}
    about |= {"pooling": "mean", "responses": ["left", "right", "both"], **changes}
    return safetensors.numpy.save(safetensors.numpy.load(FILE), {"contrasent": json.dumps(about)})


def test_a_map_of_format_1_opens_whole():
    """The fixture was written by version 0.2.0, and must never be written again."""
    found = parse_map((ROOT / "tests/data/format-2/map.safetensors").read_bytes(), "it")
    assert (found.model, found.revision, found.family) == ("a", "1", "masked")
    assert (found.layer, found.pooling, found.responses) == (2, "last", ("left", "Größe"))
    assert found.predict(np.array([2, 2, 2, 2, 2])).tolist() == [20.5, 24.0]


def test_a_map_reads_back_and_is_always_the_same_bytes():
    assert dump_map(parse_map(FILE, "it")) == FILE == dump_map(parse_map(described(), "it"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a response map"),
        (FILE[:-3], "not a whole one"),
        (pickle.dumps({"format": 1}), "not a response map"),
        (safetensors.numpy.save({"weights": np.zeros(3)}), "not a response map"),
        (described(format=2), "a newer contrasent wrote it"),
        (described(layer=0), "`layer`: input should be"),
        (described(responses=["one"]), "damaged in its weights"),
        (dump_map(replace(map_for("a"), means=np.full(3, np.nan))), "damaged in its means"),
    ],
    ids=range(8),
)
def test_any_other_file_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        parse_map(content, "it")
