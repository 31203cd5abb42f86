"""From a job's results to a set, an experiment and its verdict, in browsers."""

import re
import zipfile
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from contrasent.study.documents import default_catch_sentences
from tests.page.actions import (
    button,
    confirming,
    downloaded,
    downloaded_rows,
    expect_plot,
    expect_to_fit_a_phone,
    id_in_address,
    keep,
    open_job,
    saved,
)
from tests.support.api import submit
from tests.support.browser import page_in
from tests.support.fakes import SEEDS
from tests.support.hosting import ok, take_part

# Each word of a search costs the gateway several requests.
BRIEF = ["The children walked back home.", "Nobody told us about it."]
BRIEF += ["He forgot his own name.", "She never expected the book."]
EDITED = "The <i>children ran home again."
CONSENT = "You may <b>stop</b> at any time."
SCORE = {"kind": "score", "models": ["a", "b"], "vocabulary_size": 9}
PEOPLE = ("ann", "bo", "careless")


def field(page, label):
    """Of the view, and not of the hidden form for a new job."""
    return page.locator("#view").get_by_label(label, exact=True)


def answer(person, is_careful):
    """Gives what the trial showed."""
    texts = [text.removesuffix(" …") for text in person.locator(".stimulus").all_inner_texts()]
    catch = next((s for s in default_catch_sentences() for t in texts if s.startswith(t)), None)
    if len(texts) == 2:
        person.keyboard.press("2" if (texts[1] == catch) == is_careful else "1")
    else:
        word = catch.split()[-1].strip(".?!") if catch and is_careful else "home"
        person.get_by_role("textbox").fill(word)
        person.keyboard.press("Enter")
    return texts


def sit(people, link, trials):
    """All at once, and the first reloads midway. Gives all that they were shown."""
    shown = []
    for name, person in people.items():
        person.goto(f"{link}?PROLIFIC_PID={name}")
        expect(person.get_by_text(CONSENT)).to_be_visible()
    for label in ("I agree", "Begin"):
        for person in people.values():
            button(person, label).click()
    for number in range(1, trials + 1):
        for name, person in people.items():
            expect(person.locator("header")).to_have_text(f"{number} of {trials}")
            if (name, number) == (PEOPLE[0], 3):
                person.reload()
                expect(person.locator("header")).to_have_text(f"3 of {trials}")
            shown += answer(person, name != "careless")
    for person in people.values():
        expect(person.get_by_text("Your answers are saved")).to_be_visible()
        assert person.outside == []
    return shown


@pytest.fixture(scope="module")
def people(chromium):
    with ExitStack() as stack:
        yield {name: stack.enter_context(page_in(chromium)) for name in PEOPLE}


