"""What a user does on the page, in several tests."""

import csv
import io

from playwright.sync_api import expect

from tests.support.api import submit


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def open_job(page, lab, **job):
    """Submits it as a lab's tool would, and gives its path once it is over and on view."""
    job_id = submit(lab, **job)
    assert lab.get(f"/v1/jobs/{job_id}?wait=60").json()["status"] == "succeeded"
    page.goto(f"{lab.url}/#job={job_id}")
    return f"/v1/jobs/{job_id}"


def id_in_address(page, view):
    page.wait_for_url(f"**/#{view}=*")
    return page.url.partition("=")[2]


def keep(item, text):
    button(item, "Edit by hand").click()
    item.get_by_label("Your version").fill(text)
    button(item, "Keep this version").click()
    expect(item.get_by_text("✎ Edited")).to_be_visible()


def confirming(page, pressed, *, agree=True):
    """Gives the question that was asked."""
    asked = []

    def answer(dialog):
        asked.append(dialog.message)
        dialog.accept() if agree else dialog.dismiss()

    page.once("dialog", answer)
    pressed.click()
    return asked[0]


def saved(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path()


def downloaded(page, name):
    return saved(page, name).read_text("utf-8")


def downloaded_rows(page, name):
    return list(csv.DictReader(io.StringIO(downloaded(page, name).removeprefix("\ufeff"))))


def expect_plot(page, name):
    expect(page.get_by_role("img", name=name)).not_to_have_js_property("naturalWidth", 0)


def expect_to_fit_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 320
