// The sentences that a user edited by hand and kept. They live in this browser, job by job.

export class KeptEdits extends EventTarget {
  #key;

  constructor(jobId) {
    super();
    this.#key = `contrasent-edits:${jobId}`;
  }

  /** Each has the `item` that it came from, and its `sentence`, `score` and `positions`. */
  all() {
    return JSON.parse(localStorage.getItem(this.#key)) ?? [];
  }

  add(edit) {
    this.#save([...this.#without(edit), edit]);
  }

  remove(edit) {
    this.#save(this.#without(edit));
  }

  #without({ item, sentence }) {
    return this.all().filter((edit) => edit.item !== item || edit.sentence !== sentence);
  }

  #save(edits) {
    localStorage.setItem(this.#key, JSON.stringify(edits));
    this.dispatchEvent(new Event("change"));
  }
}
