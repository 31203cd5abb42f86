"""Submitting and following jobs, in a browser."""

import json
import re

import pytest
from playwright.sync_api import expect
from starlette.responses import Response

from contrasent.core.errors import ModelError
from contrasent.http.access import LOOPBACK, free_port
from contrasent.runners import score
from tests.support.api import TOKEN, client_for, submit
from tests.support.gateway import gateway_app
from tests.support.servers import serving

MARKUP = '<img/src=x/onerror="boom()"><i>'


@pytest.fixture
def form(page, gateway):
    page.goto(gateway.url)
    page.get_by_role("checkbox", name="absent").uncheck()
    page.get_by_text("More settings").click()
    page.get_by_label("Vocabulary size").fill("20")
    return page


def file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def status(page):
    return page.locator(".progress .status")


def started(page, gateway):
    """Starts the form's job, and gives its spec."""
    page.get_by_role("button", name="Start the job").click()
    page.wait_for_url("**/#job=*")
    return gateway.get(f"/v1/jobs/{page.url.partition('=')[2]}/results").json()["spec"]


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("node => node === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {target}")


def test_from_pasting_to_a_veto_by_keyboard_alone(page, gateway, models):
    page.goto(gateway.url)
    absent, keys = page.get_by_role("checkbox", name="absent"), page.keyboard
    expect(absent).to_have_accessible_name(re.compile("not ready"))
    tab_to(page, page.get_by_label("One a line"))
    keys.insert_text("It is far too late.\n")
    tab_to(page, absent)
    keys.press("Space")
    tab_to(page, page.get_by_label("Limit", exact=True))
    keys.type("4")
    keys.press("Tab")
    keys.press("ArrowDown")
    tab_to(page, page.get_by_text("More settings"))
    for key in ("Enter", "Tab", "7", "Tab", "9", "Enter"):
        keys.press(key)

    expect(status(page)).to_contain_text("Done")
    expect(page.get_by_role("heading", name="Synthesize")).to_be_focused()
    path = f"/v1/jobs/{page.url.partition('=')[2]}/results"
    wanted = {"models": models, "max_evaluations": 4, "seed": 7, "vocabulary_size": 9}
    assert gateway.get(path).json()["spec"].items() >= wanted.items()

    tab_to(page, page.get_by_role("button", name="Veto"))
    keys.press("Enter")
    expect(page.get_by_role("button", name="Undo veto")).to_be_focused()
    seed, result = (page.get_by_role("toolbar").nth(n).get_by_role("button") for n in (0, 1))
    for key, place in (("Tab", 0), ("End", 4), ("ArrowRight", 4), ("ArrowLeft", 3)):
        keys.press(key)
        expect(seed.nth(place)).to_be_focused()
    keys.press("Enter")
    expect(page.locator(".predictions q")).to_have_text("It is far too")
    keys.press("Escape")
    expect(page.locator(".predictions")).to_be_hidden()
    keys.press("Tab")
    expect(result.first).to_be_focused()
    assert result.first.evaluate("node => getComputedStyle(node).outlineStyle") == "solid"


def test_an_ambiguous_file_is_settled_and_users_text_stays_text(form, gateway):
    rows = [f"id\tfirst\t{MARKUP}", f"{MARKUP}\tWe left early.\tIt is {MARKUP} late."]
    form.get_by_label("Score", exact=False).first.check()
    form.get_by_label("Or a file").set_input_files(file(f"{MARKUP[-3:]}.tsv", "\n".join(rows)))
    reader = form.locator("#sentence-reader")
    expect(reader.get_by_role("alert")).to_contain_text(re.compile(r"<i>\.tsv.*“column”"))
    reader.get_by_label("column", exact=True).fill("3")
    reader.get_by_label("header").select_option("true")
    expect(reader.get_by_role("status")).to_contain_text(f"1 sentence: It is {MARKUP} late.")
    form.get_by_label("Your own vocabulary").set_input_files(file("words.txt", "nan\nnull\n<i>\n"))

    spec = started(form, gateway)
    assert (spec["kind"], spec["vocabulary"]) == ("score", ["nan", "null", "<i>"])
    item = form.get_by_role("article")
    expect(item.get_by_role("heading")).to_have_text(f"#1 · {MARKUP}")
    expect(item.locator(".facts")).to_contain_text("We left early.")
    item.get_by_role("toolbar").get_by_role("button", name=MARKUP).click()
    expect(item.get_by_role("rowheader", name="<i>")).to_have_count(2)
    expect(form.locator("#jobs .excerpt").first).to_have_text(f"It is {MARKUP} late.")
    expect(form.locator("i, main img, nav img, #models b b")).to_have_count(0)


