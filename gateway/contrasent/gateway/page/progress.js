// Where a job stands, with the buttons that cancel and retry it.

import { isActive } from "./api.js";
import { button, el, setText } from "./dom.js";
import { counted, duration, whole } from "./format.js";
import { CORPUS_KINDS, STATUSES } from "./kinds.js";

export class Progress {
  #status = el("span", { role: "status" });
  #figures = el("span", { class: "hint" });
  #bar = el("progress", { max: 1, "aria-label": "Progress" });
  #waiting = el("p", { role: "status", class: "warning" });
  #action = null;
  #button;

  /** `act` is called with "cancel" or "retry". One button does both, and so keeps the focus. */
  constructor(act) {
    this.#button = button(null, (event) => event.detail < 2 && act(this.#action));
    const line = el("div", { class: "row" }, this.#status, this.#button, this.#figures);
    this.node = el("div", { class: "progress" }, this.#bar, line, this.#waiting);
  }

  update(job) {
    const { runs, succeeded, failed, evaluations, fraction, seconds_left } = job.progress;
    const active = isActive(job);
    const figures = [
      active && `${Math.floor(100 * fraction)}%`,
      !CORPUS_KINDS.includes(job.kind) && `${whole(succeeded)} of ${whole(runs)} finished`,
      failed > 0 && `${whole(failed)} failed`,
      active && evaluations > 0 && counted(evaluations, "evaluation"),
      active && seconds_left && `about ${duration(seconds_left)} left`,
    ];
    this.#status.className = `status ${job.status}`;
    setText(this.#status, STATUSES[job.status]);
    setText(this.#figures, figures.filter(Boolean).join(" · "));
    setText(this.#waiting, active && job.waiting ? `Waiting: ${job.waiting}` : "");
    this.#bar.value = fraction;
    this.#bar.hidden = !active;
    this.#action = active ? "cancel" : "retry";
    this.#button.hidden = job.status === "succeeded";
    this.#button.title = active ? "Stop, and keep what was found" : "Go on from where it stopped";
    setText(this.#button, active ? "Cancel" : "Retry");
  }
}
