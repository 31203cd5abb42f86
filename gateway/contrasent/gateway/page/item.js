// One entry of a job: its sentences, what is known of them, and what can be done with them.

import { Alert } from "./alert.js";
import { post, remove } from "./api.js";
import { Draft } from "./drafts.js";
import { Drift } from "./drift.js";
import { jobLabel } from "./form.js";
import { button, el, facts, redrawing, setText, warningsOf } from "./dom.js";
import { decimal, signed, whole } from "./format.js";
import { HandEdit } from "./hand-edit.js";
import { KINDS, STATUSES, scoreName } from "./kinds.js";
import { labelled } from "./messages.js";
import { predictionsFor } from "./predictions.js";
import { Trail } from "./trail.js";
import { SentenceView, shownOf, textsOf } from "./words.js";

const STOP_REASONS = {
  target_score: "reached the target",
  max_evaluations: "at the limit",
  time_limit: "at the time limit",
  patience: "no more gains",
  no_edits: "no edits left",
  steps: "after the last step",
};
const UNSEEN_ERROR = 5e-4; // an error within this bound is below the digits that are shown
const VETO_HINT = "A vetoed sentence is marked in downloads, and never chosen for an experiment.";

export class Item {
  #title = el("h2");
  #status = el("span");
  #edited = el("span", { class: "status", hidden: true }, "✎ Edited");
  #vetoer = button("Veto", () => this.#alert.attempt(() => this.#veto()), {
    class: "quiet",
    title: VETO_HINT,
    hidden: true,
  });
  #sentences = el("div", { class: "sentences" });
  #details = el("div");
  #drawDetails = redrawing(this.#details);
  #former = el("span");
  #drawFormer = redrawing(this.#former);
  #reverter = button("Revert", () => this.#alert.attempt(() => this.#revert()), { class: "quiet" });
  #original = el("p", { class: "original", hidden: true }, this.#former, this.#reverter);
  #alert = new Alert();
  #openers = el("div", { class: "row openers" });
  #views = new Map();
  #panels = new Map();
  #predictions;
  #job;
  #entry;

  /** `job` has what its items share: `id`, `path`, `spec`, `scale`, `signal` and `refresh`. */
  constructor(job) {
    this.#job = job;
    this.#predictions = predictionsFor(job.spec);
    this.node = el(
      "article",
      {
        class: "card item",
        onkeydown: ({ key }) => key === "Escape" && this.#predictions?.close(),
      },
      el("header", {}, this.#title, this.#edited, this.#status, this.#vetoer),
      this.#alert.node,
      this.#sentences,
      this.#original,
      this.#predictions?.node,
      el("footer", {}, this.#details, this.#openers),
    );
  }

  /** `entry` is a run, or one of a corpus's results made to look like one. */
  update(entry) {
    this.#entry = entry;
    const { result, status } = entry;
    const isVetoed = Boolean(result?.vetoed);
    const places = (result?.indices ?? [result?.index ?? entry.index]).map(
      (index) => `#${index + 1}`,
    );
    const parts = [
      places.join(" and "),
      [result?.ids ?? result?.id ?? entry.id].flat().join(" and "),
      entry.setting,
    ];
    const name = parts.filter(Boolean).join(" · ");
    const state = status === "queued" && result ? "running" : status;
    setText(this.#title, name);
    this.#title.title = name; // the compact view may cut it short
    setText(this.#status, isVetoed ? "⊘ Vetoed" : state === "succeeded" ? "" : STATUSES[state]);
    setText(this.#vetoer, isVetoed ? "Undo veto" : "Veto");
    this.#status.className = `status ${isVetoed ? "failed" : state}`;
    // A veto names a sentence, and a search's sentence changes until it stops.
    this.#vetoer.hidden = !result || state === "running";
    this.node.ariaLabel = `Item ${name}`;
    this.node.classList.toggle("vetoed", isVetoed);
    this.#showSentences(entry);
    this.#showOriginal(result?.edited_from);
    const reworded = (message) => labelled(message, jobLabel);
    this.#drawDetails([entry.error, result && detailsOf(result), result?.warnings], (data) => [
      entry.error && el("p", { class: "error" }, el("b", {}, "Failed: "), reworded(entry.error)),
      result && [warningsOf(result.warnings.map(reworded)), facts(data[1])],
    ]);
    if (result) this.#showPanels(result);
  }

  #showSentences({ result, sentence, setting }) {
    const { spec, scale } = this.#job;
    const name = scoreName(spec, setting);
    const shown = new Map();
    if (!result) {
      shown.set("Given", { text: sentence });
    } else if (result.sentences) {
      shown.set("First", shownOf(result, spec, 0)).set("Second", shownOf(result, spec, 1));
    } else if (result.seed_sentence) {
      const { seed_sentence: since, initial_positions: values } = result;
      const score = spec.kind === "pairs" ? null : result.initial_score; // a drop is from the seed
      const why = result.stop_reason === null ? "gains come late" : "nothing better was found";
      const gain = score !== null && signed(result.score - score);
      const note = result.unchanged && !result.edited_from ? `still the seed: ${why}` : gain;
      shown.set("Seed", { text: since, score, values });
      shown.set("Result", { ...shownOf(result, spec), since, note });
    } else {
      shown.set("Sentence", shownOf(result, spec));
    }
    if (result) this.#views.get("Given")?.node.remove();
    for (const [label, content] of shown) {
      if (!this.#views.has(label)) {
        this.#views.set(label, new SentenceView(label, scale, result && this.#predictions));
        this.#sentences.append(this.#views.get(label).node);
      }
      this.#views.get(label).show({ ...content, scoreName: name });
    }
  }

  #showOriginal(texts) {
    this.#original.hidden = this.#edited.hidden = !texts;
    this.#drawFormer(texts, () => [
      el("span", { class: "label" }, "Before the edit"),
      texts?.map((text) => [" ", el("q", { class: "text" }, text)]),
    ]);
  }

  #showPanels(result) {
    const name = scoreName(this.#job.spec, result.setting);
    if (result.frames?.length) this.#offer("Watch it drift", () => new Drift(name));
    else if (result.history) this.#offer("Trail of edits", () => new Trail(name));
    const [{ kind }, { number, status }] = [this.#job.spec, this.#entry];
    // While a corpus is being ranked, another sentence may take this number.
    if (kind !== "restyle" && !(KINDS[kind].isCorpus && status === "running")) {
      const draft = new Draft(this.#job.id, number, result);
      this.#offer("Edit by hand", () => new HandEdit(this.#job, number, draft), draft.read());
    }
    for (const panel of this.#panels.values()) panel?.update(result);
  }

  /** A panel is made when it is first opened. */
  #offer(label, make, isOpen) {
    if (this.#panels.has(label)) return;
    const place = el("section", { class: "panel", "aria-label": label, hidden: true });
    const toggle = () => {
      if (!this.#panels.get(label)) {
        const panel = make();
        panel.update(this.#entry.result);
        place.append(panel.node);
        this.#panels.set(label, panel);
      }
      place.hidden = !place.hidden;
      opener.ariaExpanded = String(!place.hidden);
    };
    const opener = button(label, toggle, { "aria-expanded": "false" });
    this.#panels.set(label, null);
    this.#openers.append(opener);
    this.node.append(place);
    if (isOpen) toggle();
  }

  async #veto() {
    const { result } = this.#entry;
    for (const sentence of textsOf(result)) {
      await post(`v1/${this.#job.path}/vetoes`, { sentence, vetoed: !result.vetoed });
    }
    this.#job.refresh();
  }

  async #revert() {
    await remove(`v1/${this.#job.path}/edits/${this.#entry.number}`);
    this.#openers.lastChild.focus();
    this.#job.refresh();
  }
}

function detailsOf(result) {
  const change = (before, after) =>
    typeof after === "number" &&
    [before, after].map((value) => decimal(value, 2) ?? "?").join(" → ");
  const logProbs = Object.entries(result.log_probs ?? {}).map(([model, values]) => [
    `log-probability under ${model}`,
    result.sentences
      ? values.map((v) => decimal(v, 2)).join(", ")
      : change(values.seed, values.synthetic),
  ]);
  return [
    ...Object.entries(result.columns ?? {}).map(([name, cells]) => [
      name,
      [cells].flat().join(", "),
    ]),
    ["margin", result.sentences && decimal(result.score)],
    ...logProbs,
    ["closing punctuation", decimal(result.closing?.surprisal, 1)],
    ["style loss", change(result.initial_style_loss, result.style_loss)],
    ["fitness to show (0 to 1)", change(result.initial_fitness, result.fitness)],
    [
      "least coverage",
      result.coverage?.length > 0 && decimal(Math.min(...result.coverage.flat()), 2),
    ],
    ["error bound (total variation)", result.error_bound > UNSEEN_ERROR && result.error_bound],
    ["fluency loss (lower reads better)", change(result.initial_loss, result.loss)],
    [result.frames?.length ? "steps" : "evaluations", result.history && whole(result.evaluations)],
    ["stopped", STOP_REASONS[result.stop_reason]],
  ];
}
