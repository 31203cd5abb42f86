// One entry of a job: its sentences, what is known of them, and what can be done with them.

import { Drift } from "./drift.js";
import { button, el, facts, redrawing, setText, warningsOf } from "./dom.js";
import { decimal, signed, whole } from "./format.js";
import { HandEdit } from "./hand-edit.js";
import { STATUSES, scoreName } from "./kinds.js";
import { measuringSpec } from "./measuring.js";
import { predictionsFor } from "./predictions.js";
import { Trail } from "./trail.js";
import { SentenceView, shownOf } from "./words.js";

const STOP_REASONS = {
  target_score: "reached the target",
  max_evaluations: "at the limit",
  time_limit: "at the time limit",
  patience: "no more gains",
  no_edits: "no edits left",
  steps: "after the last step",
};
const VETO_HINT = "A vetoed sentence is marked in downloads, and never chosen for an experiment.";

export class Item {
  #title = el("h2");
  #status = el("span");
  #vetoer = button("Veto", () => this.#veto(), { class: "quiet", title: VETO_HINT, hidden: true });
  #sentences = el("div", { class: "sentences" });
  #details = el("div");
  #drawDetails = redrawing(this.#details);
  #error = el("p", { role: "alert", class: "error" });
  #openers = el("div", { class: "row openers" });
  #views = new Map();
  #panels = new Map();
  #predictions;
  #job;
  #entry;

  /** `job` has what its items share: `spec`, `scale`, `edits`, `signal` and `veto`. */
  constructor(job) {
    this.#job = job;
    this.#predictions = predictionsFor(job.spec);
    this.node = el(
      "article",
      {
        class: "card item",
        onkeydown: ({ key }) => key === "Escape" && this.#predictions?.close(),
      },
      el("header", {}, this.#title, this.#status, this.#vetoer),
      this.#error,
      this.#sentences,
      this.#predictions?.node,
      el("footer", {}, this.#details, this.#openers),
    );
  }

  /** `entry` is a run, or one of a corpus's results made to look like one. */
  update(entry) {
    this.#entry = entry;
    const { result, status } = entry;
    const isVetoed = Boolean(result?.vetoed);
    const places = (result?.indices ?? [entry.index]).map((index) => `#${index + 1}`);
    const parts = [
      places.join(" and "),
      [result?.ids ?? result?.id ?? entry.id].flat().join(" and "),
      entry.setting,
    ];
    const name = parts.filter(Boolean).join(" · ");
    const state = status === "queued" && result ? "running" : status;
    setText(this.#title, name);
    setText(this.#status, isVetoed ? "⊘ Vetoed" : state === "succeeded" ? "" : STATUSES[state]);
    setText(this.#vetoer, isVetoed ? "Undo veto" : "Veto");
    this.#status.className = `status ${isVetoed ? "failed" : state}`;
    // A veto names a sentence, and a search's sentence changes until it stops.
    this.#vetoer.hidden = !result || state === "running";
    this.node.ariaLabel = `Item ${name}`;
    this.node.classList.toggle("vetoed", isVetoed);
    this.#showSentences(entry);
    this.#drawDetails([entry.error, result && detailsOf(result), result?.warnings], (data) => [
      entry.error && el("p", { class: "error" }, el("b", {}, "Failed: "), entry.error),
      result && [warningsOf(result.warnings), facts(data[1])],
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
      const side = (n) => ({ text: result.sentences[n], note: `preferred by ${result.models[n]}` });
      shown.set("First", side(0)).set("Second", side(1));
    } else if (result.seed_sentence) {
      const { seed_sentence: since, initial_score: score, initial_positions: values } = result;
      const why = result.stop_reason === null ? "gains come late" : "nothing better was found";
      const note = result.unchanged ? `still the seed: ${why}` : signed(result.score - score);
      shown.set("Seed", { text: since, score, values });
      shown.set("Result", { ...shownOf(result), since, note });
    } else {
      shown.set("Sentence", shownOf(result));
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

  #showPanels(result) {
    const name = scoreName(this.#job.spec, result.setting);
    if (result.frames?.length) this.#offer("Watch it drift", () => new Drift(name));
    else if (result.history) this.#offer("Trail of edits", () => new Trail(name));
    if (measuringSpec(this.#job.spec, result)) {
      this.#offer("Edit by hand", () => new HandEdit(this.#job, this.#entry.number));
    }
    for (const panel of this.#panels.values()) panel?.update(result);
  }

  /** A panel is made when it is first opened, and from then on keeps what was typed in it. */
  #offer(label, make) {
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
  }

  async #veto() {
    const { sentence, sentences = [sentence], vetoed } = this.#entry.result;
    setText(this.#error, "");
    await Promise.all(sentences.map((one) => this.#job.veto(one, !vetoed))).catch((error) =>
      setText(this.#error, error.message),
    );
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
    ["least coverage", result.coverage?.length > 0 && decimal(Math.min(...result.coverage.flat()), 2)],
    ["fluency loss (lower reads better)", change(result.initial_loss, result.loss)],
    [result.frames?.length ? "steps" : "evaluations", result.history && whole(result.evaluations)],
    ["stopped", STOP_REASONS[result.stop_reason]],
  ];
}
