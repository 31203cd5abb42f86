// The form that chooses a set: from a job, or again from an earlier set.

import { get, postingOnce, remove } from "./api.js";
import { el, hint } from "./dom.js";
import { remember } from "./drafts.js";
import { box, field, fold, group, numberField, numbersIn, row, textField } from "./fields.js";
import { counted, moment } from "./format.js";
import { KINDS } from "./kinds.js";
import { patiently } from "./polling.js";
import { Reader } from "./reader.js";
import { hasPairs, hasSeeds, othersLike, survey } from "./set-sources.js";
import { submission } from "./submission.js";
import { formView } from "./title.js";

const FEATURES = { length: "length", frequency: "word frequency", fluency: "fluency" };
const USUAL = {
  length_tolerance: 1,
  frequency_tolerance: 0.3,
  fluency_tolerance: 0.5,
  max_overlap: 0.6,
  time_limit: 60,
  seed: 0,
  balance: true,
  match: [],
};
const ABOUT =
  "A set has the most controversial items, with natural sentences as controls, matched on " +
  "length, word frequency and fluency. It has your edits, and nothing that you vetoed.";

export function choosingView(id, { signal }) {
  return formView("Choose a set", signal, async () => {
    const job = await get(`v1/jobs/${encodeURIComponent(id)}`, signal);
    const others = await othersLike([job], hasPairs(job), signal);
    const { items, columns } = await survey(job, signal);
    const form = new SetForm({ name: job.name, jobs: [job], others, columns, signal }, { items });
    const link = el("a", { href: `#job=${job.id}` }, job.name || KINDS[job.kind].title);
    return [hint("From the job ", link, ". ", ABOUT), form.build(job.id, "Choose the set")];
  });
}

export class SetForm {
  #form = el("form", { class: "stack form" });
  #fields = this.#form.elements;
  #send = postingOnce();
  #natural;
  #forget;
  #source;
  #settings;

  /** `source` has `name`, `jobs`, `others` to offer, `columns`, `signal` and any `earlier` id. */
  constructor(source, settings) {
    this.#source = source;
    this.#settings = { ...USUAL, ...settings };
  }

