// The lists of experiments, sets and jobs, each newest first.

import { get, isActive } from "./api.js";
import { arrange, button, el, hint, setText } from "./dom.js";
import { capitalised, counted, moment, whole } from "./format.js";
import { CORPUS_KINDS, KINDS, STATUSES, usualName } from "./kinds.js";
import { poll } from "./polling.js";

// `describe` gives a row's title, its state, that state's class, and what follows its date.
const LISTS = [
  {
    noun: "experiment",
    size: 3,
    describe: ({ name, task, open, lists }) => [
      name || usualName(task, "experiment"),
      ...(open ? ["● Open", "running"] : ["■ Closed", "cancelled"]),
      `${whole(lists.reduce((sum, list) => sum + list.finished, 0))} finished`,
    ],
  },
  {
    noun: "set",
    size: 3,
    describe: ({ name, task, status, items }) => [
      name || usualName(task, "set"),
      status === "succeeded" ? "" : STATUSES[status],
      status,
      items && counted(items, "item"),
    ],
  },
  {
    noun: "job",
    size: 12,
    ifEmpty: "None yet. Yours will be listed here.",
    describe: ({ name, kind, status, progress: { fraction, runs } }) => [
      name || KINDS[kind].title,
      STATUSES[status] + (status === "running" ? ` ${Math.floor(100 * fraction)}%` : ""),
      status,
      runs > 1 && counted(runs, "result"),
    ],
    excerpt: async ({ id, kind }) =>
      CORPUS_KINDS.includes(kind) ? "" : (await get(`v1/jobs/${id}/runs?limit=1`)).runs[0].sentence,
  },
];

export class SideLists {
  #lists = LISTS.map((about) => new SideList(about));

  constructor(parent) {
    parent.append(...this.#lists.map((list) => list.node));
  }

  refresh() {
    for (const list of this.#lists) list.refresh();
  }

  select(id) {
    for (const list of this.#lists) list.select(id);
  }
}

class SideList {
  #list = el("ul");
  #note = hint();
  #newer = button("Newer", () => this.#turn(-1), { class: "quiet", hidden: true });
  #older = button("Older", () => this.#turn(1), { class: "quiet", hidden: true });
  #rows = new Map();
  #offset = 0;
  #selected = null;
  #about;

  constructor(about) {
    this.#about = about;
    const title = `${capitalised(about.noun)}s`;
    this.node = el(
      "nav",
      { id: `${about.noun}s`, "aria-label": title, hidden: !about.ifEmpty },
      el("h2", { class: "label" }, title),
      this.#list,
      this.#note,
      el("div", {}, this.#newer, this.#older),
    );
    const report = (error) => setText(this.#note, error.message);
    this.refresh = poll((signal) => this.#round(signal), report);
  }

  select(id) {
    this.#selected = id;
    for (const [own, row] of this.#rows) row.link.ariaCurrent = own === id ? "page" : null;
  }

  async #round(signal) {
    const { noun, size, ifEmpty } = this.#about;
    const page = await get(`v1/${noun}s?limit=${size}&offset=${this.#offset}`, signal);
    const things = page[`${noun}s`];
    if (things.length === 0 && this.#offset > 0) this.#turn(-1);
    const rowOf = (thing) => this.#rows.get(thing.id) ?? new Row(thing, this.#about);
    this.#rows = new Map(things.map((thing) => [thing.id, rowOf(thing)]));
    for (const thing of things) this.#rows.get(thing.id).update(...this.#about.describe(thing));
    arrange(
      this.#list,
      [...this.#rows.values()].map((row) => row.node),
    );
    this.select(this.#selected);
    this.node.hidden = !page.total && !ifEmpty;
    setText(this.#note, page.total ? "" : (ifEmpty ?? ""));
    const [hadFocus, newer, older] = [document.activeElement, this.#newer, this.#older];
    [newer.hidden, older.hidden] = [this.#offset === 0, this.#offset + size >= page.total];
    if (hadFocus === newer && newer.hidden) older.focus();
    if (hadFocus === older && older.hidden) newer.focus();
    return things.some(isActive) ? 2000 : 5000;
  }

  #turn(pages) {
    this.#offset = Math.max(0, this.#offset + pages * this.#about.size);
    this.refresh();
  }
}

class Row {
  #title = el("b");
  #status = el("span");
  #date = el("span", { class: "hint" });
  #made;

  constructor(thing, { noun, excerpt }) {
    const line = el("span", { class: "line" }, this.#title, this.#status);
    const first = el("span", { class: "excerpt" });
    this.#made = moment(thing.created_at);
    this.link = el("a", { href: `#${noun}=${thing.id}` }, line, first, this.#date);
    this.node = el("li", {}, this.link);
    excerpt?.(thing).then(
      (text) => setText(first, text),
      () => {}, // the row serves without its first sentence
    );
  }

  update(title, state, kind, size) {
    setText(this.#title, title);
    setText(this.#status, state);
    setText(this.#date, [this.#made, size].filter(Boolean).join(" · "));
    this.#status.className = `status ${kind}`;
  }
}
