// The head of a view: its name, which can be changed, and the way to the next one.

import { Alert } from "./alert.js";
import { patch, remove } from "./api.js";
import { button, el, fill, hint, setText } from "./dom.js";
import { patiently } from "./polling.js";

export class Title {
  heading = el("h1", { tabindex: -1 });
  #about = hint();
  #input = el("input", { "aria-label": "Name", maxlength: 200, size: 30, autocomplete: "off" });
  #renamer = button("Rename", () => this.#offerRenaming(true), { class: "quiet" });
  #deleter = button("Delete", () => this.#attempt(() => this.#delete()), { class: "quiet" });
  #buttons = el("div", { hidden: true }, this.#renamer, this.#deleter);
  #form;
  #path;
  #loss;
  #attempt;
  #onChange;

  /** `loss` says what goes with it if it is deleted. `alert` shows errors. */
  constructor({ noun, path, loss, alert, onChange }) {
    this.#path = path;
    this.#loss = loss;
    this.#attempt = (action) => alert.attempt(action);
    this.#onChange = onChange;
    const onsubmit = (event) => {
      event.preventDefault();
      this.#attempt(() => this.#rename());
    };
    this.#form = el(
      "form",
      { class: "row", hidden: true, onsubmit },
      this.#input,
      el("button", {}, "Save the name"),
      button("Leave it", () => this.#offerRenaming(false), { class: "quiet" }),
    );
    const line = el("div", { class: "split" }, this.heading, this.#buttons, this.#form);
    this.node = el("header", { class: "title" }, el("p", { class: "label" }, noun), line);
    this.node.append(this.#about);
    setText(this.heading, noun);
  }

  /** `usual` stands in for an empty name. */
  update(name, usual, status) {
    setText(this.heading, name || usual);
    document.title = [status, name || usual, "contrasent"].filter(Boolean).join(" · ");
    this.#input.defaultValue = name;
    this.#buttons.hidden = !this.#form.hidden;
  }

  describe(...about) {
    fill(this.#about, about);
  }

  #offerRenaming(isOffered) {
    [this.#form.hidden, this.#buttons.hidden] = [!isOffered, isOffered];
    this.#form.reset();
    (isOffered ? this.#input : this.#renamer).focus();
  }

  async #rename() {
    await patch(this.#path, { name: this.#input.value.trim() });
    this.#offerRenaming(false);
    this.#onChange();
  }

  async #delete() {
    if (!confirm(`Delete “${this.heading.textContent}” for good? ${this.#loss}`)) return;
    await remove(this.#path);
    location.replace("#");
  }
}

/** A view that is only a form. `load()` gives a line about it, and the form. */
export function formView(title, signal, load) {
  const header = el("header", { class: "form" }, el("h1", { tabindex: -1 }, title));
  const node = el("div", { class: "stack" }, header);
  const show = ([about, form]) => (header.append(about), node.append(form));
  const report = (error) => node.append(new Alert().show(error).node);
  document.title = `${title} · contrasent`;
  patiently(load, signal).then(show, report);
  return { node };
}

/** The next step of a study. */
export function wayOn(label, href, about) {
  const link = el("a", { href, class: "button primary" }, label);
  return el("div", { class: "card way-on" }, el("p", {}, el("b", {}, "Next: "), about), link);
}