def test_a_refusal_loses_nothing_and_a_lost_answer_makes_one_job(form, gateway):
    start, text = form.get_by_role("button", name="Start the job"), form.get_by_label("One a line")
    error, before = form.locator(".submission .error"), gateway.get("/v1/jobs").json()["total"]
    form.get_by_label("Score", exact=False).first.check()
    text.fill("It is late.")
    form.get_by_role("checkbox").first.uncheck()
    start.click()
    expect(error).to_contain_text("needs at least two models")
    expect(error).to_be_in_viewport()
    form.get_by_role("checkbox").first.check()

    form.route("**/v1/jobs", lambda route: (route.fetch(), route.abort()), times=1)
    start.click()
    expect(error).to_contain_text(re.compile("does not answer|cut off"))
    assert started(form, gateway)["sentences"] == ["It is late."]
    assert gateway.get("/v1/jobs").json()["total"] == before + 1
    form.go_back()
    expect(text).to_have_value("It is late.")


def test_each_kind_of_the_form_sends_only_its_own_settings(form, gateway, models):
    def kind(name):
        form.get_by_role("link", name="New job").click()
        form.get_by_role("radio", name=name).check()

    with gateway.worker_away:
        form.get_by_label("One a line").fill("It is late.")
        form.get_by_label("Preset").select_option("thesis")
        expect(form.get_by_text("has no budget")).to_be_visible()
        lexicon = file("lexicon.csv", "Word,Dom_PoS_SUBTLEX\nlate,Adverb\n")
        form.get_by_label("Lexicon", exact=True).set_input_files(lexicon)
        spec = started(form, gateway)
        assert (spec["preset"], spec["sampler"], spec["time_limit"]) == ("thesis", "masked-pos", 60)
        kind("Pairs")
        assert (
            started(form, gateway).items()
            >= {"kind": "pairs", "models": models, "fluency": False}.items()
        )
        kind("Restyle")
        form.get_by_label("Reference text").set_input_files(file("style.txt", "Go ye hence."))
        assert gateway.get(f"/v1/files/{started(form, gateway)['style']}").text == "Go ye hence."
        kind("Dream")
        form.get_by_label("Method").select_option("sleeptalk")
        form.get_by_label("Steps").fill("5")
        form.get_by_label("Unit").fill("0-1, 3")
        wanted = {"model": models[1], "layer": [1], "unit": [0, 1, 3], "steps": 5}
        assert started(form, gateway).items() >= wanted.items()
        for job in gateway.get("/v1/jobs?status=queued").json()["jobs"]:
            gateway.post(f"/v1/jobs/{job['id']}/cancel")


def test_a_job_waits_is_cancelled_fails_and_is_retried(page, gateway, models, monkeypatch):
    def failing(spec, run, files, runner=score.runner):
        if run.index == 1:
            raise ModelError(f"{MARKUP} broke")
        return runner(spec, run, files)

    job = {"kind": "score", "sentences": ["It is late.", "We left."], "vocabulary_size": 5}
    page.goto(f"{gateway.url}/#job={submit(gateway, **job, models=[models[0], '<b>absent'])}")
    expect(page.locator(".progress")).to_contain_text(re.compile("Waiting: .*<b>absent"))
    page.get_by_role("button", name="Cancel").click()
    expect(status(page)).to_contain_text("Cancelled")
    expect(page.get_by_role("button", name="Retry")).to_be_focused()

    with monkeypatch.context() as patch:
        patch.setattr(score, "runner", failing)
        page.goto(f"{gateway.url}/#job={submit(gateway, **job, models=models)}")
        expect(status(page)).to_contain_text("Failed")
    page.get_by_role("combobox", name="Show").select_option("failed")
    expect(page.get_by_role("article")).to_have_text([re.compile(f"#2.*{re.escape(MARKUP)} broke")])
    page.go_back()
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".progress")).to_contain_text("2 of 2 finished")
    expect(page.locator("#jobs [aria-current]")).to_contain_text("Done")
    page.goto(f"{gateway.url}/#job=unheard")
    expect(page.locator("#view").get_by_role("alert")).to_contain_text("there is no job 'unheard'")


