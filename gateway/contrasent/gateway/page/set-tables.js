// A set's groups, and its items with a box to veto each.

import { el, scrolling, table } from "./dom.js";
import { decimal } from "./format.js";
import { cutMark } from "./words.js";

export function groupsOf({ groups }) {
  const row = ({ group, items, controversy, length, frequency, fluency }) => [
    group,
    items,
    decimal(controversy),
    ...[length, frequency, fluency].map((mean) => decimal(mean, 2)),
  ];
  const headings = ["Group", "Items", "Controversy", "Words", "Frequency (Zipf)", "Fluency loss"];
  return scrolling(table("Means of each group", headings, groups.map(row)));
}

export function columnsOf({ items, controls }) {
  const names = [...items, ...controls].flatMap((item) => Object.keys(item.columns ?? {}));
  return [...new Set(names)];
}

/** A table for each group. */
export function itemsOf(set) {
  const [columns, kept] = [columnsOf(set), new Set(set.kept)];
  const groups = Map.groupBy([...set.items, ...set.controls], ({ group }) => group);
  const isMatched = set.settings.match?.length > 0;
  const row = (item) => [
    el("input", {
      type: "checkbox",
      name: "veto",
      value: item.id,
      "aria-label": `Veto ${item.id}`,
    }),
    [
      item.sentences.map((_, place) => sentenceOf(item, place)),
      item.edited && el("span", { class: "status" }, "✎ Edited"),
      " ",
      kept.size > 0 && !kept.has(item.id) && el("span", { class: "status" }, "+ New"),
    ],
    ...columns.map((name) => cellsOf(item, name).map((cell) => el("p", {}, cell))),
    ...(isMatched ? [item.match] : []),
    decimal(item.controversy),
    el("code", { class: "hint" }, item.id),
  ];
  const headings = [
    "Veto",
    "Text",
    ...columns,
    ...(isMatched ? ["Match"] : []),
    "Controversy",
    "Item",
  ];
  const caption = (group) => (group === "control" ? "Controls" : group);
  return [...groups].map(([group, items]) =>
    el("div", { class: "card items" }, scrolling(table(caption(group), headings, items.map(row)))),
  );
}

function cellsOf({ columns }, name) {
  return [...new Set(columns?.[name]?.map((cell) => String(cell ?? "")))];
}

function sentenceOf({ sentences, prefix, preferred_by }, place) {
  const text = sentences[place];
  const rest = () => el("span", { class: "unseen" }, text.slice(prefix.length));
  return el(
    "p",
    {},
    el("span", { class: "text" }, prefix ? [prefix, " ", cutMark(), rest()] : text),
    preferred_by[place] && [
      " ",
      el("small", { class: "hint" }, `preferred by ${preferred_by[place]}`),
    ],
  );
}
