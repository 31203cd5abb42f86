"""Of the kind and the option that test_adding.py adds. Only it runs these."""

import json

import pytest
from playwright.sync_api import expect

from contrasent import api
from contrasent.scoring.app import create_app
from contrasent.tasks.task import parse_spec
from tests.support.api import submit
from tests.support.browser import browser, page_in
from tests.support.gateway import gateway_for
from tests.support.servers import serving

TEXT = "It is late."


@pytest.fixture
def model(tiny_folder):
    return tiny_folder("gpt2")


@pytest.fixture
def cost(model):
    return -api.local().surprisal(TEXT, model=model).results[0].log_prob / 3 / 2


def test_in_python(model, cost):
    frame = api.local().word_cost(TEXT, model=model, unit_size=2).to_pandas()
    assert list(frame.score) == pytest.approx([cost])


def test_on_the_command_line(cli, model, cost):
    assert "Give the cost of a word" in cli("--help").out
    assert "How many nats make a unit." in cli("word-cost", "--help").out
    assert f"{cost:.4f}" in cli("word-cost", TEXT, "--model", model, "--unit-size", 2).out


def test_over_rest_and_on_the_page(model, cost, tiny_model, redis_url, tmp_path):
    with (
        serving(create_app(tiny_model("gpt2"))) as service,
        gateway_for({model: service}, tmp_path, redis_url) as gateway,
        browser() as chromium,
        page_in(chromium) as page,
    ):
        job = submit(gateway, kind="word-cost", sentences=[TEXT], model=model, unit_size=2)
        gateway.work()
        row = json.loads(gateway.get(f"/v1/jobs/{job}/results?format=jsonl").text)
        assert row["score"] == pytest.approx(cost)
        assert gateway.get("/v1/jobs?kind=word-cost").json()["total"] == 1
        assert "WordCostSpec" in gateway.get("/openapi.json").json()["components"]["schemas"]
        page.goto(gateway.url)
        page.locator("#jobs").get_by_text("Word cost").click(timeout=30_000)
        expect(page.locator("#view")).to_contain_text("What a word costs.", timeout=30_000)
        expect(page.get_by_role("article")).to_contain_text(f"{cost:.3f}", timeout=30_000)


def test_the_option_reaches_every_search(cli):
    own = {
        "synthesize": {"models": ["a", "b"]},
        "compare": {"models": ["a", "b"], "grid": {"seed": [1]}},
        "pairs": {"models": ["a", "b"]},
        "dream": {"layer": 1, "unit": 1},
        "restyle": {"style": "hash"},
    }
    for kind, fields in own.items():
        spec = parse_spec({"kind": kind, "sentences": [TEXT], "daring": 9, **fields})
        assert [search.daring for search in spec.searches()] == [9]
    assert "--daring N" in cli("dream", "--help-all").out
