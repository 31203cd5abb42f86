// What holds for a job as a whole: its settings, a corpus's account and a comparison's table.

import { el, facts, scrolling, table } from "./dom.js";
import { counted, decimal, whole } from "./format.js";

export function settingsOf(spec) {
  const limits = [
    spec.time_limit && `${spec.time_limit} s`,
    spec.max_evaluations && counted(spec.max_evaluations, "evaluation"),
    spec.method === "sleeptalk" && counted(spec.steps, "step"),
  ];
  const size = spec.vocabulary?.length ?? spec.vocabulary_size;
  return facts([
    [spec.models ? "models" : "model", spec.models?.join(", ") ?? spec.model],
    ["weights", spec.weights?.join(", ")],
    ["objective", spec.objective !== "jsd" && spec.objective],
    ["layer", [spec.layer].flat().join(", ")],
    ["unit", [spec.unit].flat().join(", ")],
    ["site", spec.site !== "block" && spec.site],
    ["head", spec.head],
    ["position", spec.position],
    ["readout", spec.readout],
    ["method", spec.method],
    ["preset", spec.preset !== "default" && spec.preset],
    ["limit", limits.filter(Boolean).join(" or ")],
    ["vocabulary", size && counted(size, "word") + (spec.vocabulary ? ", your own" : "")],
    ["fluency judge", spec.judge],
    ["random seed", spec.seed],
  ]);
}

export function corpusAccount(corpus) {
  const some = (count) => count > 0 && whole(count);
  return facts([
    ["sentences in the corpus", whole(corpus.sentences)],
    ["read", whole(corpus.screened)],
    ["copies", some(corpus.copies)],
    ["too short or long", some(corpus.outside_bounds)],
    ["unusable", some(corpus.unusable)],
    ...corpus.first_unusable.map(({ index, reason }) => [`#${index + 1}`, reason]),
  ]);
}

export function comparison(summary) {
  const estimate = (value, digits) => {
    if (!value) return "";
    const [mean, low, high] = [value.mean, value.low, value.high].map((n) => decimal(n, digits));
    return low ? `${mean} (${low} to ${high})` : mean;
  };
  const row = ({ setting, runs, gain, loss, evaluations }) => [
    setting,
    runs,
    estimate(gain, 3),
    estimate(loss, 2),
    estimate(evaluations, 0),
  ];
  const headings = ["Setting", "Runs", "Gain in score", "Fluency loss", "Evaluations"];
  const caption = "Means over the seeds, with 95% intervals";
  return el("div", { class: "card" }, scrolling(table(caption, headings, summary.map(row))));
}
