// The parts of a form.

import { el } from "./dom.js";

export function field(label, name, attributes = {}) {
  return el("label", {}, label, el("input", { name, autocomplete: "off", ...attributes }));
}

export function numberField(label, name, attributes = {}) {
  return field(label, name, { type: "number", min: 0, ...attributes });
}

export function textField(label, name, text = "", attributes = {}) {
  return el("label", {}, label, el("textarea", { name, rows: 4, ...attributes }, text));
}

export function box(label, name, attributes = {}) {
  const input = el("input", { type: "checkbox", name, ...attributes });
  return el("label", { class: "inline" }, input, label);
}

/** `options` has a label for each value. */
export function choiceField(label, name, options) {
  const option = ([value, text]) => el("option", { value }, text);
  return el("label", {}, label, el("select", { name }, Object.entries(options).map(option)));
}

export function row(...children) {
  return el("div", { class: "row" }, children);
}

export function group(legend, ...children) {
  return el("fieldset", { class: "card" }, el("legend", {}, legend), children);
}

export function fold(summary, ...children) {
  const content = el("div", { class: "stack" }, children);
  return el("details", { class: "card" }, el("summary", {}, summary), content);
}

/** The form's numbers by name, without the empty ones. */
export function numbersIn(form) {
  const filled = [...form.elements].filter((one) => one.type === "number" && one.name && one.value);
  return Object.fromEntries(filled.map((one) => [one.name, one.valueAsNumber]));
}
