// Editing a sentence by hand, and scoring it as its job would.

import { button, el, fill, setText, warningsOf } from "./dom.js";
import { decimal, signed } from "./format.js";
import { scoreName } from "./kinds.js";
import { measuringSpec } from "./measuring.js";
import { predictionsFor } from "./predictions.js";
import { runSideJob } from "./side-jobs.js";
import { SentenceView, shownOf } from "./words.js";

export class HandEdit {
  #input = el("input", { type: "text", required: true, autocomplete: "off" });
  #status = el("p", { role: "status", class: "hint" });
  #error = el("p", { role: "alert", class: "error" });
  #outcome = el("div", { class: "outcome" });
  #kept = el("ul", { class: "kept", "aria-label": "Kept edits" });
  #scoring = null;
  #job;
  #item;
  #result;

  /** `item` tells this entry from the job's others. */
  constructor(job, item) {
    this.#job = job;
    this.#item = item;
    const label = el("label", { class: "wide" }, "Your version", this.#input);
    const onsubmit = (event) => {
      event.preventDefault();
      this.#score(this.#input.value);
    };
    const form = el("form", { class: "row", onsubmit }, label, el("button", {}, "Score it"));
    const parts = [form, this.#status, this.#error, this.#outcome, this.#kept];
    this.node = el("div", { class: "hand-edit" }, parts);
    this.#showKept();
  }

  update(result) {
    this.#input.defaultValue = result.sentence; // which shows until the user types
    this.#result = result;
  }

  async #score(text) {
    this.#scoring?.abort();
    this.#scoring = new AbortController();
    const signal = AbortSignal.any([this.#scoring.signal, this.#job.signal]);
    const spec = { ...measuringSpec(this.#job.spec, this.#result), sentences: [text] };
    const tell = (waiting) => setText(this.#status, waiting ? `Waiting: ${waiting}` : "Scoring…");
    tell(null);
    setText(this.#error, "");
    fill(this.#outcome);
    try {
      const [scored] = await runSideJob(spec, signal, tell);
      if (!scored) throw new Error("the model cannot read this sentence; shorten it");
      this.#show(scored);
    } catch (error) {
      if (signal.aborted) return;
      setText(this.#status, "");
      setText(this.#error, error.message);
    }
  }

  #show(scored) {
    const { spec, scale, edits } = this.#job;
    const [shown, original] = [shownOf(scored), shownOf(this.#result)];
    const name = scoreName(spec, this.#result.setting);
    const predictions = predictionsFor(spec);
    const view = new SentenceView("Yours", scale, predictions);
    const change = signed(shown.score - original.score);
    view.show({ ...shown, since: original.text, scoreName: name, note: change });
    setText(
      this.#status,
      `Its ${name} is ${decimal(shown.score)}, against ${decimal(original.score)}.`,
    );
    const { index, id, columns, setting } = this.#result;
    const edit = { item: this.#item, index, id, columns, setting, original: original.text };
    const keep = () => {
      edits.add({ ...edit, sentence: shown.text, score: shown.score, positions: shown.values });
      setText(this.#status, "Kept in this browser. Download it with “Your edits”, above the list.");
      this.#showKept();
    };
    const parts = [view.node, predictions?.node, warningsOf(scored.warnings)];
    fill(this.#outcome, parts, button("Keep this version", keep));
    this.#outcome.onkeydown = ({ key }) => void (key === "Escape" && predictions?.close());
  }

  #showKept() {
    const { edits } = this.#job;
    const line = (edit) => {
      const forget = () => {
        edits.remove(edit);
        this.#showKept();
        this.#input.focus();
      };
      return el(
        "li",
        {},
        el("span", { class: "label" }, "Kept"),
        el("span", { class: "text" }, edit.sentence),
        el("b", {}, decimal(edit.score)),
        button("Remove", forget, { class: "quiet", "aria-label": `Remove: ${edit.sentence}` }),
      );
    };
    fill(
      this.#kept,
      edits
        .all()
        .filter(({ item }) => item === this.#item)
        .map(line),
    );
  }
}