@pytest.mark.parametrize("kind", ["Pairs", "Cloze"])
def test_from_pasted_seeds_to_a_verdict(page, lab, people, kind):
    rows = [f"s{n}\t{seed}\t{'xy'[n % 2]}" for n, seed in enumerate(BRIEF, 1)]
    page.goto(lab.url)
    page.get_by_role("radio", name=kind).check()
    page.get_by_label("One a line").fill("\n".join(["id\tsentence\tcondition", *rows]))
    page.get_by_label("Counted in").select_option("max_evaluations")
    page.get_by_label("Limit", exact=True).fill("40")
    page.get_by_text("More settings").click()
    page.get_by_label("Vocabulary size").fill("30")
    button(page, "Start the job").click()
    expect(page.get_by_role("link", name="Choose a set")).to_be_visible()
    items = page.get_by_role("article")
    expect(items.first.get_by_role("img", name="cut")).to_have_count(int(kind == "Cloze"))
    keep(items.first, EDITED)
    button(items.filter(has_text="#2 · s2").first, "Veto").click()
    expect(button(page, "Undo veto")).to_be_visible()

    page.get_by_role("link", name="Choose a set").click()
    field(page, "Items").fill("3")
    field(page, "Controls").fill("0")
    button(page, "Choose the set").click()
    edited = page.get_by_role("row").filter(has_text="Edited")
    expect(edited).to_contain_text(re.compile(r"<i>children ran.*s1y"))
    expect(edited.get_by_role("img", name="cut")).to_have_count(int(kind == "Cloze"))

    page.get_by_role("link", name="Make an experiment").click()
    field(page, "Consent text").fill(CONSENT)
    page.reload()
    field(page, "Catch trials").fill("1")
    button(page, "Make the experiment").click()
    button(page, "Open it to participants").click()
    expect(button(page, "Close it")).to_be_visible()
    shown = sit(people, page.locator(".link code").first.inner_text(), 4)
    assert sum(text.count(" ") > 1 and EDITED.startswith(text) for text in shown) == len(PEOPLE)

    expect(page.get_by_role("region", name="Participants")).to_contain_text("3 finished")
    answers = [row for row in downloaded_rows(page, "Answers") if row["group"] != "catch"]
    labels = [(f"s{n}", "xy"[n % 2]) for n in (1, 3, 4)]
    assert sorted((row["subject"], row["input_id"], row["condition"]) for row in answers) == [
        (name, *own) for name in PEOPLE for own in labels
    ]
    assert all(EDITED in row.values() for row in answers if row["input_id"] == "s1")

    button(page, "Get the verdict").click()
    expect_plot(page, "verdict")
    path = f"/v1/experiments/{id_in_address(page, 'experiment')}"
    verdict = ok(lab.get(f"{path}/verdict?refresh=false"))
    expect(page.locator(".conclusion")).to_have_text(verdict["analysis"]["verdict"])
    expect(page.locator(".methods")).to_have_text(verdict["methods"])
    expect(page.locator(".findings")).to_contain_text("catch trials: careless (0% right)")
    assert {row["input_id"] for row in downloaded_rows(page, "Trials")} >= {"s1", "s3", "s4"}
    assert downloaded(page, "Report") == lab.get(f"{path}/report").text
    assert not re.search(r"undefined|null|NaN|\[object|`", page.inner_text("#view"))
    expect(page.locator("i, b b")).to_have_count(0)
    expect_to_fit_a_phone(page)


def test_an_impossible_set_is_mended_on_its_form_and_vetoes_are_replaced(page, lab):
    other = submit(lab, **SCORE, sentences=SEEDS[6:8], columns={"level": [1, 2]})
    open_job(page, lab, **SCORE, sentences=SEEDS[:6], columns={"level": [1, 2] * 3})
    before, error = ok(lab.get("/v1/sets"))["total"], page.locator("#view .submission .error")
    page.get_by_role("link", name="Choose a set").click()
    expect(field(page, "Items")).to_have_value("3")
    field(page, "Controls").fill("2")
    button(page, "Choose the set").click()
    expect(error).to_contain_text("add some with “Natural sentences”, or lower “Controls”")

    naturals = [f"{1 + n % 2}\t{seed}" for n, seed in enumerate(SEEDS[8:])]
    field(page, "One a line, or cells from a spreadsheet").fill(
        "\n".join(["level\tsentence", *naturals])
    )
    page.get_by_text("Tolerances and limits").click()
    field(page, "Frequency tolerance").fill("0")
    page.get_by_text("Add the results of other jobs").click()
    page.locator(f"[name=jobs][value='{other}']").check()
    page.reload()
    button(page, "Choose the set").click()
    expect(error).to_contain_text(re.compile(r"set “Frequency tolerance” to \d"))
    expect(field(page, "Frequency tolerance")).to_be_visible()
    button(page, "Use these values").click()
    first = id_in_address(page, "set")
    assert other in ok(lab.get(f"/v1/sets/{first}"))["jobs"]
    assert ok(lab.get("/v1/sets"))["total"] == before + 1
    expect_plot(page, "balance")
    old = {row["id"] for row in downloaded_rows(page, "CSV")}

    veto = page.get_by_role("checkbox", name="Veto").first
    vetoed = veto.get_attribute("value")
    veto.check()
    expect(button(page, "Choose again")).to_be_in_viewport()
    expect(page.locator(".way-on")).to_have_attribute("inert", "")
    page.get_by_text("Change the counts").click()
    page.get_by_text("Tolerances and limits").click()
    for feature in ("Length", "Frequency", "Fluency"):
        field(page, f"{feature} tolerance").fill("9")
    field(page, "your column level").check()
    field(page, "within").last.fill("1,5")
    button(page, "Choose again").click()
    expect(page.get_by_text("+ New", exact=True)).to_have_count(1)
    second = ok(lab.get(f"/v1/sets/{id_in_address(page, 'set')}/items"))
    assert old - {item["id"] for item in second["items"] + second["controls"]} == {vetoed}
    assert second["settings"]["match"] == ["level=1.5"]
    expect_to_fit_a_phone(page)
    confirming(page, button(page, "Delete"))
    expect(page.locator("#sets a").first).to_have_attribute("href", f"#set={first}")


