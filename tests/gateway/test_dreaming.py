"""`dream`, `restyle` and `excite` over REST, the client and the command line."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from contrasent.client import Client, InputError
from contrasent.http.dreaming import PATH
from tests.support.api import client_for, problem
from tests.support.fakes import SEEDS
from tests.support.gateway import on_server
from tests.support.servers import wait_for

STYLE = "And he said unto them, Go ye hence.\n"
SLEEPTALK = "--method sleeptalk --steps 12 --every 5"
FLUENT = "--max-evaluations 20 --judge none --proposer {model}"


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (f"dream --layer 1,2 --unit 3 --head 1 {SLEEPTALK}", "BLEU 50 at step"),
        (f"dream --layer 2 --unit 3 --site mlp {FLUENT}", "activation"),
        (f"restyle --style {{style}} --start random {SLEEPTALK}", "embeddings"),
        (f"restyle --style {{style}} --layers 1 --evidence -9 {FLUENT}", "style"),
        ("mine --layer 1 --unit 0 --position -1", "The top 1 of 1"),
    ],
)
def test_a_command_gives_the_same_in_process_and_on_the_stack(
    cli, gateway, cohort, tmp_path, command, shown
):
    (tmp_path / "style.txt").write_text(STYLE + str(tmp_path))  # one that no service holds yet
    words = command.format(model=cohort[1], style=tmp_path / "style.txt").split()
    words += ["--model", cohort[1], SEEDS[0]]
    here = cli(*words, "--output", tmp_path / "here.json")
    assert (here.status, shown in here.out) == (0, True), here.err

    there = on_server(cli, gateway, *words, "--json")
    assert there.status == 0, there.err
    found = json.loads(there.out)["results"]
    assert found == json.loads((tmp_path / "here.json").read_bytes())["results"]
    assert found[0]["score"]


def test_the_client_uploads_a_style_and_names_one_model(gateway, cohort):
    with Client(gateway.url) as client:
        style = client.upload("styles", STYLE.encode())
        fields = {"model": cohort[1], "judge": cohort[0], "style": style, "max_evaluations": 2}
        job = client.submit("restyle", SEEDS[:1], **fields)
        gateway.work()
        assert client.results(job).results[0].style_loss > 0
        with pytest.raises(InputError, match="no kind of file"):
            client.upload("jobs", b"")
    assert [j["id"] for j in gateway.get("/v1/jobs?kind=restyle&limit=1").json()["jobs"]] == [
        job.id
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"layer": [1, 3]}, "no layer 3; choose from 1 to 2"),
        ({"unit": 16}, "choose from 0 to 15"),
        ({"position": 40}, "no position 40"),
        ({"method": "sleeptalk"}, "causal model, with no head"),
        ({"sentences": ["a.b.c.d.e.f.g.h.i.j " * 99]}, "shorten it"),
        ({"kind": "excite", "layer": 0}, "no layer 0"),
        ({"model": "nobody/nothing"}, "nobody/nothing"),
    ],
)
def test_the_gateway_refuses_at_once_what_the_model_would(gateway, cohort, change, cause):
    job = {"kind": "dream", "sentences": SEEDS[:1], "model": cohort[0], "layer": 1, "unit": 0}
    unjudged = {} if {"method", "kind"} & change.keys() else {"fluency": False}
    assert cause in problem(gateway.post("/v1/jobs", json=job | unjudged | change))


def test_a_request_for_scores_waits_for_one_gradient_step_at_most(services, cohort, tiny_model):
    model, passes, stepping = tiny_model("bert"), [], threading.Event()
    model.dreamer()

    def note(_, inputs):
        passes.append("step" if inputs[0].requires_grad else "read")
        if not stepping.is_set():
            stepping.set()
            wait_for(lambda: len(model.turns._line) == 2, 20)

    stride = {"text": SEEDS[0], "steps": 20, "rate": 0.01, "normalize": True}
    body = {"targets": [{"layer": 2, "unit": 0}], **stride}
    with (
        model._readout.encoder.encoder.layer[0].register_forward_pre_hook(note),
        client_for(services[cohort[1]]) as client,
        ThreadPoolExecutor() as pool,
    ):
        dreaming = pool.submit(client.post, f"{PATH}/ascend", json=body)
        assert stepping.wait(20)
        assert client.post("/v1/word-log-probs", json={"sentences": ["Go"]}).is_success
        assert dreaming.result().is_success
    assert passes[:22] == ["step", "read", *["step"] * 19, "read"]
