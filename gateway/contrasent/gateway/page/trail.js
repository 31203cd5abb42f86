// How a search got from the seed to its result: the edits, and the convergence curve.

import { chart } from "./chart.js";
import { el, hint, redrawing } from "./dom.js";
import { decimal } from "./format.js";
import { difference, parse } from "./sentence.js";

const EARLY = "A better sentence is shown once its score is confirmed, often near the end.";
const TAGS = { same: "span", removed: "del", added: "ins" };

export class Trail {
  node = el("div", { class: "trail" });
  #draw = redrawing(this.node);
  #scoreName;

  constructor(scoreName) {
    this.#scoreName = scoreName;
  }

  update(result) {
    this.#draw(result, () => [
      edits(result, this.#scoreName),
      convergence(result, this.#scoreName),
      result.edited_from && hint("This is the search's own way, before the edit by hand."),
    ]);
  }
}

/** The text `after`, with the words that came marked and, if wished, those that went. */
export function marked(before, after, showsRemoved) {
  const { words, closing } = parse(after);
  const steps = difference(parse(before).words, words);
  const shown = steps.filter(({ change }) => showsRemoved || change !== "removed");
  return [shown.map(({ change, word }, n) => [n > 0 && " ", el(TAGS[change], {}, word)]), closing];
}

function edits({ stop_reason, trail, history, seed_sentence, initial_score }, scoreName) {
  const steps = [
    { sentence: seed_sentence, score: trail ? null : initial_score },
    ...(trail ?? history),
  ];
  const line = ({ sentence, score }, n) =>
    el(
      "li",
      {},
      el("span", { class: "text" }, marked(steps[Math.max(0, n - 1)].sentence, sentence, true)),
      typeof score === "number" && [" ", el("small", { title: scoreName }, decimal(score))],
    );
  const key = [
    "From the seed, a line for each edit: ",
    el("del", {}, "out"),
    " ",
    el("ins", {}, "in"),
  ];
  return el(
    "div",
    {},
    el(
      "p",
      { class: "hint" },
      steps.length > 1 ? key : stop_reason ? "No edit improved on the seed." : EARLY,
    ),
    el("ol", { start: 0, tabindex: 0, "aria-label": "Edits" }, steps.map(line)),
  );
}

function convergence({ best_scores, initial_score, evaluations }, scoreName) {
  const points = [[0, initial_score], ...best_scores.map((best) => [best.evaluation, best.score])];
  points.push([Math.max(evaluations, points.at(-1)[0]), points.at(-1)[1]]);
  return chart({
    title: "Convergence",
    xLabel: "evaluations (candidate sentences tried)",
    yLabel: `best ${scoreName}`,
    lines: [{ points }],
    isStepped: true,
  });
}
