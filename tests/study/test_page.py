"""The exported page, in a browser. The tutorial's test takes the forced choice from end to end."""

import json
import shutil

import pytest

from tests.support.browser import browser, page_in
from tests.support.servers import put_on_path
from tests.support.study import item, pair, saved, whole_set

pytestmark = pytest.mark.server

MARKUP = '</script><img src=x onerror="boom()"> & <b>café'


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


def test_a_choice_shows_markup_as_text_and_a_fault_in_words(cli, page, tmp_path):
    address = exported(cli, tmp_path, [pair(0, sentences=[MARKUP, "B."])], "choice", "--catch=0")
    page.goto(f"{address}?list=2")
    page.get_by_role("button", name="Begin").click()
    page.get_by_text("Which sentence").wait_for()
    assert page.get_by_role("button").all_inner_texts() == ["B.", MARKUP]
    page.goto(f"{address}?list=3")
    page.get_by_text("There is no list 3; choose from 1 to 2.").wait_for()

    shutil.rmtree(tmp_path / "e/jspsych/lib")
    page.goto(address)
    page.get_by_text("jsPsych cannot be loaded").wait_for()
    assert page.outside[0].endswith("/jspsych@8.3.0/css/jspsych.css")
