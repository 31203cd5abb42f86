// The list of jobs, newest first.

import { get, isActive } from "./api.js";
import { arrange, byId, el, setText } from "./dom.js";
import { moment, whole } from "./format.js";
import { CORPUS_KINDS, KINDS, STATUSES } from "./kinds.js";
import { poll } from "./polling.js";
import { withoutSideJobs } from "./side-jobs.js";

const PAGE_SIZE = 12;

export function startJobList() {
  const [newer, older, note] = ["newer-jobs", "older-jobs", "jobs-note"].map(byId);
  let rows = new Map();
  let offset = 0;
  let selected = null;

  async function round(signal) {
    const page = await get(`v1/jobs?limit=${PAGE_SIZE}&offset=${offset}`, signal);
    const jobs = await withoutSideJobs(page.jobs);
    signal.throwIfAborted();
    rows = new Map(jobs.map((job) => [job.id, rows.get(job.id) ?? new Row(job)]));
    for (const job of jobs) rows.get(job.id).update(job);
    arrange(
      byId("jobs"),
      [...rows.values()].map((row) => row.node),
    );
    select(selected);
    setText(note, jobs.length || offset ? "" : "None yet. Yours will be listed here.");
    const [hadFocus, hasOlder] = [document.activeElement, offset + PAGE_SIZE < page.total];
    [newer.hidden, older.hidden] = [offset === 0, !hasOlder];
    if (hadFocus.hidden) (hadFocus === newer ? older : newer).focus();
    return jobs.some(isActive) ? 2000 : 5000;
  }

  function select(id) {
    selected = id;
    for (const [own, row] of rows) row.link.ariaCurrent = own === id ? "page" : null;
  }

  function turn(pages) {
    offset = Math.max(0, offset + pages * PAGE_SIZE);
    refresh();
  }

  const refresh = poll(round, (error) => setText(note, error.message));
  newer.addEventListener("click", () => turn(-1));
  older.addEventListener("click", () => turn(1));
  return { refresh, select };
}

class Row {
  #status = el("span");
  #excerpt = el("span", { class: "excerpt" });

  constructor(job) {
    const title = el("span", { class: "line" }, el("b", {}, KINDS[job.kind].title), this.#status);
    const date = el("span", { class: "hint" }, moment(job.created_at));
    this.link = el("a", { href: `#job=${job.id}` }, title, this.#excerpt, date);
    this.node = el("li", {}, this.link);
    if (CORPUS_KINDS.includes(job.kind)) return;
    if (job.progress.runs > 1) date.append(` · ${whole(job.progress.runs)} items`);
    get(`v1/jobs/${job.id}/runs?limit=1`).then(
      ({ runs }) => setText(this.#excerpt, runs[0].sentence),
      () => {}, // the row serves without its first sentence
    );
  }

  update({ status, progress }) {
    const share = status === "running" ? ` ${Math.floor(100 * progress.fraction)}%` : "";
    this.#status.className = `status ${status}`;
    setText(this.#status, STATUSES[status] + share);
  }
}