def test_polling_leaves_the_focus_and_the_typing_alone(page, gateway, models):
    job = {
        "sentences": ["It is far too late."],
        "models": models,
        "vocabulary_size": 9,
        "fluency": False,
    }
    job_id = submit(gateway, kind="synthesize", **job, time_limit=600, patience=10**9)
    page.goto(f"{gateway.url}/#job={job_id}")
    page.get_by_role("button", name="Edit by hand").click()
    page.get_by_label("Your version").fill("Half a thou")
    expect(page.locator(".progress")).to_contain_text(re.compile(r"about \d+ min left"))
    gateway.post(f"/v1/jobs/{job_id}/cancel")
    expect(page.get_by_role("article")).to_contain_text("Cancelled")
    page.keyboard.type("ght")
    expect(page.get_by_label("Your version")).to_have_value("Half a thought")


def test_ten_thousand_sentences_come_by_the_page_and_never_stale(page, gateway):
    sentences = [f"It is {n}." for n in range(1, 10_001)]
    job = {"kind": "surprisal", "model": "<b>absent", "sentences": sentences}
    with gateway.worker_away:
        job_id = submit(gateway, **job)
        gateway.post(f"/v1/jobs/{job_id}/cancel")
    asked, held, items = [], [], page.get_by_role("article")
    page.on("request", lambda request: asked.append(request.url))
    page.route("**/entries?*&offset=10", lambda route: held.append(route))
    page.goto(f"{gateway.url}/#job={job_id}")
    with page.expect_request("**/entries?*&offset=10"):
        page.get_by_role("button", name="Next").first.click()
    with page.expect_event("requestfailed", lambda request: request.url.endswith("offset=10")):
        page.get_by_label("Page", exact=True).first.fill("1000")
        page.keyboard.press("Enter")
    expect(items.last).to_contain_text("It is 10000")
    assert page.url.endswith("&page=1000")
    expect(items).to_have_count(10)
    assert [url for url in asked if f"{job_id}/results" in url] == []


def behind_a_prefix(app):
    async def proxy(scope, receive, send):
        if scope["type"] != "http":
            await app(scope, receive, send)
        elif scope["path"].startswith("/lab/"):
            await app(scope | {"path": scope["path"].removeprefix("/lab")}, receive, send)
        else:
            await Response(status_code=404)(scope, receive, send)

    return proxy


def test_with_a_token_behind_a_proxy_and_through_a_restart(page, redis_url, tmp_path):
    def running():
        app = gateway_app(
            {"m": f"http://{LOOPBACK}:{free_port()}"}, tmp_path, redis_url, token=TOKEN
        )
        app.add_middleware(behind_a_prefix)
        return serving(app, port)

    port, asked, token = free_port(), [], page.get_by_label("Token", exact=True)
    page.on("request", lambda request: asked.append(request.url))
    with running() as url, client_for(f"{url}/lab", TOKEN) as client:
        job_id = submit(client, kind="surprisal", model="m", sentences=["It is late."])
        page.goto(f"{url}/lab/#job={job_id}")
        token.fill("not-the-token")
        token.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("That token is wrong")
        token.fill(f" {TOKEN} ")
        token.press("Enter")
        expect(status(page)).to_contain_text("Queued")
        with page.expect_download() as download:
            page.get_by_role("button", name="JSON", exact=True).click()
        assert json.loads(download.value.path().read_text())["spec"]["model"] == "m"
    expect(page.locator("#outage")).to_contain_text("Reconnecting")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#view")).to_contain_text("does not answer")
    with running() as url, client_for(f"{url}/lab", TOKEN) as client:
        client.post(f"/v1/jobs/{job_id}/cancel")
        expect(status(page)).to_contain_text("Cancelled")
        expect(page.locator("#outage")).to_be_empty()
        expect(page.locator("#view")).not_to_contain_text("does not answer")
    assert [a for a in asked if "/lab/" not in a or "token" in a.replace("token.js", "")] == []
    assert page.evaluate("[localStorage.length, Object.values(sessionStorage)]") == [0, [TOKEN]]
