// One set. It never changes: vetoes and other settings make a new one from it.

import { Alert } from "./alert.js";
import { get } from "./api.js";
import { el, facts, fill, hint, section, setText, warningsOf } from "./dom.js";
import { downloads, inEachFormat, plot } from "./downloads.js";
import { fold } from "./fields.js";
import { counted, moment, whole } from "./format.js";
import { KINDS, STATUSES, TASKS, usualName } from "./kinds.js";
import { labelled, labelsOf } from "./messages.js";
import { poll } from "./polling.js";
import { SetForm } from "./set-form.js";
import { jobsOf, othersLike } from "./set-sources.js";
import { columnsOf, groupsOf, itemsOf } from "./set-tables.js";
import { Title, wayOn } from "./title.js";

const NEXT = "read the items, replace any that you would not show, and then put them to people.";
const VETOING =
  "Tick the items that you would not show. A new set then has the others, and the next best " +
  "in their places. To change an item's words, edit it in its job, and choose again here.";

export class SetView {
  #alert = new Alert();
  #body = el("div", { class: "stack" });
  #status = null;
  #title;
  #path;
  #signal;

  constructor(id, { onChange, signal }) {
    this.#path = `v1/sets/${encodeURIComponent(id)}`;
    this.#signal = signal;
    const report = (error) => this.#alert.show(error);
    const refresh = poll((own) => this.#round(own), report, signal);
    this.#title = new Title({
      noun: "Set",
      path: this.#path,
      loss: "Its jobs and its experiments stay.",
      alert: this.#alert,
      onChange: () => (refresh(), onChange()),
    });
    this.node = el("div", { class: "stack" }, this.#title.node, this.#alert.node, this.#body);
  }

  async #round(signal) {
    const stored = await get(`${this.#path}?wait=${this.#status === "running" ? 2 : 0}`, signal);
    const { name, status, waiting, error } = stored;
    if (this.#status !== "succeeded") {
      const jobs = await jobsOf(stored.jobs, signal);
      this.#describe(stored, jobs);
      if (status === "succeeded") await this.#build(stored, jobs, signal);
      else if (error) fill(this.#body, failure(error, jobs));
      else fill(this.#body, hint(waiting ? `Waiting: ${waiting}` : "Choosing…"));
    }
    this.#title.update(
      name,
      usualName(stored.task, "set"),
      status !== "succeeded" && STATUSES[status],
    );
    this.#status = status;
    return status === "running" ? 200 : 60_000;
  }

  #describe({ created_at }, jobs) {
    const link = ({ id, name, kind }, n) => [
      n ? ", " : " from ",
      el("a", { href: `#job=${id}` }, name || KINDS[kind].title),
    ];
    this.#title.describe(`Chosen ${moment(created_at)}`, jobs.map(link), ".");
  }

  async #build({ id, name, task }, jobs, signal) {
    const set = await get(`${this.#path}/items?pool=false`, signal);
    const others = await othersLike(jobs, task === "choice", signal);
    const source = {
      name,
      jobs,
      others,
      columns: columnsOf(set),
      earlier: id,
      signal: this.#signal,
    };
    const count = el("b", { class: "vetoes" });
    const settings = { ...set.settings, controls: set.controls.length };
    const form = new SetForm(source, settings).build(id, "Choose again", (parts) => [
      el("div", {}, el("h2", {}, "Items"), hint(VETOING)),
      ...itemsOf(set),
      fold("Change the counts or the matching", parts),
    ]);
    const next = wayOn("Make an experiment", `#design=${id}`, NEXT);
    const countVetoes = () => {
      const ticked = new FormData(form).getAll("veto").length;
      setText(count, ticked ? `${counted(ticked, "item")} to replace` : "");
      next.inert = ticked > 0; // this set still has them
    };
    form.classList.remove("form");
    form.querySelector(".submission .primary").after(count);
    form.addEventListener("input", countVetoes);
    countVetoes();
    const alone = set.items.filter((item) => !item.match).length;
    const about = facts([
      ["items", whole(set.items.length)],
      ["controls", whole(set.controls.length)],
      ["task", TASKS[task]],
      ["matched item by item on", set.settings.match?.join(", ")],
      ["items without a partner", set.settings.match && alone > 0 && whole(alone)],
      ["vetoed", set.vetoed.length > 0 && whole(set.vetoed.length)],
    ]);
    const files = downloads(
      inEachFormat(`${this.#path}/items`, `set-${id.slice(0, 8)}`),
      this.#alert,
    );
    const balance = plot(`${this.#path}/balance`, "The balance of the groups", this.#signal);
    fill(
      this.#body,
      el("div", { class: "card split" }, about, files),
      warningsOf(set.warnings.map((warning) => labelled(warning, labelsOf(form)))),
      next,
      section("Balance", groupsOf(set), balance),
      form,
    );
  }
}

function failure(error, [job]) {
  const message = labelled(error, (name) => name.replaceAll("_", " "));
  return [
    el("p", { class: "error" }, el("b", {}, "Failed: "), message),
    job && wayOn("Choose a set", `#choose=${job.id}`, "try again with other settings."),
  ];
}
