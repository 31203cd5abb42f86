// A list from a user's file or pasted text, as the gateway reads it, with a preview.

import { upload } from "./api.js";
import { button, el, fill, setText, warningsOf } from "./dom.js";
import { counted } from "./format.js";
import { labelled } from "./messages.js";
import { patiently } from "./polling.js";

const PREVIEWED = 3;
const TYPING_MILLISECONDS = 500;
const spaced = (name) => name.replace("_", " ");

export class Reader {
  #chooser = el("input", { type: "file", onchange: () => this.#changeSource() });
  #remover = button("Remove the file", () => this.#removeFile(), { class: "quiet", hidden: true });
  #preview = el("div", { role: "status", class: "preview" });
  #error = el("p", { role: "alert", class: "error" });
  #options = {
    column: el("input", { placeholder: "name or number", size: 14 }),
    sheet: el("input", { placeholder: "name", size: 10 }),
    header: choice({ true: "it has one", false: "it has none" }),
    separator: choice({ comma: "comma", semicolon: "semicolon", tab: "tab", none: "none" }),
    as_typed: choice({ true: "keep quotes and spaces" }),
  };
  #fold;
  #noun;
  #textarea;
  #onSource;
  #reading = null;
  #timer;

  /** `noun` is "sentence" or "word". `onSource` is told whether a file is chosen. */
  constructor({ noun, label, textarea, onSource }) {
    this.#noun = noun;
    this.#textarea = textarea;
    this.#onSource = onSource;
    if (noun === "word") delete this.#options.as_typed;
    const field = ([name, input]) => el("label", {}, el("code", {}, spaced(name)), input);
    const fields = Object.entries(this.#options).map(field);
    const row = el("div", { class: "row", oninput: () => this.#previewSoon() }, fields);
    this.#fold = el("details", { hidden: true }, el("summary", {}, "How to read it"), row);
    const choosing = el(
      "div",
      { class: "row" },
      el("label", {}, label, this.#chooser),
      this.#remover,
    );
    this.node = el("div", { class: "stack" }, choosing, this.#preview, this.#error, this.#fold);
    textarea?.addEventListener("input", () => this.#previewSoon());
    if (textarea?.value) this.#previewSoon(0);
    // Choosing the same file again, once it is mended, must read it again.
    this.#chooser.addEventListener("cancel", () => this.#previewSoon());
  }

  /** The gateway's answer, or null if there is nothing to read. */
  async read(signal) {
    if (!this.hasSource) return null;
    const [file] = this.#chooser.files;
    const given = Object.entries(this.#options).map(([name, input]) => [name, input.value.trim()]);
    const query = [
      ["name", file?.name ?? "the pasted text"],
      ...given.filter(([, value]) => value),
    ];
    return upload(`v1/${this.#noun}s`, file ?? new Blob([this.#textarea.value]), query, signal);
  }

  get hasSource() {
    return this.#chooser.files.length > 0 || Boolean(this.#textarea?.value.trim());
  }

  get isAsTyped() {
    return this.#options.as_typed.value !== "";
  }

  #removeFile() {
    this.#chooser.value = "";
    this.#chooser.focus();
    this.#changeSource();
  }

  #changeSource() {
    const hasFile = this.#chooser.files.length > 0;
    for (const input of Object.values(this.#options)) input.value = "";
    this.#remover.hidden = !hasFile;
    this.#onSource(hasFile);
    this.#previewSoon(0);
  }

  #previewSoon(milliseconds = TYPING_MILLISECONDS) {
    clearTimeout(this.#timer);
    this.#reading?.abort();
    this.#reading = new AbortController();
    this.#timer = setTimeout(() => this.#showPreview(this.#reading.signal), milliseconds);
  }

  async #showPreview(signal) {
    try {
      const found = await patiently(() => this.read(signal), signal);
      fill(this.#preview, found && this.#describe(found));
      setText(this.#error, "");
      this.#fold.hidden = !found;
    } catch (error) {
      if (signal.aborted) return;
      fill(this.#preview);
      setText(
        this.#error,
        labelled(error.message, (name) => this.#options[name] && spaced(name)),
      );
      this.#fold.hidden = false;
      this.#fold.open ||= error.message.includes("`");
    }
  }

  #describe(found) {
    const texts = found[`${this.#noun}s`];
    const columns = Object.keys(found.columns ?? {});
    const first = texts.slice(0, PREVIEWED).map((text) => [" ", el("q", {}, text)]);
    return [
      el(
        "p",
        {},
        el("b", {}, `${counted(texts.length, this.#noun)}:`),
        first,
        texts.length > PREVIEWED && " …",
      ),
      columns.length > 0 && el("p", {}, `These columns go with them: ${columns.join(", ")}`),
      warningsOf(found.warnings),
    ];
  }
}

function choice(labels) {
  const options = Object.entries({ "": "automatic", ...labels });
  return el(
    "select",
    {},
    options.map(([value, label]) => el("option", { value }, label)),
  );
}
