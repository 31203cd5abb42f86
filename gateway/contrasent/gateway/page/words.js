// One sentence with its score, and its words shaded. The arrow keys move among them.

import { button, el, fill, redrawing } from "./dom.js";
import { decimal } from "./format.js";
import { measureOf } from "./kinds.js";
import { difference, parse } from "./sentence.js";

/** What `SentenceView.show` needs of a result. */
export function shownOf(result, spec, place = 0) {
  const { sentence: text, sentences, models, words, score, positions, peak } = result;
  if (sentences) return { text: sentences[place], note: `preferred by ${models[place]}` };
  if (words) return { text, score: result.log_prob, values: words.map((word) => word.surprisal) };
  const isCloze = measureOf(spec, result.setting).objective === "cloze";
  return { text, score, values: positions, cut: isCloze ? peak?.position : null };
}

export function textsOf(result) {
  return result.sentences ?? [result.sentence];
}

export function cutMark() {
  return el("span", { class: "cut", role: "img", "aria-label": "cut" });
}

export class SentenceView {
  #caption = el("p", { class: "caption" });
  #words = el("div", { class: "words", onkeydown: (event) => this.#move(event) });
  #drawCaption = redrawing(this.#caption);
  #drawWords = redrawing(this.#words);
  #place = 0; // of the one word that Tab stops at
  #label;
  #scale;
  #predictions;

  /** Words can be chosen only if there are `predictions` to show. */
  constructor(label, scale, predictions) {
    this.#label = label;
    this.#scale = scale;
    this.#predictions = predictions;
    if (predictions) Object.assign(this.#words, { role: "toolbar", ariaLabel: `${label}: words` });
    this.node = el("div", { class: "sentence", "data-label": label }, this.#caption, this.#words);
  }

  /** Words that the sentence `since` lacks are marked. `cut` is the place of a word. */
  show({ text, values = [], since, cut, score, scoreName, note }) {
    this.#drawCaption([score, note], () => [
      el("span", { class: "label" }, this.#label),
      typeof score === "number" && [
        el("span", { class: "name" }, `${scoreName} `),
        el("b", { class: "score" }, decimal(score)),
      ],
      note && el("span", { class: "note" }, note),
    ]);
    const hadFocus = this.#words.contains(document.activeElement);
    this.#drawWords([text, values, since, cut], () => this.#build(parse(text), values, since, cut));
    if (values.length) this.#scale.cover(values);
    if (this.#predictions) this.#stopAt(this.#place, hadFocus);
  }

  #build(sentence, values, since, cut) {
    const { words, closing } = sentence;
    const steps = difference(since ? parse(since).words : words, words);
    const nodes = steps
      .filter(({ change }) => change !== "removed")
      .map(({ change }, place) => this.#word(sentence, place, values[place], change === "added"));
    // The closing punctuation never wraps to a line of its own.
    nodes.push(
      el("span", { class: "ending" }, nodes.pop(), el("span", { class: "text" }, closing)),
    );
    this.#words.classList.toggle("plain", !values.length);
    return nodes.map((node, place) => [node, place === cut && cutMark(), " "]);
  }

  #word({ words, prefixes }, place, value, isNew) {
    const choose = () => {
      this.#stopAt(place, true);
      this.#predictions.toggle(node, prefixes[place], words[place + 1]);
    };
    const node = this.#predictions
      ? button(null, choose, { "aria-expanded": "false" })
      : el("span");
    const figure = decimal(value, this.#scale.digits);
    node.className = "word";
    fill(
      node,
      el(isNew ? "ins" : "span", {}, words[place]),
      figure && [" ", el("small", {}, figure)],
    );
    if (figure) node.style.setProperty("--value", value);
    return node;
  }

  #move(event) {
    const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };
    if (!(event.key in steps) || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.#stopAt(this.#place + steps[event.key], true);
  }

  #stopAt(place, takesFocus) {
    const words = this.#words.querySelectorAll("button");
    this.#place = Math.max(0, Math.min(words.length - 1, place));
    words.forEach((word, n) => (word.tabIndex = n === this.#place ? 0 : -1));
    if (takesFocus) words[this.#place]?.focus({ preventScroll: true });
  }
}
