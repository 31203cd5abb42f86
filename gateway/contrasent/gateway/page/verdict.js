// An experiment's verdict. The analysis can take minutes, so only the button starts it.

import { Alert } from "./alert.js";
import { get, getIfAny } from "./api.js";
import { copier } from "./copying.js";
import { button, el, redrawing, section, setText, warningsOf } from "./dom.js";
import { downloads, plot } from "./downloads.js";
import { row } from "./fields.js";
import { accountOf, tablesOf } from "./findings.js";
import { labelled } from "./messages.js";
import { poll } from "./polling.js";

const NOBODY = "It can be asked for once someone has finished.";
const OUTDATED = "Participants or settings have changed since this verdict.";

export class Verdict {
  #alert;
  #asker = button(null, () => this.#alert.attempt(() => this.#ask()), { class: "primary" });
  #state = el("span", { role: "status", class: "hint" });
  #findings = el("div", { class: "stack findings" });
  #draw = redrawing(this.#findings);
  #verdict = null;
  #hasFinishers = false;
  #path;
  #stem;
  #label;
  #signal;

  /** `stem` begins the names of files, and `label` gives what the settings call an option. */
  constructor(path, stem, label, signal) {
    this.#path = path;
    this.#stem = stem;
    this.#label = label;
    this.#signal = signal;
    this.#alert = new Alert(label);
    this.node = section("Verdict", row(this.#asker, this.#state), this.#alert.node, this.#findings);
    const report = (error) => this.#alert.show(error);
    this.refresh = poll((own) => this.#round(own), report, signal);
  }

  update({ lists }) {
    this.#hasFinishers = lists.some(({ finished }) => finished > 0);
    this.#show();
  }

  async #round(signal) {
    const query = `refresh=false&wait=${this.#isRunning ? 2 : 0}`;
    this.#verdict = await getIfAny(`${this.#path}/verdict?${query}`, signal);
    this.#show();
    return this.#isRunning ? 200 : 5000;
  }

  get #isRunning() {
    return this.#verdict?.status === "running";
  }

  async #ask() {
    this.#verdict = await get(`${this.#path}/verdict`, this.#signal);
    this.#show();
    this.refresh();
  }

  #show() {
    const { status, waiting, error, outdated, analysis, methods } = this.#verdict ?? {};
    const isCurrent = status === "succeeded" && !outdated;
    const states = [
      this.#isRunning && (waiting ? `Waiting: ${waiting}` : "Analysing… You can leave the page."),
      !this.#hasFinishers && NOBODY,
      analysis && outdated && OUTDATED,
    ];
    setText(this.#state, states.find(Boolean) ?? "");
    setText(this.#asker, analysis ? "Update the verdict" : "Get the verdict");
    this.#asker.hidden = isCurrent || !this.#hasFinishers;
    this.#asker.ariaDisabled = String(this.#isRunning);
    this.#findings.classList.toggle("outdated", !isCurrent);
    this.#draw([error, analysis, methods], () => [
      error && el("p", { class: "error" }, el("b", {}, "Failed: "), labelled(error, this.#label)),
      analysis && this.#build(analysis, methods),
    ]);
  }

  #build(analysis, methods) {
    const [path, stem] = [this.#path, this.#stem];
    const rows = analysis.measure === "rating" ? "Norms" : "Trials";
    const files = [
      ["Report", `${path}/report`, `${stem}-report.html`],
      [`${rows} (CSV)`, `${path}/verdict/table`, `${stem}-${rows.toLowerCase()}.csv`],
      ["Plot", `${path}/verdict/figure`, `${stem}-verdict.png`],
    ];
    const paragraph = el("p", { class: "methods" }, methods);
    return [
      el("p", { class: "conclusion" }, analysis.verdict),
      el(
        "div",
        { class: "split" },
        el("div", {}, accountOf(analysis)),
        downloads(files, this.#alert),
      ),
      warningsOf(analysis.warnings.map((warning) => labelled(warning, this.#label))),
      plot(`${path}/verdict/figure`, "The verdict's means and intervals", this.#signal),
      tablesOf(analysis),
      row(el("h3", {}, "Methods"), copier(paragraph, "the Methods")),
      paragraph,
    ];
  }
}
