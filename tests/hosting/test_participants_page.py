"""The page at a participant's link, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser, page_in
from tests.support.hosting import experiment_of, ok
from tests.support.participant import MARKUP, at, finish_page, press
from tests.support.study import item, pair, whole_set

DONE = "https://platform.invalid/complete?cc=1"
SESSION = "5f" * 12
PAIRS = [pair(n) for n in range(3)]
NO_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('No'); }})"


@pytest.fixture(scope="module")
def chromium():
    with browser() as launched:
        yield launched


@pytest.fixture
def page(chromium):
    with page_in(chromium) as opened:
        yield opened


def own(gateway, experiment, part):
    return ok(gateway.get(f"/v1/experiments/{experiment['id']}/{part}"))


def key(page, progress, answer):
    at(page, progress)
    page.keyboard.press(answer)


def test_one_from_prolific_goes_on_after_a_reload_and_in_another_browser(gateway, chromium, page):
    wording = {"consent": "May we?", "practice": ["One. | Two."], "completion_url": DONE}
    made = experiment_of(gateway, whole_set(PAIRS, "choice"), catch=0, **wording)
    link = f"{made['link']}?prolific_pid=p1&STUDY_ID=s1&SESSION_ID={SESSION}&other=1"
    page.goto(link)
    press(page, "I do not agree")
    page.get_by_text("nothing was stored").wait_for()
    assert own(gateway, made, "participants")["participants"] == []
    assert page.evaluate("localStorage.length") == 0

    page.reload()
    press(page, "I agree", "Begin", "Two.", "Continue")
    key(page, "1 of 3", "2")
    at(page, "2 of 3")
    page.reload()
    at(page, "2 of 3")

    ok(gateway.patch(f"/v1/experiments/{made['id']}", json={"open": False}))
    with page_in(chromium) as other:
        other.goto(made["link"])
        other.get_by_text("This study is closed.").wait_for()
        assert other.get_by_role("button").count() == 0
        other.goto(link)
        press(other, "I have begun", "I agree", "Begin")
        key(other, "2 of 3", "1")
        at(other, "3 of 3")

    finish_page(page, DONE)
    key(page, "2 of 3", "2")  # which is too late
    key(page, "3 of 3", "2")
    page.wait_for_url(DONE)
    found = [(r["subject"], r["choice"], r["STUDY_ID"]) for r in own(gateway, made, "answers")]
    assert found == [("p1", 2, "s1"), ("p1", 1, "s1"), ("p1", 2, "s1")]
    assert page.outside == [DONE]


def test_one_who_was_removed_is_stored_again_only_after_a_new_consent(gateway, page):
    made = experiment_of(gateway, whole_set(PAIRS, "choice"), catch=0, consent="May we?")
    page.goto(f"{made['link']}?participant=p1")
    press(page, "I agree", "Begin")
    at(page, "1 of 3")
    ok(gateway.delete(f"/v1/experiments/{made['id']}/participants/1"))
    page.reload()
    page.get_by_text("May we?").wait_for()
    assert own(gateway, made, "participants")["participants"] == []
    press(page, "I agree", "Begin")
    at(page, "1 of 3")


def test_an_answer_is_sent_again_until_it_is_acknowledged(gateway, page):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    chosen = whole_set([item(0), item(1)], "reading")
    made = experiment_of(gateway, chosen, rating=True, catch=0, completion_url=DONE)
    finish_page(page, DONE)
    page.add_init_script(NO_STORAGE)
    page.goto(made["prolific_link"])  # as a researcher tries it, with nothing filled in
    page.route("**/join", lose_the_reply, times=1)
    page.route("**/answer", lose_the_reply, times=1)
    press(page, "Begin", "6")
    at(page, "2 of 2")
    page.reload()

    at(page, "2 of 2")
    page.context.set_offline(True)
    press(page, "3")
    expect(page.get_by_role("status")).to_contain_text("Please keep this page open", timeout=60_000)
    assert (page.get_by_role("button").count(), len(own(gateway, made, "answers"))) == (0, 1)
    page.context.set_offline(False)
    page.wait_for_url(DONE)
    assert [row["rating"] for row in own(gateway, made, "answers")] == [6, 3]
    (person,) = own(gateway, made, "participants")["participants"]
    assert (person["subject"].isalnum(), person["parameters"]) == (True, {})


def test_markup_stays_text_and_a_full_study_says_so(gateway, page):
    chosen = whole_set([item(0, prefix=MARKUP)], "cloze")
    made = experiment_of(gateway, chosen, catch=0, places=1, consent=MARKUP, instructions=MARKUP)
    page.goto(f"{made['link']}?participant=<b>")
    for label in ("I agree", "Begin"):
        page.get_by_role("button", name=label).wait_for()
        assert page.locator("main p").inner_text() == MARKUP
        press(page, label)
    box = page.get_by_label(f"{MARKUP} …")
    expect(box).to_be_focused()
    assert {box.get_attribute(name) for name in ("autocomplete", "autocorrect")} == {"off"}
    for typed in ("  ", f"{MARKUP}\t"):
        box.fill(typed)
        box.press("Enter")
    page.get_by_text("Your answers are saved.").wait_for()
    assert [(r["subject"], r["answer"]) for r in own(gateway, made, "answers")] == [("<b>", MARKUP)]

    page.goto(f"{made['link']}?participant=second")
    press(page, "I agree", "Begin")
    page.get_by_text("This study is full.").wait_for()
    page.goto(f"{made['link']}?participant={'x' * 101}")
    page.get_by_text("The participant in this link is too long").wait_for()
