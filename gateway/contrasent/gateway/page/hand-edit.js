// Editing a result by hand. The gateway scores it as its job would, and keeps it if asked.

import { Alert } from "./alert.js";
import { post } from "./api.js";
import { button, el, fill, setText, warningsOf } from "./dom.js";
import { decimal, signed } from "./format.js";
import { scoreName } from "./kinds.js";
import { predictionsFor } from "./predictions.js";
import { SentenceView, shownOf, textsOf } from "./words.js";

const LABELS = { 1: ["Your version"], 2: ["Your first sentence", "Your second sentence"] };
const KEPT = "Kept. Downloads, and sets that you choose from now on, have this version.";

export class HandEdit {
  #inputs = [];
  #boxes = el("div", { class: "boxes", oninput: () => this.#noteChange() });
  #discarder = button("Discard", () => this.#discard(), { class: "quiet" });
  #status = el("p", { role: "status", class: "hint" });
  #alert = new Alert();
  #outcome = el("div", { class: "outcome" });
  #scoring = null;
  #job;
  #number;
  #draft;
  #result;

  /** `number` tells this entry from the job's others. */
  constructor(job, number, draft) {
    this.#job = job;
    this.#number = number;
    this.#draft = draft;
    const keeper = el("button", {}, "Keep this version");
    const onsubmit = (event) => {
      event.preventDefault();
      this.#send(event.submitter === keeper);
    };
    const buttons = [el("button", {}, "Score it"), keeper, this.#discarder];
    const form = el("form", { class: "row", onsubmit }, this.#boxes, buttons);
    const parts = [form, this.#status, this.#alert.node, this.#outcome];
    this.node = el("div", { class: "hand-edit" }, parts);
  }

  update(result) {
    this.#result = result;
    if (this.#inputs.length === 0) this.#build(LABELS[textsOf(result).length]);
    // A box shows its default until the user types.
    textsOf(result).forEach((text, n) => (this.#inputs[n].defaultValue = text));
    this.#discarder.hidden = !this.#isChanged;
  }

  get #typed() {
    return this.#inputs.map((input) => input.value);
  }

  get #isChanged() {
    return this.#inputs.some((input) => input.value !== input.defaultValue);
  }

  #build(labels) {
    this.#inputs = labels.map(() => el("input", { required: true, autocomplete: "off" }));
    this.#draft.read()?.forEach((text, n) => (this.#inputs[n].value = text));
    const box = (label, n) => el("label", { class: "wide" }, label, this.#inputs[n]);
    fill(this.#boxes, labels.map(box));
  }

  /** A score on view is always that of what is in the box. */
  #noteChange() {
    this.#draft.write(this.#isChanged ? this.#typed : null);
    this.#discarder.hidden = !this.#isChanged;
    this.#scoring?.abort();
    this.#alert.show(null);
    setText(this.#status, "");
    fill(this.#outcome);
  }

  #discard() {
    this.#inputs[0].form.reset();
    this.#inputs[0].focus();
    this.#noteChange();
  }

  /** Keeping is never called off, since the card must follow whatever the gateway did. */
  async #send(keep) {
    this.#noteChange();
    this.#scoring = new AbortController();
    const signal = keep ? null : AbortSignal.any([this.#scoring.signal, this.#job.signal]);
    const edit = { number: this.#number, sentences: this.#typed, keep };
    setText(this.#status, "Scoring…");
    try {
      const scored = await post(`v1/${this.#job.path}/edits`, edit, { signal });
      if (keep) this.#showKept(scored, edit.sentences);
      else this.#showScored(scored);
    } catch (error) {
      if (signal?.aborted) return;
      setText(this.#status, "");
      this.#alert.show(error);
    }
  }

  #showKept(kept, sent) {
    this.update(kept);
    if (this.#typed.every((text, n) => text === sent[n])) this.#discard();
    setText(this.#status, KEPT);
    this.#job.refresh();
  }

  #showScored(scored) {
    const { spec, scale } = this.#job;
    const name = scoreName(spec, scored.setting);
    const [now, before] = [scored, this.#result].map((one) => one.log_prob ?? one.score);
    const predictions = predictionsFor(spec);
    const views = textsOf(this.#result).map((since, n) => {
      const view = new SentenceView("Yours", scale, predictions);
      const note = signed(now - before);
      view.show({ note, ...shownOf(scored, spec, n), since, scoreName: name });
      return view.node;
    });
    const verdict = `Its ${name} is ${decimal(now)}, against ${decimal(before)}.`;
    setText(this.#status, `${verdict} It is not kept yet.`);
    fill(this.#outcome, views, predictions?.node, warningsOf(scored.warnings));
    this.#outcome.onkeydown = ({ key }) => void (key === "Escape" && predictions?.close());
  }
}