  /** `arrange` lays out its parts. Any checkbox named `veto` among them counts. */
  build(key, label, arrange = (parts) => parts) {
    const form = this.#form;
    const pasting = textField("One a line, or cells from a spreadsheet", "natural");
    const reading = el("div");
    const parts = [
      this.#counts(),
      this.#matching(),
      this.#otherJobs(),
      fold(el("span", { "data-option": "natural" }, "Natural sentences"), pasting, reading),
      this.#tolerances(),
      field("Name, if you like", "name", { value: this.#source.name, maxlength: 200, size: 40 }),
    ];
    form.append(...[arrange(parts)].flat().filter(Boolean));
    form.append(submission(form, label, (tell) => this.#submit(tell)));
    this.#forget = remember(this.#fields, `set:${key}`);
    this.#natural = new Reader({
      noun: "sentence",
      label: "Or a file: text, CSV, TSV, xlsx or JSON Lines",
      textarea: this.#fields.natural,
      onSource: (hasFile) => (pasting.hidden = hasFile),
    });
    reading.append(this.#natural.node);
    for (const type of ["input", "click"])
      form.addEventListener(type, () => this.#showWhatApplies());
    this.#showWhatApplies();
    return form;
  }

  #counts() {
    const { items, balance } = this.#settings;
    return group(
      "How many",
      row(
        numberField("Items", "items", { value: items, min: 1, required: true }),
        numberField("Controls", "controls"),
      ),
      hint("Controls come from the seeds that no item uses, and from any “Natural sentences”."),
      box("As many items for each pair of models", "balance", { checked: balance }),
      this.#source.earlier && box("Choose all items afresh", "afresh"),
    );
  }

  #matching() {
    const own = this.#source.columns.map((column) => [matchName(column), `your column ${column}`]);
    const given = new Map(this.#settings.match.map((entry) => entry.split("=")));
    const line = ([name, label]) => {
      const about = { value: given.get(name), placeholder: "automatic", size: 9 };
      const within = field("within", `within:${name}`, { ...about, inputmode: "decimal" });
      within.className = "inline hint";
      return row(box(label, "match", { value: name, checked: given.has(name) }), within);
    };
    return group(
      el("span", { "data-option": "match" }, "Match item by item"),
      hint(
        "Means always match. On what you tick here, items are also paired off with controls, " +
          "as far as these go, and with other models' items. That takes more results.",
      ),
      el("div", { class: "criteria" }, [...Object.entries(FEATURES), ...own].map(line)),
    );
  }

  #otherJobs() {
    const line = ({ id, name, kind, created_at, progress }) => {
      const about = `${moment(created_at)} · ${counted(progress.succeeded, "run")}`;
      const label = [name || KINDS[kind].title, el("span", { class: "hint" }, about)];
      return box(label, "jobs", { value: id });
    };
    const { others } = this.#source;
    return others.length > 0 && fold("Add the results of other jobs", others.map(line));
  }

  #tolerances() {
    const number = (label, name, attributes = { step: "any" }) =>
      numberField(label, name, { placeholder: this.#settings[name], ...attributes });
    return fold(
      "Tolerances and limits",
      hint(
        "How far the groups' means may differ: in words, on the Zipf scale, and in nats a word.",
      ),
      row(
        number("Length tolerance", "length_tolerance"),
        number("Frequency tolerance", "frequency_tolerance"),
        number("Fluency tolerance", "fluency_tolerance"),
      ),
      hint(
        "The overlap is the share of its words that a sentence may have in common with another.",
      ),
      row(
        number("Largest overlap", "max_overlap", { step: "any", max: 1 }),
        number("Seconds to search", "time_limit"),
        number("Random seed", "seed", {}),
      ),
    );
  }

  get #jobs() {
    const ticked = new FormData(this.#form).getAll("jobs");
    const { jobs, others } = this.#source;
    return [...jobs, ...others.filter(({ id }) => ticked.includes(id))];
  }

  /** What an empty field means: as before, or a quarter, if there is anything to make them of. */
  get #usualControls() {
    const [before, quarter] = [this.#settings.controls, Math.floor(this.#fields.items.value / 4)];
    if (this.#natural.hasSource) return before || quarter;
    return before ?? (this.#jobs.some(hasSeeds) ? quarter : 0);
  }

  #showWhatApplies() {
    this.#fields.controls.placeholder = this.#usualControls;
    for (const tick of this.#form.querySelectorAll("[name=match]")) {
      this.#fields[`within:${tick.value}`].parentNode.hidden = !tick.checked;
    }
  }

  async #request() {
    const data = new FormData(this.#form);
    const natural = await this.#natural.read();
    const entry = (name) => [name, data.get(`within:${name}`).trim().replace(",", ".")];
    return {
      name: data.get("name").trim(),
      jobs: this.#jobs.map(({ id }) => id),
      earlier: this.#source.earlier,
      veto: data.getAll("veto"),
      match: data.getAll("match").map((name) => entry(name).filter(Boolean).join("=")),
      balance: data.has("balance"),
      afresh: data.has("afresh"),
      controls: this.#usualControls,
      ...numbersIn(this.#form),
      ...(natural && { natural: natural.sentences, natural_columns: natural.columns ?? {} }),
    };
  }

  /** It waits here, where a request that proves impossible can be mended. */
  async #submit(tell) {
    const { signal, earlier } = this.#source;
    tell("Choosing…");
    let set = await this.#send("v1/sets", await this.#request());
    while (set.status === "running") {
      set = await patiently(() => get(`v1/sets/${set.id}?wait=2`, signal), signal);
      tell(set.waiting ? `Waiting: ${set.waiting}` : "Choosing…");
    }
    if (set.status === "failed") {
      await remove(`v1/sets/${set.id}`).catch(() => {}); // its error matters more
      throw new Error(set.error);
    }
    if (earlier) this.#forget(); // that set's view shows what it has
    location.hash = `set=${set.id}`;
  }
}

/** As `match` calls a column. */
function matchName(column) {
  const name = column.replace(/[,=`]/g, " ").trim();
  return Object.hasOwn(FEATURES, name.toLowerCase()) ? `input_${name}` : name;
}
