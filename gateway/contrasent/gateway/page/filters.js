// Searching, filtering and sorting a job's entries.

import { el, setText } from "./dom.js";
import { choiceField, field } from "./fields.js";
import { counted } from "./format.js";
import { scoreName } from "./kinds.js";
import { addressOf } from "./place.js";

const TYPING_MILLISECONDS = 300;
const VIEWS = { cards: "cards", compact: "compact" };

export class Filters {
  #count = el("span", { role: "status", class: "hint" });
  #place;
  #timer = null;

  /** `signal` ends the view. */
  constructor(spec, signal) {
    const isSearch = "time_limit" in spec;
    const shows = {
      all: "all",
      kept: "not vetoed",
      vetoed: "vetoed",
      edited: "edited by hand",
      ...(isSearch && { unchanged: "still the seed" }),
      warned: "with a warning",
      failed: "failed",
    };
    const measures = {
      score: spec.settings ? "score" : scoreName(spec),
      ...(isSearch && spec.kind !== "pairs" && { gain: "gain" }),
      ...(spec.fluency && { fitness: "fitness to show" }),
      length: "length",
    };
    const sorts = Object.entries(measures).flatMap(([key, name]) => [
      [key, `${name}, highest first`],
      [`-${key}`, `${name}, lowest first`],
    ]);
    this.node = el(
      "search",
      { class: "row filters", oninput: ({ target }) => this.#change(target) },
      field("Search", "search", { type: "search", maxlength: 200, placeholder: "words or an id" }),
      choiceField("Show", "show", shows),
      choiceField("Sort by", "sort", { given: "the job's order", ...Object.fromEntries(sorts) }),
      choiceField("View", "view", VIEWS),
      this.#count,
    );
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  turnTo(place) {
    this.#place = place;
    for (const control of this.node.querySelectorAll("[name]")) {
      const isTyping = control.name === "search" && this.#timer;
      if (!isTyping) control.value = place[control.name];
    }
  }

  count(total) {
    setText(this.#count, counted(total, "result"));
  }

  #change({ name, value }) {
    const address = () => addressOf({ ...this.#place, [name]: value, page: 1 });
    if (name !== "search") return location.assign(address());
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = null;
      location.replace(address()); // Back should not go letter by letter
    }, TYPING_MILLISECONDS);
  }
}
