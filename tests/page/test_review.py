"""Reviewing a job's results: finding them, editing them, and losing nothing that was typed."""

import json
import re

from playwright.sync_api import expect

from tests.page.actions import button, confirming, downloaded_rows, id_in_address, keep, open_job
from tests.support.fakes import SEEDS

COHORT = {"models": ["a", "b"]}
SCORE = {"kind": "score", "vocabulary_size": 9, **COHORT}


def test_results_are_paged_sorted_filtered_and_searched_by_the_address(page, lab):
    columns = {"id": [f"s{n}" for n in range(1, 25)]}
    sentences = [*SEEDS, *(f"So {seed}" for seed in SEEDS)]
    path = open_job(page, lab, **SCORE, sentences=sentences, columns=columns)
    items, headings = page.get_by_role("article"), page.locator("article h2")
    button(page, "Next").last.click()
    expect(headings.first).to_have_text("#11 · s11")
    expect(headings.first).to_be_in_viewport()

    results = sorted(lab.get(f"{path}/results").json()["results"], key=lambda one: -one["score"])
    ranked = [f"#{one['index'] + 1} · {one['id']}" for one in results]
    page.get_by_label("Sort by").select_option("score")
    expect(headings).to_have_text(ranked[:10])
    page.get_by_role("combobox", name="View").select_option("compact")
    expect(headings).to_have_text(ranked)
    button(items.first, "Veto").click()
    expect(items.first).to_contain_text("Vetoed")
    page.get_by_role("combobox", name="Show").select_option("kept")
    expect(headings).to_have_text(ranked[1:])
    page.get_by_role("searchbox").press_sequentially("s2")
    found = [heading for heading in ranked[1:] if "s2" in heading]
    expect(headings).to_have_text(found)
    page.reload()
    expect(headings).to_have_text(found)
    expect(page.get_by_role("searchbox")).to_have_value("s2")
    page.go_back()
    expect(headings).to_have_text(ranked)
    rows = downloaded_rows(page, "CSV")
    assert {f"#{row['sentence_number']} · {row['id']}" for row in rows} == set(ranked)


def test_the_box_is_what_is_kept_and_a_draft_outlasts_the_page(page, lab):
    path = open_job(page, lab, **SCORE, sentences=SEEDS[:1])
    item, text = page.get_by_role("article"), page.get_by_label("Your version")
    button(item, "Edit by hand").click()
    text.fill("This one is scored.")
    button(item, "Score it").click()
    expect(item).to_contain_text("It is not kept yet")
    text.fill("This <i>one is kept.")
    expect(item.locator(".outcome")).to_be_empty()
    page.get_by_role("link", name="New job").click()
    page.go_back()
    expect(text).to_have_value("This <i>one is kept.")
    page.reload()
    button(item, "Keep this version").click()
    expect(item.locator(".original q")).to_have_text(SEEDS[0])
    (result,) = lab.get(f"{path}/results").json()["results"]
    assert result["sentence"] == "This <i>one is kept."
    expect(item.locator(".score")).to_have_text(f"{result['score']:.3f}")
    expect(item.locator("i")).to_have_count(0)

    button(item, "Revert").click()
    expect(text).to_have_value(SEEDS[0])
    expect(item.get_by_text("Edited")).to_be_hidden()
    assert "edited_from" not in lab.get(f"{path}/results").json()["results"][0]


def test_an_edit_that_an_earlier_release_kept_in_the_browser_is_offered(page, lab):
    open_job(page, lab, **SCORE, sentences=SEEDS[:2])
    kept = [{"item": 1, "index": 1, "sentence": text} for text in ("The first.", "The latest.")]
    entry = [f"contrasent-edits:{id_in_address(page, 'job')}", json.dumps(kept)]
    page.evaluate("entry => localStorage.setItem(...entry)", entry)
    page.reload()
    expect(page.get_by_role("article").last.get_by_role("textbox")).to_have_value("The latest.")
    button(page, "Discard").click()
    page.reload()
    expect(page.get_by_role("article")).to_have_count(2)
    expect(page.get_by_label("Your version")).to_have_count(0)


def test_pairs_are_edited_and_warned_of_when_the_contrast_is_gone(page, lab):
    open_job(page, lab, kind="pairs", sentences=SEEDS[:1], max_evaluations=20, **COHORT)
    item = page.get_by_role("article").first
    expect(item.locator(".caption")).to_have_text(["Seed", re.compile(r"^Resultdrop \d+\.\d+$")])
    keep(item, SEEDS[0])
    expect(item).to_contain_text("b finds it no less likely than the seed")
    expect(item).not_to_contain_text("`")

    path = open_job(page, lab, kind="natural-pairs", sentences=SEEDS, **COHORT)
    first, second = lab.get(f"{path}/results").json()["results"][0]["sentences"]
    expect(page.get_by_role("heading", level=1)).to_have_text("Natural pairs")
    button(item, "Edit by hand").click()
    item.get_by_label("Your first sentence").fill(second)
    item.get_by_label("Your second sentence").fill(first)
    button(item, "Keep this version").click()
    expect(item.locator(".original q")).to_have_text([first, second])
    expect(item).to_contain_text("no longer rank them oppositely")


def test_a_job_is_pasted_named_renamed_and_deleted(page, lab):
    page.goto(lab.url)
    page.get_by_label("One a line").fill("It is late.\nWe left early.")
    page.reload()
    expect(page.locator("#sentence-reader")).to_contain_text("2 sentences")
    page.get_by_label("Counted in").select_option("max_evaluations")
    page.get_by_label("Limit", exact=True).fill("0.5")
    button(page, "Start the job").click()
    expect(page.locator(".submission .error")).to_have_text(re.compile("^“Limit”: "))
    page.get_by_role("radio", name="Score").check()
    page.get_by_label("Name, if").fill("<i>Pilot & co")
    button(page, "Start the job").click()
    path, heading = f"/v1/jobs/{id_in_address(page, 'job')}", page.get_by_role("heading", level=1)
    expect(heading).to_have_text("<i>Pilot & co")

    button(page, "Rename").click()
    page.get_by_label("Name", exact=True).fill("Second try")
    page.keyboard.press("Enter")
    expect(page.locator("#jobs [aria-current]")).to_contain_text(re.compile("Second try.*Done"))
    assert "“Second try”" in confirming(page, button(page, "Delete"), agree=False)
    assert lab.get(path).status_code == 200
    confirming(page, button(page, "Delete"))
    expect(heading).to_have_text("New job")
    expect(page.locator("#jobs")).not_to_contain_text("Second try")
    assert lab.get(path).status_code == 404


def test_messages_name_only_what_the_form_has(page, lab):
    messages = {
        "it is slow; raise `max_evaluations`, or `patience`": "it is slow; raise “Limit”",
        "none; give `seed=2`, or do without by `fluency=False`": "none; set “Random seed” to 2",
        "`min_words` is high; lower `min_words`": (
            "min words is high; the command line has an option for this"
        ),
        "`beam`: too low; `steps`: too high": "beam: too low; “Steps”: too high",
    }
    script = """async (messages) => {
      const { labelled } = await import("./page/messages.js");
      const { jobLabel } = await import("./page/form.js");
      return messages.map((message) => labelled(message, jobLabel));
    }"""
    page.goto(lab.url)
    assert page.evaluate(script, list(messages)) == list(messages.values())
