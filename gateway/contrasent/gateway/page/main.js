// Shows what the address's fragment names, such as `#job=ID`, or else the form for a new job.

import { byId, fill } from "./dom.js";
import { designingView } from "./experiment-form.js";
import { ExperimentView } from "./experiment-view.js";
import { startForm } from "./form.js";
import { JobView } from "./job-view.js";
import { watchModels } from "./model-choice.js";
import { choosingView } from "./set-form.js";
import { SetView } from "./set-view.js";
import { SideLists } from "./side-lists.js";

// In the order of a study. `choose` takes a job's id, and `design` a set's.
const VIEWS = {
  job: (...given) => new JobView(...given),
  choose: choosingView,
  set: (...given) => new SetView(...given),
  design: designingView,
  experiment: (...given) => new ExperimentView(...given),
};

const lists = new SideLists(byId("lists"));
let view = null;
let shown = null;
let leaving = new AbortController();

/** Whether it is another view than before. */
function route() {
  const address = new URLSearchParams(location.hash.slice(1));
  const name = Object.keys(VIEWS).find((one) => address.get(one));
  const id = address.get(name);
  if (shown === `${name}=${id}`) return void view?.turnTo?.(address);
  shown = `${name}=${id}`;
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  view = name && VIEWS[name](id, { address, onChange: () => lists.refresh(), signal });
  fill(byId("view"), view?.node);
  byId("new-job").hidden = Boolean(view);
  lists.select(id);
  if (!view) {
    document.title = "New job · contrasent";
    watchModels(signal);
  }
  return true;
}

function focusHeading() {
  (view ? view.node : byId("new-job")).querySelector("h1").focus();
}

addEventListener("hashchange", () => {
  if (!route()) return;
  lists.refresh();
  focusHeading();
  scrollTo(0, 0);
});
byId("skip").addEventListener("click", focusHeading);
startForm();
route();
