// Moving through a job's pages.

import { button, el, setText } from "./dom.js";
import { whole } from "./format.js";
import { addressOf, pagesOf } from "./place.js";

export class Pager {
  #previous = button("Previous", () => this.#go(this.#place.page - 1));
  #next = button("Next", () => this.#go(this.#place.page + 1));
  #number = el("input", {
    type: "number",
    min: 1,
    onchange: () => this.#go(this.#number.valueAsNumber),
  });
  #extent = el("span", { class: "hint" });
  #place = {};
  #pages = 1;

  constructor(label) {
    const page = el("label", { class: "inline" }, "Page", this.#number);
    const parts = [this.#previous, page, this.#extent, this.#next];
    this.node = el("nav", { class: "row pager", "aria-label": label, hidden: true }, parts);
  }

  update(place, total) {
    if (place.page !== this.#place.page) this.#number.value = place.page;
    this.#place = place;
    this.#pages = this.#number.max = pagesOf(place, total);
    // A button that is disabled outright would drop the focus.
    this.#previous.ariaDisabled = String(place.page === 1);
    this.#next.ariaDisabled = String(place.page >= this.#pages);
    setText(this.#extent, `of ${whole(this.#pages)}`);
    this.node.hidden = this.#pages === 1;
  }

  #go(wanted) {
    const page = Math.max(1, Math.min(this.#pages, Math.round(wanted) || 1));
    this.#number.value = page;
    location.hash = addressOf({ ...this.#place, page });
  }
}
