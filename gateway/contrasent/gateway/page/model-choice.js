// The form's choice of served models, kept up to date as services come and go.

import { get } from "./api.js";
import { arrange, byId, el, setText } from "./dom.js";
import { poll } from "./polling.js";

const FAMILIES = {
  causal: "causal: reads from left to right",
  masked: "masked: fills in a blank",
  span: "span: fills in a stretch",
};
const select = byId("new-job").elements.model;
let choices = new Map();

export function watchModels(until) {
  const round = async (signal) => {
    const list = await get("v1/models", signal);
    show(list);
    return list.models.every(({ ready }) => ready) ? 15_000 : 2000;
  };
  poll(round, (error) => setText(byId("models-note"), error.message), until);
}

function show({ models, default_models, default_proposer, default_judge }) {
  const wasEmpty = choices.size === 0;
  const made = (name) => choices.get(name) ?? choiceOf(name, default_models.includes(name));
  choices = new Map(models.map(({ name }) => [name, made(name)]));
  for (const { name, ready, info } of models) {
    const choice = choices.get(name);
    const notes = [
      ready ? FAMILIES[info?.family] : "not ready: a job will wait for it",
      name === default_proposer && "proposes words",
      name === default_judge && "writes and judges",
      ...(info?.warnings ?? []),
    ];
    choice.layers = info?.layers;
    choice.note.className = ready ? "hint" : "status failed";
    setText(choice.note, notes.filter(Boolean).join(" · "));
    setText(choice.option, ready ? name : `${name} (not ready)`);
  }
  arrange(
    byId("models"),
    [...choices.values()].map(({ label }) => label),
  );
  arrange(
    select,
    [...choices.values()].map(({ option }) => option),
  );
  if (wasEmpty && choices.has(default_proposer)) select.value = default_proposer;
  setText(byId("models-note"), models.length ? "" : "This server has no models yet.");
  byId("no-judge").hidden = Boolean(default_judge);
  showLayers();
}

function choiceOf(name, checked) {
  const box = el("input", { type: "checkbox", name: "models", value: name, checked });
  const note = el("span");
  const label = el("label", { class: "inline" }, box, el("span", {}, el("b", {}, name), " ", note));
  return { label, note, option: el("option", { value: name }) };
}

function showLayers() {
  const layers = choices.get(select.value)?.layers;
  setText(byId("layers"), layers ? ` to ${layers}` : "");
}

select.addEventListener("change", showLayers);
