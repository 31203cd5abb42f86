// The forms that make an experiment from a set, and that change it.

import { get, patch, postingOnce } from "./api.js";
import { el, hint } from "./dom.js";
import { remember } from "./drafts.js";
import {
  choiceField,
  field,
  fold,
  group,
  numberField,
  numbersIn,
  row,
  textField,
} from "./fields.js";
import { counted } from "./format.js";
import { TASKS } from "./kinds.js";
import { submission } from "./submission.js";
import { formView } from "./title.js";

const PRACTICE = {
  choice: "She locked the door. | She locked the soup.",
  cloze: "He poured himself a cup of",
  rating: "The train was late again.",
};
const USUAL = { name: "", places: 1000, wording: {}, design: {}, analysis: {} };

export function designingView(id, { signal }) {
  return formView("Make an experiment", signal, async () => {
    const set = await get(`v1/sets/${encodeURIComponent(id)}`, signal);
    const size = `${counted(set.items, "item")} and ${counted(set.controls, "control")}`;
    const link = el("a", { href: `#set=${set.id}` }, set.name || "the set");
    const about = "It gets a link for participants, which stays closed until you open it.";
    return [hint("From ", link, `, with ${size}. ${about}`), newForm(set)];
  });
}

function newForm(set) {
  const send = postingOnce();
  const tasks = [set.task, "rating"].filter((task) => task in PRACTICE);
  const form = el(
    "form",
    { class: "stack form" },
    group(
      "What participants do",
      row(
        choiceField("Task", "task", Object.fromEntries(tasks.map((task) => [task, TASKS[task]]))),
        numberField("Parts", "parts", { min: 1, placeholder: 1 }),
        numberField("Catch trials", "catch", { placeholder: "4 to 12" }),
      ),
      hint(
        "With two parts, each participant sees half of the items, and so on. " +
          "Catch trials have an obvious answer, and tell who did not attend.",
      ),
    ),
    wordingOf(USUAL),
    hostingOf(USUAL),
    field("Name, if you like", "name", { value: set.name, maxlength: 200, size: 40 }),
  );
  const fields = form.elements;
  // A lab's consent text serves again. The rest is kept until it is used, for whichever set.
  remember([fields.consent], "experiment");
  const once = [fields.instructions, fields.practice, fields.completion_url];
  const forget = remember(once, "experiment");
  remember([fields.task, fields.parts, fields.catch, fields.places, fields.name], set.id);
  const showExample = () => (fields.practice.placeholder = PRACTICE[fields.task.value]);
  fields.task.addEventListener("change", showExample);
  showExample();
  const submit = async () => {
    const request = { set: set.id, name: fields.name.value.trim(), ...valuesOf(form) };
    const made = await send("v1/experiments", {
      ...request,
      rating: fields.task.value === "rating",
    });
    forget();
    location.hash = `experiment=${made.id}`;
  };
  form.append(submission(form, "Make the experiment", submit));
  return form;
}

/** `onChange` hears that it was saved. */
export function settingsForm(experiment, onChange) {
  const { alpha, min_catch } = experiment.analysis;
  const share = { step: "any", max: 1, required: true };
  const form = el(
    "form",
    { class: "stack" },
    hostingOf(experiment),
    group(
      "The verdict",
      row(
        numberField("Least share of catch trials right", "min_catch", {
          ...share,
          value: min_catch,
        }),
        numberField("False discovery rate", "alpha", { ...share, value: alpha }),
      ),
    ),
    wordingOf(experiment),
  );
  form.elements.practice.placeholder = PRACTICE[experiment.task];
  let saved = valuesOf(form);
  const forget = remember(form.elements, experiment.id);
  const submit = async (tell) => {
    // Only what was changed here is sent, since a colleague may have changed the rest.
    const now = valuesOf(form);
    const changes = Object.entries(now).filter(([name, value]) => `${value}` !== `${saved[name]}`);
    await patch(`v1/experiments/${experiment.id}`, Object.fromEntries(changes));
    saved = now;
    forget();
    tell("Saved.");
    onChange();
  };
  form.append(submission(form, "Save the settings", submit));
  return fold("Settings and wording", form);
}

function wordingOf({ wording: { consent, instructions, practice = [] } }) {
  return group(
    "What they read first",
    hint("All is shown as plain text, and is fixed once anyone has begun."),
    textField("Consent text", "consent", consent, {
      rows: 6,
      placeholder: "Nothing is stored until they agree to this. Without a text, nobody is asked.",
    }),
    textField("Instructions", "instructions", instructions, {
      rows: 3,
      placeholder: "Leave it empty for the task's usual ones.",
    }),
    textField("Practice trials", "practice", practice.join("\n"), { rows: 2 }),
    hint("One a line, with | between the two sentences of a choice. Their answers are not saved."),
  );
}

function hostingOf({ places, design }) {
  const address = field("Completion address", "completion_url", {
    type: "url",
    pattern: "https?://[!-~]+",
    title: "An address that begins with https:// or http://, without spaces",
    value: design.completion_url,
  });
  address.className = "address";
  return group(
    "Recruiting",
    row(address, numberField("Places", "places", { min: 1, value: places, required: true })),
    hint(
      "Those who finish are sent to the address, such as the one that Prolific gives you. " +
        "It can be added later. Places are how many may begin.",
    ),
  );
}

function valuesOf(form) {
  const { consent, instructions, practice, completion_url } = form.elements;
  const lines = practice.value.split("\n").map((line) => line.trim());
  return {
    consent: consent.value,
    instructions: instructions.value,
    practice: lines.filter(Boolean),
    completion_url: completion_url.value || null,
    ...numbersIn(form),
  };
}
