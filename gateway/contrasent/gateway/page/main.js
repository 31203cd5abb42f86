// Shows what the address's fragment names: the form, or `#job=ID` with any `page` and `show`.

import { byId, fill } from "./dom.js";
import { startForm } from "./form.js";
import { startJobList } from "./job-list.js";
import { JobView } from "./job-view.js";
import { watchModels } from "./model-choice.js";
import { sweepSideJobs } from "./side-jobs.js";

const jobList = startJobList();
let view = null;
let leaving = new AbortController();

function route() {
  const address = new URLSearchParams(location.hash.slice(1));
  const id = address.get("job") || null;
  const page = Math.max(1, Number.parseInt(address.get("page")) || 1);
  const place = { page, failedOnly: address.get("show") === "failed" };
  if (id && id === view?.id) return view.turnTo(place);
  leaving.abort();
  leaving = new AbortController();
  view = id && new JobView(id, place, jobList.refresh, leaving.signal);
  fill(byId("job"), view?.node);
  byId("new-job").hidden = Boolean(id);
  jobList.select(id);
  if (!id) {
    document.title = "New job · contrasent";
    watchModels(leaving.signal);
  }
}

function focusHeading() {
  (view?.heading ?? byId("form-heading")).focus();
}

addEventListener("hashchange", () => {
  const before = view;
  route();
  if (view !== before) focusHeading();
});
byId("skip").addEventListener("click", focusHeading);
startForm((job) => {
  location.hash = `job=${job.id}`;
});
route();
sweepSideJobs();
