// Moving through a job's pages. The address holds the place, so Back and bookmarks work.

import { button, el, setText } from "./dom.js";
import { PAGE_SIZE } from "./entries.js";
import { whole } from "./format.js";

export function addressOf(id, { page, failedOnly }) {
  return `#job=${id}${failedOnly ? "&show=failed" : ""}${page > 1 ? `&page=${page}` : ""}`;
}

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
  #id;

  constructor(id, label) {
    this.#id = id;
    const page = el("label", { class: "inline" }, "Page", this.#number);
    const parts = [this.#previous, page, this.#extent, this.#next];
    this.node = el("nav", { class: "row pager", "aria-label": label, hidden: true }, parts);
  }

  update(place, total) {
    if (place.page !== this.#place.page) this.#number.value = place.page;
    this.#place = place;
    this.#pages = this.#number.max = Math.max(1, Math.ceil(total / PAGE_SIZE));
    // A button that is disabled outright would drop the focus.
    this.#previous.ariaDisabled = String(place.page === 1);
    this.#next.ariaDisabled = String(place.page >= this.#pages);
    setText(this.#extent, `of ${whole(this.#pages)}`);
    this.node.hidden = this.#pages === 1;
  }

  #go(wanted) {
    const page = Math.max(1, Math.min(this.#pages, Math.round(wanted) || 1));
    this.#number.value = page;
    location.hash = addressOf(this.#id, { ...this.#place, page });
  }
}
