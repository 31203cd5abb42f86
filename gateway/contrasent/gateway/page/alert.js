// Where the error of something that the user did is shown.

import { gateway } from "./api.js";
import { el, setText } from "./dom.js";
import { labelled } from "./messages.js";

const BACK = "That was cut off. The gateway is back, so try again.";

export class Alert {
  node = el("p", { role: "alert", class: "error" });
  #error = null;
  #label;

  /** `label` gives what this part of the page calls an option, if it has it. */
  constructor(label = () => null) {
    this.#label = label;
  }

  /** Null clears it. */
  show(error) {
    this.#error = error;
    setText(this.node, error ? labelled(error.message, this.#label) : "");
    if (error?.status === 0) {
      const amend = () => this.#error === error && setText(this.node, BACK);
      gateway.addEventListener("answer", amend, { once: true });
    }
    return this;
  }

  async attempt(action) {
    this.show(null);
    await action().catch((error) => this.show(error));
  }
}
