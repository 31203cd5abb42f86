// One job: it follows the job, and hands what it hears to the parts that show it.

import { get, isActive, post } from "./api.js";
import { arrange, el, fill, redrawing, setText } from "./dom.js";
import { downloads } from "./downloads.js";
import { PAGE_SIZE, fetchEntries } from "./entries.js";
import { moment } from "./format.js";
import { Item } from "./item.js";
import { KeptEdits } from "./kept-edits.js";
import { CORPUS_KINDS, KINDS, STATUSES } from "./kinds.js";
import { comparison, corpusAccount, settingsOf } from "./overview.js";
import { Pager, addressOf } from "./pager.js";
import { poll } from "./polling.js";
import { Progress } from "./progress.js";
import { Scale } from "./scale.js";

export class JobView {
  heading = el("h1", { tabindex: -1 }, "Job");
  #header = el("header", {}, this.heading);
  #error = el("p", { role: "alert", class: "error" });
  #body = el("div", { class: "stack" });
  node = el("div", { class: "stack" }, this.#header, this.#error, this.#body);
  #progress = new Progress((action) => this.#attempt(() => this.#act(action)));
  #filter = el("input", { type: "checkbox", onchange: () => this.#toggleFilter() });
  #filtering = el(
    "label",
    { class: "inline", hidden: true },
    this.#filter,
    "Show only what failed",
  );
  #summary = el("div", { class: "stack" });
  #drawSummary = redrawing(this.#summary);
  #list = el("div", { class: "stack", tabindex: -1 });
  #items = new Map();
  #shared = null; // what the items need, once the job's settings have come
  #shownFor = null; // the job's state when its entries were fetched
  #status = null;
  #path;
  #pagers;
  #place;
  #onChange;
  #signal;
  #refresh;

  /** `onChange` hears of each new status. `signal` ends the view. */
  constructor(id, place, onChange, signal) {
    this.id = id;
    this.#path = `jobs/${encodeURIComponent(id)}`;
    this.#pagers = [new Pager(id, "Pages"), new Pager(id, "Pages, below the list")];
    this.#place = place;
    this.#onChange = onChange;
    this.#signal = signal;
    const report = (error) => setText(this.#error, error.message);
    this.#refresh = poll((...round) => this.#round(...round), report, signal);
  }

  turnTo(place) {
    if (this.#pagers[1].node.contains(document.activeElement)) this.#list.focus();
    this.#place = place;
    this.#refresh();
  }

  async #round(signal, isFirst) {
    const wait = !isFirst && isActive({ status: this.#status }) ? 1 : 0;
    const job = await get(`v1/${this.#path}?wait=${wait}`, signal);
    if (!this.#shared) this.#build(job, await get(`internal/${this.#path}/settings`, signal));
    const { seconds_left, ...counts } = job.progress;
    const state = JSON.stringify([job.status, counts]);
    if (isFirst || state !== this.#shownFor) {
      const page = await fetchEntries(job, this.#place, signal);
      const hasTable = job.kind === "compare" && !isActive(job);
      const table = hasTable && (await get(`v1/${this.#path}/results`, signal)).summary;
      this.#showPage(page, table);
      this.#shownFor = state;
    }
    this.#showJob(job);
    return isActive(job) ? 200 : 5000;
  }

  #build(job, spec) {
    const { title, about } = KINDS[job.kind];
    const scale = new Scale(spec, this.node);
    this.#shared = {
      id: job.id,
      spec,
      scale,
      edits: new KeptEdits(job.id),
      signal: this.#signal,
      veto: (sentence, vetoed) => this.#act("vetoes", { sentence, vetoed }),
    };
    setText(this.heading, title);
    this.#header.append(
      el("p", { class: "hint" }, `${about} Submitted ${moment(job.created_at)}.`),
    );
    const saving = downloads(this.#shared, (action) => this.#attempt(action));
    const state = el("div", { class: "split" }, this.#progress.node, saving);
    const [above, below] = this.#pagers.map((pager) => pager.node);
    const card = el("div", { class: "card stack" }, state, settingsOf(spec));
    fill(this.#body, card, this.#summary, scale.legend, this.#filtering, above, this.#list, below);
  }

  #showJob(job) {
    const canFilter = job.progress.failed > 0 && !CORPUS_KINDS.includes(job.kind);
    this.#progress.update(job);
    this.#filter.checked = this.#place.failedOnly;
    this.#filtering.hidden = !canFilter && !this.#place.failedOnly;
    document.title = `${STATUSES[job.status]} · ${KINDS[job.kind].title} · contrasent`;
    if (job.status !== this.#status) this.#onChange();
    this.#status = job.status;
  }

  #showPage({ entries, total, corpus, error }, table) {
    const pages = Math.max(1, Math.ceil(total / PAGE_SIZE));
    if (this.#place.page > pages)
      location.replace(addressOf(this.id, { ...this.#place, page: pages }));
    for (const pager of this.#pagers) pager.update(this.#place, total);
    this.#drawSummary([corpus, error, table, total === 0], () => [
      error && el("p", { class: "error" }, el("b", {}, "Failed: "), error),
      corpus && corpusAccount(corpus),
      table && comparison(table),
      total === 0 && el("p", { class: "hint" }, "There is nothing to show here."),
    ]);
    this.#showEntries(entries);
  }

  /** An item that the user has worked in outlives a turn of the page, with what was typed. */
  #showEntries(entries) {
    const shown = entries.map((entry) => {
      if (!this.#items.has(entry.number)) this.#items.set(entry.number, new Item(this.#shared));
      const item = this.#items.get(entry.number);
      item.update(entry);
      return item.node;
    });
    arrange(this.#list, shown);
    for (const [number, { node }] of this.#items) {
      if (!shown.includes(node) && !node.querySelector("form")) this.#items.delete(number);
    }
  }

  #toggleFilter() {
    location.hash = addressOf(this.id, { page: 1, failedOnly: this.#filter.checked });
  }

  async #act(route, body) {
    await post(`v1/${this.#path}/${route}`, body);
    this.#refresh();
  }

  async #attempt(action) {
    setText(this.#error, "");
    await action().catch((error) => setText(this.#error, error.message));
  }
}
