// The one scale of a job's shading, and its legend.

import { el, setText } from "./dom.js";
import { decimal } from "./format.js";

const HIGH_SURPRISAL = 15;

export class Scale {
  legend = el("div", { class: "legend", hidden: true });
  #ends = [el("b"), el("b")];
  #within;
  #low = 0;
  #high;

  /** Words take their shades from the variables that it sets on the element `within`. */
  constructor(spec, within) {
    const objectives = (spec.settings ?? [spec]).map(({ objective }) => objective);
    const [low, high, meaning] = wordsFor(spec, objectives);
    this.#within = within;
    this.#high = Math.max(...objectives.map((objective) => ceiling(spec, objective)));
    this.digits = spec.kind === "surprisal" ? 1 : 2;
    const ramp = el("span", { class: "ramp", "aria-hidden": "true" });
    const key = el("p", { class: "key" }, low, this.#ends[0], ramp, this.#ends[1], high);
    this.legend.append(key, el("p", {}, meaning));
  }

  /** Widens the scale if it must, which shades every word on view anew. */
  cover(values) {
    this.#low = Math.min(this.#low, ...values);
    this.#high = Math.max(this.#high, ...values);
    this.#within.style.setProperty("--low", this.#low);
    this.#within.style.setProperty("--span", this.#high - this.#low || 1);
    setText(this.#ends[0], decimal(this.#low, this.digits));
    setText(this.#ends[1], decimal(this.#high, this.digits));
    this.legend.hidden = false;
  }
}

/** The divergence is at most the entropy of the models' weights. */
function ceiling(spec, objective) {
  if (spec.kind === "surprisal") return HIGH_SURPRISAL;
  if (!["jsd", "cloze"].includes(objective)) return objective === "cosine" ? 1 : 0;
  const weights = spec.weights ?? spec.models.map(() => 1);
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.reduce((sum, weight) => sum - (weight / total) * Math.log(weight / total), 0);
}

function wordsFor(spec, objectives) {
  if (spec.kind === "surprisal") {
    return ["expected", "surprising", "A word's shade and number are its surprisal, in nats."];
  }
  const next = el("b", {}, "the word that comes next");
  const choose = " Choose a word to see what each model expects after it.";
  const are = (wanted) => objectives.every((objective) => objective === wanted);
  if (are("jsd") || are("cloze")) {
    const unit = are("jsd")
      ? " (Jensen-Shannon divergence, in nats). A sentence's controversy is their mean."
      : ", in nats. The bar is the cut, where a participant types a word and the score is taken.";
    const lead = "A word's shade and number say how much the models disagree about ";
    return ["agree", "disagree", [lead, next, unit, choose]];
  }
  const lead = "A word's shade and number are the objective's value for the predictions of ";
  return ["low", "high", [lead, next, ". A sentence's score is their mean.", choose]];
}
