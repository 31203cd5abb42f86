// An analysis in tables: which model is more like people, or how people rated the sentences.

import { el, facts, scrolling, table } from "./dom.js";
import { capitalised, decimal, whole } from "./format.js";

export function tablesOf(analysis) {
  const all = analysis.measure === "rating" ? ratings(analysis) : models(analysis);
  return all.filter(([, , rows]) => rows.length).map((parts) => scrolling(table(...parts)));
}

/** What was counted, and what was not. */
export function accountOf(analysis) {
  const { subjects, items, trials, unanswered, out_of_vocabulary, reliability } = analysis;
  const caught = ({ subject, catch_accuracy }) => `${subject} (${share(catch_accuracy)} right)`;
  const leftOut = [
    ["for their catch trials", analysis.excluded.map(caught)],
    ["by you", analysis.excluded_by_lab],
    ["as unfinished", analysis.unfinished],
  ].filter(([, who]) => who.length);
  const line = ([why, who]) => el("p", {}, el("b", {}, `Left out ${why}: `), who.join(", "));
  return [
    facts([
      ["participants", whole(subjects)],
      ["items", whole(items)],
      ["trials", whole(trials)],
      ["unanswered", unanswered > 0 && whole(unanswered)],
      ["answers not scored", out_of_vocabulary?.answers > 0 && whole(out_of_vocabulary.answers)],
      ["split-half reliability", decimal(reliability, 2)],
    ]),
    leftOut.length ? leftOut.map(line) : el("p", {}, "Nobody was left out."),
  ];
}

function models({ measure, models, ceiling, comparisons }) {
  const score = (one) => [one.model, ...interval(one), share(one.best_share)];
  const bound = ([name, one]) => [`noise ceiling, ${name} bound`, ...interval(one), ""];
  const test = (one) => [...one.models, ...interval(one), significant(one.q)];
  return [
    [
      "How well each model predicts people",
      ["Model", capitalised(measure.replace("_", "-")), "95% interval", "Best in"],
      [...models.map(score), ...Object.entries(ceiling ?? {}).map(bound)],
    ],
    ["Each against each", ["Model", "Against", "Lead", "95% interval", "q"], comparisons.map(test)],
  ];
}

function ratings({ groups, contrast, conditions }) {
  const means = ["Origin", "Sentences", "Mean rating", "95% interval"];
  const mean = (one) => [one.origin, one.sentences, ...interval(one, 2)];
  const test = (one) => [
    decimal(one.written, 2),
    decimal(one.natural, 2),
    ...interval(one, 2),
    significant(one.p),
  ];
  return [
    ["Mean ratings by group", ["Group", ...means], groups.map((one) => [one.group, ...mean(one)])],
    [
      "Written sentences against natural ones",
      ["Written", "Natural", "Difference", "95% interval", "p"],
      contrast ? [test(contrast)] : [],
    ],
    [
      "Mean ratings by condition",
      ["Column", "Level", ...means],
      conditions.map((one) => [one.column, one.level, ...mean(one)]),
    ],
  ];
}

function interval({ value, low, high }, digits = 3) {
  return [decimal(value, digits), `${decimal(low, digits)} to ${decimal(high, digits)}`];
}

function share(value) {
  return `${Math.round(100 * value)}%`;
}

function significant(chance) {
  return chance < 0.001 ? "<0.001" : chance.toPrecision(2);
}
