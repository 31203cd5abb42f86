// One job: it follows the job, and hands what it hears to the parts that show it.

import { Alert } from "./alert.js";
import { get, isActive, post } from "./api.js";
import { arrange, el, fill, hint, redrawing } from "./dom.js";
import { downloads, inEachFormat } from "./downloads.js";
import { Filters } from "./filters.js";
import { jobLabel } from "./form.js";
import { moment } from "./format.js";
import { Item } from "./item.js";
import { KINDS, STATUSES } from "./kinds.js";
import { labelled } from "./messages.js";
import { comparison, corpusAccount, settingsOf } from "./overview.js";
import { Pager } from "./pager.js";
import { addressOf, pagesOf, placeOf, queryOf } from "./place.js";
import { poll } from "./polling.js";
import { Progress } from "./progress.js";
import { Scale } from "./scale.js";
import { offersItems } from "./set-sources.js";
import { Title, wayOn } from "./title.js";

const LOSS = "Its results, edits and vetoes go with it. Sets that were chosen from it stay.";
const NEXT = "read the results, edit or veto any, and then choose the best for an experiment.";

export class JobView {
  #alert = new Alert();
  #body = el("div", { class: "stack" });
  #progress = new Progress((action) => this.#alert.attempt(() => this.#act(action)));
  #summary = el("div", { class: "stack" });
  #drawSummary = redrawing(this.#summary);
  #pagers = [new Pager("Pages"), new Pager("Pages, below the list")];
  #list = el("div", { class: "stack entries", tabindex: -1 });
  #nothing = hint("There is nothing to show here.");
  #items = new Map();
  #shared = null; // what the items need, once the job's settings have come
  #shownFor = null; // the job's state when its entries were fetched
  #status = null;
  #title;
  #wayOn;
  #filters;
  #path;
  #place;
  #onChange;
  #signal;
  #refresh;

  /** `onChange` hears of each new status or name. `signal` ends the view. */
  constructor(id, { address, onChange, signal }) {
    this.#path = `jobs/${encodeURIComponent(id)}`;
    this.#place = placeOf(address);
    this.#onChange = onChange;
    this.#signal = signal;
    this.#title = new Title({
      noun: "Job",
      path: `v1/${this.#path}`,
      loss: LOSS,
      alert: this.#alert,
      onChange: () => (this.#refresh(), onChange()),
    });
    this.node = el("div", { class: "stack" }, this.#title.node, this.#alert.node, this.#body);
    const report = (error) => this.#alert.show(error);
    this.#refresh = poll((...round) => this.#round(...round), report, signal);
  }

  turnTo(address) {
    if (this.#pagers[1].node.contains(document.activeElement)) {
      this.#list.focus({ preventScroll: true });
      this.#filters.node.scrollIntoView();
    }
    this.#place = placeOf(address);
    this.#filters?.turnTo(this.#place);
    this.#alert.show(null);
    this.#refresh();
  }

  async #round(signal, isFirst) {
    const wait = !isFirst && isActive({ status: this.#status }) ? 1 : 0;
    const job = await get(`v1/${this.#path}?wait=${wait}`, signal);
    if (!this.#shared) this.#build(job, await get(`internal/${this.#path}/settings`, signal));
    const { seconds_left, ...counts } = job.progress;
    const state = JSON.stringify([job.status, counts]);
    if (isFirst || state !== this.#shownFor) {
      const page = await get(`internal/${this.#path}/entries?${queryOf(this.#place)}`, signal);
      const hasTable = job.kind === "compare" && !isActive(job);
      const table = hasTable && (await get(`v1/${this.#path}/results`, signal)).summary;
      this.#showPage(page, table);
      this.#shownFor = state;
    }
    this.#showJob(job);
    return isActive(job) ? 200 : 5000;
  }

  #build({ id, kind, created_at }, spec) {
    const scale = new Scale(spec, this.node);
    const [path, signal, refresh] = [this.#path, this.#signal, this.#refresh];
    this.#shared = { id, path, spec, scale, signal, refresh };
    this.#title.describe(`${KINDS[kind].about} Submitted ${moment(created_at)}.`);
    this.#filters = new Filters(spec, signal);
    this.#filters.turnTo(this.#place);
    this.#wayOn = Object.assign(wayOn("Choose a set", `#choose=${id}`, NEXT), { hidden: true });
    const files = inEachFormat(`v1/${path}/results`, `${kind}-${id.slice(0, 8)}`);
    const state = el("div", { class: "split" }, this.#progress.node, downloads(files, this.#alert));
    const card = el("div", { class: "card stack" }, state, settingsOf(spec));
    const [above, below] = this.#pagers.map((pager) => pager.node);
    const entries = [this.#filters.node, scale.legend, above, this.#list, below];
    fill(this.#body, card, this.#wayOn, this.#summary, entries);
  }

  #showJob(job) {
    this.#progress.update(job);
    this.#title.update(job.name, KINDS[job.kind].title, STATUSES[job.status]);
    this.#wayOn.hidden = !offersItems(job);
    if (job.status !== this.#status) this.#onChange();
    this.#status = job.status;
  }

  #showPage({ entries, total, corpus, error }, table) {
    const pages = pagesOf(this.#place, total);
    if (this.#place.page > pages) location.replace(addressOf({ ...this.#place, page: pages }));
    for (const pager of this.#pagers) pager.update(this.#place, total);
    this.#filters.count(total);
    this.#drawSummary([corpus, error, table], () => [
      error && el("p", { class: "error" }, el("b", {}, "Failed: "), labelled(error, jobLabel)),
      corpus && corpusAccount(corpus),
      table && comparison(table),
    ]);
    const itemOf = ({ number }) => this.#items.get(number) ?? new Item(this.#shared);
    this.#items = new Map(entries.map((entry) => [entry.number, itemOf(entry)]));
    for (const entry of entries) this.#items.get(entry.number).update(entry);
    const nodes = [...this.#items.values()].map((item) => item.node);
    this.#list.classList.toggle("compact", this.#place.view === "compact");
    arrange(this.#list, total ? nodes : [this.#nothing]);
  }

  async #act(action) {
    await post(`v1/${this.#path}/${action}`);
    this.#refresh();
  }
}
