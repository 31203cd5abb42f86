// What each model expects after a prefix, over the job's own vocabulary.

import { post } from "./api.js";
import { Alert } from "./alert.js";
import { button, el, fill, table } from "./dom.js";
import { counted, percent } from "./format.js";
import { vocabularyOf } from "./kinds.js";

const TOP = 6;

export function predictionsFor(spec) {
  return vocabularyOf(spec) && new Predictions(spec);
}

class Predictions {
  #content = el("div", { "aria-live": "polite" });
  #closer = button("Close", () => this.close(), {
    class: "quiet",
    "aria-label": "Close predictions",
  });
  node = el("div", { class: "predictions", hidden: true }, this.#closer, this.#content);
  #spec;
  #opener = null;
  #asking = null;

  constructor(spec) {
    this.#spec = spec;
  }

  /** `opener` is the button of the prefix's last word, and `next` the word after it. */
  async toggle(opener, prefix, next) {
    const wasOpen = opener === this.#opener;
    this.close();
    if (wasOpen) return;
    this.#opener = opener;
    this.#asking = new AbortController();
    opener.ariaExpanded = "true";
    const { signal } = this.#asking;
    const blank = el("span", { class: "blank", role: "img", "aria-label": "blank" });
    const heading = el("h3", {}, "What comes next? ", el("q", {}, prefix, "\u00a0", blank));
    this.node.hidden = false;
    fill(this.#content, heading, el("p", { class: "hint" }, "Asking the models…"));
    const answers = await Promise.all(this.#spec.models.map((m) => this.#ask(m, prefix, signal)));
    if (!signal.aborted) fill(this.#content, heading, answered(answers, next));
  }

  close() {
    if (this.node.contains(document.activeElement)) this.#opener.focus();
    if (this.#opener) this.#opener.ariaExpanded = "false";
    this.#asking?.abort();
    this.#opener = null;
    this.node.hidden = true;
  }

  async #ask(model, prefix, signal) {
    const request = { model, prefixes: [prefix], ...vocabularyOf(this.#spec) };
    try {
      const found = await post("v1/next-word", request, { signal });
      const ranked = found.words.map((word, n) => ({
        word,
        chance: Math.exp(found.absolute_log_probs[0][n] ?? -Infinity),
        share: Math.exp(found.log_probs[0][n] ?? -Infinity),
      }));
      return { model, ranked: ranked.sort((a, b) => b.chance - a.chance) };
    } catch (error) {
      return { model, error, ranked: [] };
    }
  }
}

function answered(answers, next) {
  const longest = Math.max(...answers.map(({ ranked }) => ranked[0]?.share ?? 0));
  const size = Math.max(...answers.map(({ ranked }) => ranked.length));
  const spelt = next?.replace(/^\p{P}+|\p{P}+$/gu, "").toLowerCase();
  const isNext = ({ word }) => word.toLowerCase() === spelt;
  const row = (guess) => {
    const bar = el("span", { class: "bar", "aria-hidden": "true" });
    bar.style.width = `${(100 * guess.share) / longest}%`;
    const name = isNext(guess) ? el("b", {}, `${guess.word} ◂`) : guess.word;
    return [name, percent(guess.chance), percent(guess.share), bar];
  };
  const column = ({ model, ranked, error }) => {
    if (error) return el("div", {}, el("b", {}, model), new Alert().show(error).node);
    const shown = ranked.filter((guess, rank) => rank < TOP || isNext(guess));
    return table(model, ["Word", "Probability", "Share", ""], shown.map(row));
  };
  const isListed = answers.some(({ ranked }) => ranked.some(isNext));
  const mark = isListed
    ? "◂\u00a0marks the sentence's own next word."
    : `“${next}” is not one of them.`;
  const note = `Shares and bars are among the job's ${counted(size, "word")}. ${next ? mark : ""}`;
  return [
    el("div", { class: "columns" }, answers.map(column)),
    size > 0 && el("p", { class: "hint" }, note),
  ];
}