def test_choosing_again_takes_in_a_later_edit(page, lab):
    path = open_job(page, lab, **SCORE, sentences=SEEDS[:1])
    page.get_by_role("link", name="Choose a set").click()
    button(page, "Choose the set").click()
    id_in_address(page, "set")
    ok(lab.post(f"{path}/edits", json={"number": 0, "sentences": [EDITED]}))
    button(page, "Choose again").click()
    expect(page.locator(".items .text")).to_have_text([EDITED])


def test_ratings_are_collected_and_participants_are_excluded_and_removed(page, lab):
    open_job(page, lab, **SCORE, sentences=SEEDS[:8])
    page.get_by_role("link", name="Choose a set").click()
    button(page, "Choose the set").click()
    page.get_by_role("link", name="Make an experiment").click()
    page.get_by_role("combobox", name="Task").select_option("rating")
    field(page, "Catch trials").fill("0")
    field(page, "Practice trials").fill("One. | Two.")
    button(page, "Make the experiment").click()
    expect(page.locator("#view .submission .error")).to_contain_text("is no rating trial")
    field(page, "Practice trials").fill("It is late.\n\n")
    button(page, "Make the experiment").click()
    path = f"/v1/experiments/{id_in_address(page, 'experiment')}"
    button(page, "Open it to participants").click()
    expect(page.get_by_text("work only on the machine")).to_be_visible()
    page.get_by_text("Settings and wording").click()
    field(page, "Completion address").fill(f"{lab.url}/done")
    ok(lab.patch(path, json={"places": 9}))
    button(page, "Save the settings").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    made = ok(lab.get(path))
    assert (made["design"]["completion_url"], made["places"]) == (f"{lab.url}/done", 9)
    assert made["wording"]["practice"] == ["It is late."]
    button(page, "Copy For Prolific").click()
    assert page.evaluate("getSelection().toString()") == made["prolific_link"]

    for name, most in (("ann", None), ("bo", None), ("cy", None), ("late", 1)):
        take_part(made["link"], name, lambda trial: str(trial["trial"]), most)
    people = page.get_by_role("region", name="Participants")
    expect(people).to_contain_text("3 finished, 1 unfinished, 0 excluded. 4 of 9 places")
    assert lab.get(f"{path}/verdict?refresh=false").status_code == 404
    button(page, "Get the verdict").click()
    expect(page.get_by_role("table", name="Mean ratings by group")).to_be_visible()
    assert [row["n"] for row in downloaded_rows(page, "Norms")] == ["3"] * 4
    button(people, "Exclude").first.click()
    expect(button(people, "Include")).to_be_focused()
    button(page, "Update the verdict").click()
    expect(page.locator(".findings")).to_contain_text("Left out by you: ann")
    assert "late" in confirming(page, button(people, "Remove").last)
    expect(people).to_contain_text("2 finished, 0 unfinished, 1 excluded")

    page.get_by_text("Run it elsewhere").click()
    page.get_by_label("DataPipe id").fill("abc123")
    with zipfile.ZipFile(saved(page, "Download the files")) as files:
        assert any(b"abc123" in files.read(name) for name in files.namelist())
    confirming(page, button(page, "Delete"))
    expect(page.locator("#view")).to_contain_text("close it first")
    button(page, "Close it").click()
    expect(page.locator("#experiments [aria-current]")).to_contain_text("Closed")
    confirming(page, button(page, "Delete"))
    expect(page.get_by_role("heading", level=1)).to_have_text("New job")
    assert lab.get(path).status_code == 404
