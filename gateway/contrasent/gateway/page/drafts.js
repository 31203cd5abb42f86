// What a user has typed and not yet sent, kept in the browser.

/** The fields get back, after a reload, what they last had in this tab. Gives what undoes that. */
export function remember(fields, form) {
  const keys = [];
  for (const field of [...fields].filter(({ name }) => name)) {
    const isBox = field.type === "checkbox";
    const key = `contrasent-form:${form}:${field.name}${isBox ? `:${field.value}` : ""}`;
    const property = isBox ? "checked" : "value";
    if (key in sessionStorage) field[property] = JSON.parse(sessionStorage.getItem(key));
    field.addEventListener("input", () => write(sessionStorage, key, field[property]));
    keys.push(key);
  }
  return () => keys.forEach((key) => sessionStorage.removeItem(key));
}

/** The sentences in one item's boxes. It outlasts the tab, as the work of reviewing does. */
export class Draft {
  #job;
  #key;
  #result;

  constructor(job, number, result) {
    this.#job = job;
    this.#key = `contrasent-draft:${job}:${number}`;
    this.#result = result;
  }

  read() {
    if (this.#key in localStorage) return JSON.parse(localStorage.getItem(this.#key));
    // An earlier release kept edits here, and nowhere else.
    const kept = JSON.parse(localStorage.getItem(`contrasent-edits:${this.#job}`)) ?? [];
    const { index, setting } = this.#result;
    const latest = kept.findLast((edit) => edit.index === index && edit.setting === setting);
    return latest ? [latest.sentence] : null;
  }

  /** Null is for no draft. */
  write(sentences) {
    write(localStorage, this.#key, sentences);
  }
}

function write(storage, key, value) {
  try {
    storage.setItem(key, JSON.stringify(value));
  } catch {
    storage.removeItem(key); // it is full, and an older text must not come back in this one's place
  }
}
