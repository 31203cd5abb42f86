"""What the page shows of a job's results, against what the API says."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from contrasent.core.files import ResponseMap
from contrasent.core.sentence import Sentence
from contrasent.io.materials import dump_map
from tests.page.actions import downloaded
from tests.support.api import finished, submit

SEED = "Well,  it is far too late !”"
WORDS = ["the", "far", "too", "late", "It", "naive", "window", "of", "is"]
CORPUS = ["It is late.", "We left early.", "He is here.", "They ran home.", "You know it."]
# The lowest contrast of the words' ink with their shade, by WCAG's formula.
CONTRAST = """words => {
  const canvas = document.createElement("canvas").getContext("2d");
  const light = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
      (value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  return words.map(getComputedStyle).map((s) => light(s.backgroundColor) / light(s.color));
}"""


@pytest.fixture
def measure(models):
    return {"models": models, "weights": [3, 1], "vocabulary": WORDS}


@pytest.fixture
def search(measure):
    return {
        "kind": "synthesize",
        "sentences": [SEED],
        "max_evaluations": 15,
        "fluency": False,
        **measure,
    }


def scored(gateway, sentence, **measure):
    job_id = submit(gateway, kind="score", sentences=[sentence], **measure)
    return finished(gateway, job_id)["results"][0]


def shown(number, digits=3):
    return f"{number:.{digits}f}".replace("-", "\N{MINUS SIGN}")


def expect_shaded(page, label, result):
    words = page.get_by_role("toolbar", name=label).get_by_role("button")
    pairs = zip(Sentence.parse(result["sentence"]).words, result["positions"], strict=True)
    expect(words).to_have_text([f"{word} {shown(value, 2)}" for word, value in pairs])
    return words


def percent(value):
    return f"{value:.1%}" if value >= 0.0005 else "<0.1%"


def test_shading_predictions_and_the_trail_are_the_apis(page, gateway, show, search, measure):
    (result,) = show(**search)["results"]
    seed = scored(gateway, SEED, **measure)
    words = expect_shaded(page, "Seed", seed)
    expect_shaded(page, "Result", result)
    expect(page.locator(".score")).to_have_text([shown(seed["score"]), shown(result["score"])])
    expect(page.locator(".key")).to_contain_text("0.56")  # the entropy of the weights
    contrasts = np.array(words.evaluate_all(CONTRAST))
    assert contrasts[np.argmax(seed["positions"])] == contrasts.min() < contrasts.max()
    words.first.evaluate("word => word.style.setProperty('--value', 0.57)")
    assert min(words.evaluate_all(CONTRAST)) > 4.5

    for place in (0, 5):
        words.nth(place).click()
        asked = {"prefixes": [Sentence.parse(SEED).prefixes()[place]], "vocabulary": WORDS}
        for model in measure["models"]:
            answer = gateway.post("/v1/next-word", json=asked | {"model": model}).json()
            both = np.exp([answer["absolute_log_probs"][0], answer["log_probs"][0]]).T.tolist()
            rows = [
                re.compile(rf"^{w}( ◂)?{percent(chance)}{percent(share)}$")
                for (chance, share), w in sorted(zip(both, WORDS, strict=True), reverse=True)[:3]
            ]
            table = page.get_by_role("table", name=model)
            expect(table.locator("tbody tr:nth-child(-n+3)")).to_have_text(rows)

    page.get_by_role("button", name="Trail of edits").click()
    steps = page.get_by_role("list", name="Edits").get_by_role("listitem")
    expect(steps).to_have_count(len(result["trail"]) + 1)
    for number, step in enumerate(result["trail"], 1):
        added = steps.nth(number).locator("ins").all_inner_texts()
        word = Sentence.parse(step["sentence"]).words[step["position"] :][:1]
        assert added == ([] if step["edit"] == "delete" else list(word))
    assert result["trail"]
    curve = page.get_by_role("img", name="Convergence")
    expect(curve).to_have_accessible_name(re.compile(f"to {shown(result['score'])}$"))
    expect(curve).to_contain_text("evaluations")
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_hand_edit_is_scored_as_its_job_scores(page, gateway, show, measure):
    measure |= {"objective": "cosine"}
    expected = scored(gateway, "It is, after all, early.", **measure)
    show(kind="score", sentences=[SEED], **measure)
    page.get_by_role("button", name="Edit by hand").click()
    text, panel = page.get_by_label("Your version"), page.get_by_role("region", name="Edit by hand")
    text.fill("...")
    text.press("Enter")
    expect(panel.get_by_role("alert")).to_contain_text("has no words")
    text.fill(expected["sentence"])
    text.press("Enter")
    expect_shaded(page, "Yours", expected)
    expect(panel.locator(".score")).to_have_text(shown(expected["score"]))


def test_a_hand_edit_is_scored_with_its_jobs_maps(page, gateway, show, tiny_model):
    info, rng = tiny_model("bert").info(), np.random.default_rng(0)
    tensors = [rng.normal(size=shape).astype(np.float32) for shape in (16, (16, 2), 2)]
    fitted = ResponseMap(info.name, info.revision, "masked", 1, "mean", ("x", "y"), *tensors)
    maps = [gateway.post("/v1/maps", content=dump_map(fitted)).json()["hash"]]
    measure = {"models": [info.name], "maps": maps, "objective": "suppress", "response": "y"}
    other = show(kind="score", sentences=CORPUS[:2], vocabulary_size=5, **measure)["results"][1]
    page.get_by_role("button", name="Edit by hand").first.click()
    page.get_by_label("Your version").fill(other["sentence"])
    page.keyboard.press("Enter")
    expect(page.locator(".outcome .score")).to_have_text(shown(other["score"]))


def test_vetoes_are_kept_by_the_gateway_and_reach_the_downloads(page, gateway, show, measure):
    job_id = show(kind="score", sentences=["Café is shut.", "We left."], **measure)["id"]
    for item in range(2):
        page.get_by_role("button", name="Veto", exact=True).first.click()
        expect(page.get_by_role("article").nth(item)).to_contain_text("Vetoed")
    page.get_by_role("button", name="Undo veto").last.click()
    expect(page.get_by_role("button", name="Undo veto")).to_have_count(1)
    path = f"/v1/jobs/{job_id}/results"
    assert (
        downloaded(page, "CSV").splitlines()
        == ("\ufeff" + gateway.get(f"{path}?format=csv").text.removeprefix("\ufeff")).splitlines()
    )
    assert json.loads(downloaded(page, re.compile("JSON$"))) == gateway.get(path).json()
    rows = map(json.loads, downloaded(page, "JSON Lines").splitlines())
    assert [row["vetoed"] for row in rows] == [True, False]


def test_a_run_that_finds_nothing_better_says_so(page, show, search):
    (result,) = show(**search, edits=["delete"], min_words=6)["results"]
    assert result["unchanged"]
    expect(page.get_by_text("still the seed: nothing better was found")).to_be_visible()
    expect(page.get_by_role("article")).to_contain_text(result["warnings"][0])
    least = min(map(min, result["coverage"]))
    expect(page.locator("#view")).to_contain_text(f"least coverage{least:.2f}")
    expect(page.locator("#view")).not_to_contain_text("error bound")


def test_a_bound_on_the_error_is_shown_if_it_is_loose(page, show, search):
    show(**search, tolerance=0.02)
    expect(page.locator("#view")).to_contain_text("error bound (total variation)0.02")


def test_a_dream_drifts_and_a_hand_edit_has_its_neurons_activation(page, show, models):
    neuron = {"model": models[1], "layer": 2, "unit": [3, 5], "site": "mlp"}
    method = {"method": "sleeptalk", "steps": 4, "every": 2, "rate": 0.2}
    result = show(kind="dream", sentences=["It is late."], **neuron, **method)["results"][1]
    item = page.get_by_role("article").last
    item.get_by_role("button", name="Watch it drift").click()

    def expect_frame(frame):
        expect(item.locator(".drift .text")).to_have_text(Sentence.parse(frame["sentence"]).text)
        numbers = [shown(frame["bleu"], 1), shown(frame["score"]), shown(frame["embedding_score"])]
        expect(item.locator(".drift dd")).to_have_text([str(frame["step"]), *numbers])

    item.get_by_role("slider").press("ArrowRight")
    expect_frame(result["frames"][1])
    item.get_by_role("button", name="Play").click()
    expect_frame(result["frames"][2])
    expect(item.get_by_role("button", name="Play")).to_be_visible()
    item.get_by_role("button", name="Edit by hand").click()
    item.get_by_label("Your version").fill("It is late.")
    item.get_by_role("button", name="Score it").click()
    expect(item.locator(".outcome .score")).to_have_text(shown(result["initial_activation"]))


def test_every_other_kind_of_job_opens(page, gateway, show, models):
    style = gateway.post("/v1/styles", content=b"Go ye hence, said he.").json()["hash"]
    seed, brief = {"sentences": CORPUS[:1]}, {"max_evaluations": 3, "fluency": False}
    cohort, one = {"models": models, "vocabulary_size": 9}, {"model": models[1]}
    grid = {"grid": {"objective": ["jsd", "cosine"]}, "search": brief | {"sampler": "random"}}
    neuron = one | {"layer": 1, "unit": 0}
    jobs = {
        "compare": seed | cohort | grid,
        "mine": cohort,
        "pairs": seed | cohort | brief | {"readout": "uncorrected"},
        "natural-pairs": {"models": models, "readout": "uncorrected"},
        "surprisal": seed | one,
        "dream": seed | neuron | brief,
        "excite": neuron,
        "restyle": seed | one | {"style": style, "method": "sleeptalk", "steps": 1},
    }
    for kind, job in jobs.items():
        results = show(**{"kind": kind, "sentences": CORPUS} | job)["results"]
        expect(page.get_by_role("heading", level=1)).to_have_text(
            kind.replace("-", " ").capitalize()
        )
        assert results
        numbers = [shown(result.get("score", result.get("log_prob"))) for result in results]
        expect(page.get_by_role("article")).to_contain_text(numbers)
        expect(page.get_by_text(re.compile("shading…"))).to_have_count(0)
        page.locator(".openers button").evaluate_all("all => all.forEach((one) => one.click())")
        assert not re.search(r"undefined|null|NaN|\[object|not shaded", page.inner_text("#view"))
        if kind == "natural-pairs":
            page.get_by_text("Veto", exact=True).first.click()
            expect(page.get_by_role("article").first).to_contain_text("Vetoed")
        if kind == "compare":
            expect(page.get_by_role("rowheader")).to_have_text(
                ["objective=jsd", "objective=cosine"]
            )


def test_the_page_splits_sentences_as_the_core_does(page, gateway):
    texts = [SEED, "cafe\u0301\u00a0x\x85y\x1fz\ufeffw . . .", "a - b", "(Yes) 3%", "«Oui» ?"]
    texts += [f"It is{mark}" for mark in ".…-%#“„«」「।؟¿"]
    page.goto(f"{gateway.url}/#")
    script = "async (texts) => texts.map((await import('./page/sentence.js')).parse)"
    assert page.evaluate(script, texts) == [
        {
            "words": list(one.words),
            "prefixes": one.prefixes(),
            "closing": one.closing,
            "text": one.text,
        }
        for one in map(Sentence.parse, texts)
    ]
