// What each kind of job, its score and its states are called.

import registry from "./registry.js"; // the gateway writes it

export const KINDS = Object.fromEntries(
  Object.entries(registry).map(([kind, own]) => {
    const title = kind[0].toUpperCase() + kind.slice(1).replaceAll("-", " ");
    return [kind, { title, ...own }];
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
