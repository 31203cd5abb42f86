// What each kind of job, its score, its states and an experiment's tasks are called.

import { capitalised } from "./format.js";
import registry from "./registry.js"; // the gateway writes it

export const KINDS = Object.fromEntries(
  Object.entries(registry).map(([kind, own]) => {
    return [kind, { title: capitalised(kind).replaceAll("-", " "), ...own }];
  }),
);
export const CORPUS_KINDS = Object.keys(KINDS).filter((kind) => KINDS[kind].isCorpus);

export const STATUSES = {
  queued: "◌ Queued",
  running: "● Running",
  succeeded: "✓ Done",
  failed: "✕ Failed",
  cancelled: "■ Cancelled",
};

export const TASKS = {
  choice: "Choices between two sentences",
  cloze: "Cloze: type the next word",
  rating: "Ratings: how natural, from 1 to 7",
  reading: "Sentences to read",
};

/** Of a set or an experiment that was given none. A set has no task until it is chosen. */
export function usualName(task, noun) {
  return capitalised(task ? `${task} ${noun}` : noun);
}

/** The part of a spec that has the objective: in a comparison, each setting has its own. */
export function measureOf(spec, setting) {
  return spec.settings?.find(({ label }) => label === setting) ?? spec;
}

export function scoreName(spec, setting) {
  const { objective } = measureOf(spec, setting);
  const usual = objective === "jsd" ? "controversy" : `${objective ?? ""} score`.trim();
  return KINDS[spec.kind].score ?? usual;
}

/** The fields that make another request read as a job does, or null if it has no vocabulary. */
export function vocabularyOf({ vocabulary, vocabulary_size, as_typed = true }) {
  if (vocabulary) return { vocabulary, as_typed };
  return vocabulary_size ? { vocabulary_size, as_typed } : null;
}
