// One experiment: its links, its participants and its verdict.

import { Alert } from "./alert.js";
import { get, patch } from "./api.js";
import { copier } from "./copying.js";
import { button, el, fill, hint, redrawing, section, setText, warningsOf } from "./dom.js";
import { save } from "./downloads.js";
import { settingsForm } from "./experiment-form.js";
import { field, fold, row } from "./fields.js";
import { moment } from "./format.js";
import { TASKS, usualName } from "./kinds.js";
import { labelsOf } from "./messages.js";
import { Participants } from "./participants.js";
import { poll } from "./polling.js";
import { submission } from "./submission.js";
import { Title } from "./title.js";
import { Verdict } from "./verdict.js";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;
const LOCAL =
  "these links work only on the machine that runs the gateway. That serves for trying it, and " +
  "for people who sit there. For others, give the participants' port a public address, as the " +
  "manual describes, or save through DataPipe, below.";
const SHARING =
  "A browser counts as one person. Where people share a computer, add ?participant=ID to the " +
  "link, with another ID for each.";
const OPEN = "Anyone with a link can begin.";
const CLOSED = "Nobody new can begin. Those who have begun can finish.";

export class ExperimentView {
  #alert = new Alert();
  #body = el("div", { class: "stack" });
  #status = el("span", { role: "status" });
  #meaning = el("span", { class: "hint" });
  #switch = button(null, (event) => event.detail < 2 && this.#alert.attempt(() => this.#toggle()));
  #links = el("div", { class: "stack" });
  #drawLinks = redrawing(this.#links);
  #isOpen = false;
  #participants = null;
  #verdict = null;
  #title;
  #path;
  #signal;
  #refresh;

  constructor(id, { onChange, signal }) {
    this.#path = `v1/experiments/${encodeURIComponent(id)}`;
    this.#signal = signal;
    const report = (error) => this.#alert.show(error);
    const restart = poll((own) => this.#round(own), report, signal);
    this.#refresh = () => (restart(), this.#verdict.refresh(), onChange());
    this.#title = new Title({
      noun: "Experiment",
      path: this.#path,
      loss: "Every participant's answers go with it, so download them first.",
      alert: this.#alert,
      onChange: this.#refresh,
    });
    this.node = el("div", { class: "stack" }, this.#title.node, this.#alert.node, this.#body);
  }

  async #round(signal) {
    const experiment = await get(this.#path, signal);
    const { participants } = await get(`${this.#path}/participants`, signal);
    if (!this.#participants) this.#build(experiment);
    this.#showAccess(experiment);
    this.#participants.update(experiment, participants);
    this.#verdict.update(experiment);
    return 3000;
  }

  #build(experiment) {
    const { id, task, set, created_at } = experiment;
    const stem = `experiment-${id.slice(0, 8)}`;
    const link = el("a", { href: `#set=${set}` }, "its set");
    this.#title.describe(`${TASKS[task]}. Made ${moment(created_at)} from `, link, ".");
    const settings = settingsForm(experiment, this.#refresh);
    this.#participants = new Participants(this.#path, stem, this.#refresh);
    this.#verdict = new Verdict(this.#path, stem, labelsOf(settings), this.#signal);
    fill(
      this.#body,
      section("Collecting answers", row(this.#status, this.#switch, this.#meaning), this.#links),
      this.#participants.node,
      this.#verdict.node,
      settings,
      filesForm(this.#path, stem),
    );
  }

  #showAccess({ name, task, open, link, prolific_link, trouble, design }) {
    const status = open ? "● Open" : "■ Closed";
    this.#isOpen = open;
    this.#title.update(name, usualName(task, "experiment"), status);
    this.#status.className = `status ${open ? "running" : "cancelled"}`;
    this.#switch.className = open ? "" : "primary";
    setText(this.#status, status);
    setText(this.#switch, open ? "Close it" : "Open it to participants");
    setText(this.#meaning, open ? OPEN : CLOSED);
    this.#drawLinks([link, trouble, design.completion_url], () => [
      trouble && el("p", { class: "error" }, el("b", {}, "The links do not work: "), trouble),
      linkRow("Link", link),
      hint(SHARING),
      linkRow("For Prolific", prolific_link),
      !design.completion_url && hint("Prolific also needs a “Completion address”, below."),
      LOOPBACK.test(new URL(link).hostname) && warningsOf([LOCAL]),
    ]);
  }

  async #toggle() {
    await patch(this.#path, { open: !this.#isOpen });
    this.#refresh();
  }
}

function linkRow(label, address) {
  const text = el("code", {}, address);
  const name = el("span", { class: "label" }, label);
  return el("div", { class: "row link" }, name, text, copier(text, label));
}

function filesForm(path, stem) {
  const form = el(
    "form",
    { class: "stack" },
    hint(
      "The lists as files for jsPsych, PsychoPy and BIDS. With the id of a DataPipe experiment, " +
        "the jsPsych page saves its answers there, and any web host can serve it.",
    ),
    field("DataPipe id, if you have one", "datapipe", { size: 20 }),
  );
  const submit = async (tell) => {
    const datapipe = form.elements.datapipe.value.trim();
    tell("Packing…");
    await save(`${path}/files?${new URLSearchParams(datapipe && { datapipe })}`, `${stem}.zip`);
  };
  form.append(submission(form, "Download the files", submit));
  return fold("Run it elsewhere", form);
}
