"""Simulated participants, who answer an exported forced-choice page in a headless browser.

Each reads the two sentences from the screen, and tends to choose as MODEL does.
It needs Chromium or Chrome, and: pip install playwright
"""

import argparse
import json
import math
import random
import shutil
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

TEMPERATURE, LAPSE = 5.0, 0.05


def log_probs(manifest: Path, model: str) -> dict[str, float]:
    """A catch trial's shuffled sentence has none."""
    exported = json.loads(manifest.read_bytes())
    found = dict.fromkeys(exported["catch_sentences"], 0.0)
    for item in exported["set"]["items"] + exported["set"]["controls"]:
        if model not in item["log_probs"]:
            raise SystemExit(
                f"{model} has not read {item['sentences'][0]!r}; simulate one that has"
            )
        found.update(zip(item["sentences"], item["log_probs"][model], strict=True))
    return found


def take_part(page: Page, known: dict[str, float], rng: random.Random, file: Path) -> None:
    page.get_by_role("button", name="Begin").click()
    with page.expect_download(timeout=0) as saved:
        while len(shown := buttons(page)) == 2:
            lead = known.get(shown[0], -100) - known.get(shown[1], -100)
            first = LAPSE / 2 + (1 - LAPSE) * (1 + math.tanh(lead / TEMPERATURE / 2)) / 2
            page.get_by_role("button").nth(0 if rng.random() < first else 1).press("Enter")
    saved.value.save_as(file)


def buttons(page: Page) -> list[str]:
    """Of the next screen, without waiting out the pause before it."""
    page.clock.run_for(1000)
    page.get_by_role("button").first.wait_for()
    return page.get_by_role("button").all_inner_texts()


def main(folder: Path, model: str, to: Path, people: int, browser: str | None) -> None:
    known, rng = log_probs(folder / "manifest.json", model), random.Random(0)
    lists = len(list(folder.glob("psychopy/list-*")))
    address = (folder / "jspsych/index.html").resolve().as_uri()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page()
        page.clock.install()
        for n in range(people):
            page.goto(f"{address}?participant=p{n + 1}&list={n % lists + 1}")
            take_part(page, known, rng, to / f"p{n + 1}.json")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what `contrasent export` wrote")
    parser.add_argument("--model", required=True)
    parser.add_argument("--to", type=Path, required=True, help="a folder for their responses")
    parser.add_argument("--people", type=int, default=8)
    installed = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    parser.add_argument("--browser", default=next(filter(None, installed), None))
    main(**vars(parser.parse_args()))
