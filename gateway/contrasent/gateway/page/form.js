// The form for a new job. A part marked `data-for` counts only under the choices that it names.

import { postingOnce, upload } from "./api.js";
import { byId } from "./dom.js";
import { remember } from "./drafts.js";
import { labelsOf } from "./messages.js";
import { Reader } from "./reader.js";
import { submission } from "./submission.js";

const form = byId("new-job");
const fields = form.elements;
const USUAL_LIMITS = { time_limit: 60, max_evaluations: 1000 };
const send = postingOnce();

/** A job's warnings and errors, too, call its options as the form does. */
export const jobLabel = labelsOf(form);

remember([fields.sentences], "job");
const sentences = new Reader({
  noun: "sentence",
  label: "Or a file: text, CSV, TSV, xlsx or JSON Lines",
  textarea: fields.sentences,
  onSource: (hasFile) => (byId("pasting").hidden = hasFile),
});
const vocabulary = new Reader({
  noun: "word",
  label: "Your own vocabulary, in place of a size",
  onSource: (hasFile) => (fields.vocabulary_size.closest("label").hidden = hasFile),
});

export function startForm() {
  byId("sentence-reader").append(sentences.node);
  byId("vocabulary-reader").append(vocabulary.node);
  form.addEventListener("change", showWhatApplies);
  form.append(submission(form, "Start the job", submit));
  fields.limit_field.addEventListener("change", ({ target }) => {
    const isUsual = Object.values(USUAL_LIMITS).includes(fields.limit.valueAsNumber);
    if (isUsual) fields.limit.value = USUAL_LIMITS[target.value];
  });
  byId("remove-lexicon").addEventListener("click", () => {
    fields.lexicon.value = "";
    fields.lexicon.focus();
    showWhatApplies();
  });
  showWhatApplies();
}

function showWhatApplies() {
  const kind = fields.kind.value;
  const method = ["dream", "restyle"].includes(kind) && fields.method.value;
  const chosen = [
    kind,
    kind === "synthesize" && fields.preset.value,
    method === "sleeptalk" ? method : "words",
  ];
  for (const part of form.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").some((choice) => chosen.includes(choice));
  }
  for (const field of form.querySelectorAll("input, select")) {
    field.disabled = field.closest("[hidden]:not(form)") !== null && field.name !== "";
  }
  byId("remove-lexicon").hidden = fields.lexicon.files.length === 0;
}

async function submit(tell) {
  tell("Checking the sentences…");
  const name = fields.name.value.trim();
  const path = name ? `v1/jobs?${new URLSearchParams({ name })}` : "v1/jobs";
  const job = await send(path, await specOf(new FormData(form)));
  fields.name.value = "";
  location.hash = `job=${job.id}`;
}

/** `data` has only the fields that apply. */
async function specOf(data) {
  const read = await sentences.read();
  if (!read) throw new Error("There are no sentences yet. Paste some, or choose a file.");
  const spec = { kind: data.get("kind"), sentences: read.sentences };
  if (spec.kind === "cloze") Object.assign(spec, { kind: "synthesize", objective: "cloze" });
  const take = (name, convert, field = name) => {
    if (data.get(name)) spec[field] = convert(data.get(name));
  };
  if (sentences.isAsTyped) spec.as_typed = true;
  if (read.columns) spec.columns = read.columns;
  for (const name of ["preset", "method", "model"]) take(name, String);
  for (const name of ["seed", "steps", "vocabulary_size"]) take(name, Number);
  for (const name of ["layer", "unit"]) take(name, (text) => text.replaceAll(" ", "").split(","));
  take("limit", Number, data.get("limit_field"));
  if (!data.has("model")) {
    spec.models = data.getAll("models");
    const words = await vocabulary.read();
    if (words) spec.vocabulary = words.words;
  }
  for (const name of ["lexicon", "style"]) {
    const file = data.get(name);
    if (file?.name) spec[name] = (await upload(`v1/${name}s`, file, { name: file.name })).hash;
  }
  if (data.has("limit") && !byId("no-judge").hidden) spec.fluency = false; // as the form warns
  if (spec.lexicon) spec.sampler = "masked-pos"; // the only one that reads a lexicon
  return spec;
}
