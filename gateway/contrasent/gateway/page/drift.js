// The frames of the method sleeptalk, to step through or to play.

import { chart } from "./chart.js";
import { button, el, facts, redrawing, setText } from "./dom.js";
import { decimal } from "./format.js";
import { marked } from "./trail.js";

const FRAME_MILLISECONDS = 600;
const ABOUT =
  "Each step moves the sentence's embeddings, which are then read back as text. " +
  "BLEU is how much of the seed is left, from 100 to 0. " +
  "The embeddings reach values that their text does not, and only the text's are about language.";

export class Drift {
  #slider = el("input", {
    type: "range",
    value: 0,
    "aria-label": "Frame",
    oninput: () => this.#slide(),
  });
  #player = button("Play", () => (this.#timer ? this.#pause() : this.#play()));
  #frame = el("div");
  #draw = redrawing(this.#frame);
  #controls = el("div", { class: "row" }, this.#player, this.#slider);
  node = el(
    "div",
    { class: "drift" },
    el("p", { class: "hint" }, ABOUT),
    this.#controls,
    this.#frame,
  );
  #timer = null;
  #scoreName;
  #result;

  constructor(scoreName) {
    this.#scoreName = scoreName;
  }

  update(result) {
    this.#result = result;
    this.#slider.max = result.frames.length - 1;
    this.#show();
  }

  #slide() {
    this.#pause();
    this.#show();
  }

  #play() {
    const isAtEnd = () => this.#slider.value === this.#slider.max;
    if (isAtEnd()) this.#slider.value = 0;
    this.#show();
    setText(this.#player, "Pause");
    this.#timer = setInterval(() => {
      this.#slider.stepUp();
      this.#show();
      if (isAtEnd() || !this.node.checkVisibility()) this.#pause();
    }, FRAME_MILLISECONDS);
  }

  #pause() {
    clearInterval(this.#timer);
    this.#timer = null;
    setText(this.#player, "Play");
  }

  #show() {
    const { frames, seed_sentence } = this.#result;
    const frame = frames[this.#slider.value];
    const name = this.#scoreName;
    const line = (field) => frames.filter((f) => f[field] !== null).map((f) => [f.step, f[field]]);
    const common = { xLabel: "step", cursor: frame.step };
    const lines = [
      { name: "text", points: line("score") },
      { name: "embeddings", points: line("embedding_score") },
    ];
    this.#slider.ariaValueText = `step ${frame.step}: ${frame.sentence}`;
    this.#draw([frame.step, frames.length], () => [
      el("p", { class: "text" }, marked(seed_sentence, frame.sentence, false)),
      facts([
        ["step", frame.step],
        ["BLEU", decimal(frame.bleu, 1)],
        [`${name} of the text`, decimal(frame.score) ?? "unreadable"],
        ["of the embeddings", decimal(frame.embedding_score)],
      ]),
      el(
        "div",
        { class: "columns" },
        chart({ ...common, title: "The climb", yLabel: name, lines }),
        chart({
          ...common,
          title: "The seed fades",
          yLabel: "BLEU",
          lines: [{ points: line("bleu") }],
        }),
      ),
    ]);
  }
}
