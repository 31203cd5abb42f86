"""The exported page, in a browser. The tutorial's test takes the forced choice from end to end."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from contrasent.io.trials import Columns, read_trials
from tests.support.browser import browser, page_in
from tests.support.participant import MARKUP, at, finish_page, press
from tests.support.servers import put_on_path
from tests.support.study import item, pair, saved, whole_set

pytestmark = pytest.mark.server

DONE = "https://platform.invalid/complete?cc=1"


@pytest.fixture(scope="module")
def chromium():
    put_on_path("npm")
    with browser() as launched:
        yield launched


@pytest.fixture
def page(chromium):
    with page_in(chromium) as opened:
        yield opened


def exported(cli, folder, items, task, *flags):
    done = cli(
        "export", saved(whole_set(items, task), folder / "s.json"), "--to", folder / "e", *flags
    )
    assert (done.status, "warning" in done.err) == (0, False)
    return (folder / "e/jspsych/index.html").as_uri()


def test_a_cloze_page_is_answered_by_keyboard_and_analysed(cli, page, cohort, tmp_path):
    items = [item(0, prefix=MARKUP), item(1, prefix="It is")]
    (tmp_path / "catch.txt").write_text("Pass the salt and pepper.")
    address = exported(cli, tmp_path, items, "cloze", "--catch-file", tmp_path / "catch.txt")
    page.goto(f"{address}?participant=a/b&list=2")
    page.get_by_role("button", name="Begin").press("Enter")
    answers = {MARKUP: "you", "It is": "=1+1", "Pass the salt and": "Pepper"}
    with page.expect_download() as download:
        while answers:
            page.keyboard.type(answers.pop(page.locator("label").inner_text().removesuffix(" …")))
            page.keyboard.press("Enter")
    assert (download.value.suggested_filename, page.outside) == ("responses-a_b.json", [])
    done = cli("analyze", download.value.path(), "--models", cohort[0], "--json")
    found = json.loads(done.out)
    assert (found["by_subject"][0]["subject"], found["trials"], found["excluded"]) == ("a/b", 1, [])
    assert found["out_of_vocabulary"]["words"] == {"=1+1": 1}


def test_choices_are_saved_alike_with_jspsych_and_without(cli, page, tmp_path):
    (tmp_path / "consent.txt").write_text(f"May we?\n\n{MARKUP}")
    (tmp_path / "practice.txt").write_text("One, two. | Two, one.")
    items = [pair(0, sentences=[MARKUP, "B."], columns={"cond": ["x", "y"]})]
    flags = [f"--{name}-file={tmp_path / name}.txt" for name in ("consent", "practice")]
    address = exported(cli, tmp_path, items, "choice", "--catch=0", *flags)
    page.goto(f"{address}?list=3")
    page.get_by_text("There is no list 3; choose from 1 to 2.").wait_for()
    page.goto(address)
    press(page, "I do not agree")
    page.get_by_text("nothing was stored").wait_for()

    for has_library in (True, False):
        page.goto(f"{address}?list=2&prolific_pid=p1&STUDY_ID=s&SESSION_ID={{{{%SESSION_ID%}}}}")
        expect(page.locator("main p")).to_have_text(["May we?", MARKUP])
        press(page, "I agree", "Begin", "Two, one.", "Continue")
        expect(page.get_by_role("button")).to_have_text(["B.", MARKUP])
        assert page.locator(".jspsych-content .screen").count() == has_library
        with page.expect_download() as download:
            press(page, MARKUP)
        (row,) = json.loads(download.value.path().read_bytes())
        wanted = {"subject": "p1", "STUDY_ID": "s", "cond": "y | x", "list": 2, "choice": 2}
        assert wanted.items() | {("trial_type", "contrasent")} <= row.items()
        assert "SESSION_ID" not in row
        (trial,), _ = read_trials(download.value.path(), Columns(), known=items[0].sentences)
        assert (trial.shown, trial.answer, page.outside) == (("B.", MARKUP), "2", [])
        shutil.rmtree(tmp_path / "e/jspsych/lib", ignore_errors=True)


def test_a_double_click_or_a_held_key_rates_one_sentence(cli, page, tmp_path):
    items = [item(n) for n in range(3)]
    page.goto(exported(cli, tmp_path, items, "reading", "--rating", "--catch=0"))
    press(page, "Begin", "2")
    at(page, "2 of 3")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.keyboard.down("7")
    at(page, "3 of 3")
    page.keyboard.down("7")
    with page.expect_download() as download:
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    trials, _ = read_trials(download.value.path(), Columns())
    assert [trial.answer for trial in trials] == ["2", "7", "1"]
    assert {trial.shown[0] for trial in trials} == {one.sentences[0] for one in items}


def datapipe(page, **replies):
    """A stand-in that gives each route's replies in turn, where None cuts the link."""
    asked = {name: [] for name in replies}

    def reply(route):
        name = route.request.url.split("/")[-2]
        asked[name].append(route.request.post_data_json)
        if (given := replies[name].pop(0)) is None:
            return route.abort()
        headers = {"Access-Control-Allow-Origin": "*"}
        return route.fulfill(status=given[0], json=given[1], headers=headers)

    page.route("https://pipe.jspsych.org/api/*/", reply)
    return asked


def refusal(code):
    return 400, {"error": code, "message": f"It is {code}"}


@pytest.fixture
def piped(cli, page, tmp_path):
    finish_page(page, DONE)
    flags = ("--catch=0", "--datapipe=abc123", "--completion-url", DONE)
    return exported(cli, tmp_path, [pair(0)], "choice", *flags) + "?participant=p/1"


def choose(page, address):
    page.goto(address)
    press(page, "Begin")
    at(page, "1 of 1")
    page.keyboard.press("1")


def test_datapipe_gives_the_list_and_gets_each_run_once(page, piped):
    queued, turn = (202, {"error": None}), (200, {"message": "Success", "condition": 1})
    asked = datapipe(page, condition=[turn, turn], data=[queued, None, refusal("FILE_EXISTS")])
    for _ in range(2):
        choose(page, piped)
        page.wait_for_url(DONE)
    assert asked["condition"] == [{"experimentID": "abc123"}] * 2
    first, lost, again = asked["data"]
    assert (lost, first["experimentID"]) == (again, "abc123")
    assert first["filename"] != lost["filename"]
    assert re.fullmatch(r"responses-p_1-\w+\.json", first["filename"])
    (row,) = json.loads(first["data"])
    assert (row["list"], row["choice"], row["trial_type"]) == (2, 1, "contrasent")


def test_answers_that_datapipe_does_not_take_are_kept(page, piped):
    conditions = map(refusal, ("EXPERIMENT_NOT_FOUND", "CONDITION_ASSIGNMENT_NOT_ACTIVE"))
    data = [refusal("DATA_COLLECTION_NOT_ACTIVE"), (500, {}), None, None, None]
    asked = datapipe(page, condition=list(conditions), data=data)
    page.goto(piped)
    page.get_by_text("DataPipe has no experiment abc123").wait_for()

    choose(page, piped)
    page.get_by_text("DataPipe says: It is DATA_COLLECTION_NOT_ACTIVE").wait_for()
    press(page, "Try again")
    page.get_by_text("The server does not answer").wait_for()
    assert page.get_by_role("link").count() == 0
    with page.expect_download() as download:
        press(page, "Download my answers")
    assert [sent["data"] for sent in asked["data"]] == [download.value.path().read_text()] * 5
    page.get_by_role("link", name="Finish the study").click()
    page.wait_for_url(DONE)
