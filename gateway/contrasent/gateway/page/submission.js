// The end of a form: its button, and what became of pressing it.

import { Alert } from "./alert.js";
import { button, el, setText } from "./dom.js";
import { labelsOf, optionsIn } from "./messages.js";

/** `submit(tell)` may `tell` how it is going. If it throws, the form stays as it was. */
export function submission(form, label, submit) {
  const alert = new Alert(labelsOf(form));
  const status = el("span", { role: "status", class: "hint" });
  const submitter = el("button", { class: "primary" }, label);
  const adopter = button("Use these values", adopt, { hidden: true });
  const buttons = el("div", { class: "row" }, submitter, adopter, status);
  const node = el("div", { class: "stack submission" }, alert.node, buttons);
  let suggested = [];

  function adopt() {
    for (const { field, value } of suggested) {
      field.value = value;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
    submitter.focus();
    form.requestSubmit();
  }

  function refuse(error) {
    const named = optionsIn(error.message)
      .map(({ name, value }) => ({ field: form.querySelector(`[name="${name}"]`), value }))
      .filter(({ field }) => field);
    for (const { field } of named) unfold(field);
    suggested = named.filter(({ field, value }) => field.type === "number" && value);
    adopter.hidden = suggested.length === 0;
    alert.show(error);
    node.scrollIntoView({ block: "nearest" });
  }

  form.addEventListener("invalid", ({ target }) => unfold(target), true);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (submitter.ariaDisabled) return;
    submitter.ariaDisabled = "true";
    adopter.hidden = true;
    alert.show(null);
    await submit((text) => setText(status, text)).catch((error) => {
      setText(status, "");
      refuse(error);
    });
    submitter.ariaDisabled = null;
    if (status.textContent.endsWith("…")) setText(status, "");
  });
  return node;
}

function unfold(node) {
  const fold = node.parentElement.closest("details");
  if (fold) unfold(Object.assign(fold, { open: true }));
}
