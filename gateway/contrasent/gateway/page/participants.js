// Who has taken part in an experiment, and how evenly its lists are filled.

import { Alert } from "./alert.js";
import { patch, remove } from "./api.js";
import { arrange, button, el, hint, redrawing, scrolling, section, setText, table } from "./dom.js";
import { downloads } from "./downloads.js";
import { moment, whole } from "./format.js";

const STANDINGS = {
  finished: ["✓ Finished", "succeeded"],
  unfinished: ["◌ Unfinished", "queued"],
  excluded: ["⊘ Excluded", "failed"],
};
const HEADINGS = ["Participant", "List", "State", "Answered", "Last seen", ""];
const ABOUT =
  "Only those who have finished count. Excluding someone keeps their answers. " +
  "Removing deletes them, as when someone withdraws, or after your own try.";

export class Participants {
  #alert = new Alert();
  #summary = el("p", { role: "status" });
  #lists = el("div", { class: "lists" });
  #drawLists = redrawing(this.#lists);
  #table = table("Each participant", HEADINGS, []);
  #people = el("div", { class: "stack people" }, scrolling(this.#table), hint(ABOUT));
  #rows = new Map();
  #answers;
  #path;
  #onChange;

  /** `stem` begins the names of files. */
  constructor(path, stem, onChange) {
    this.#path = path;
    this.#onChange = onChange;
    const file = ["Answers (CSV)", `${path}/answers?format=csv`, `${stem}-answers.csv`];
    this.#answers = downloads([file], this.#alert);
    const line = el("div", { class: "split" }, this.#summary, this.#answers);
    this.node = section("Participants", line, this.#alert.node, this.#lists, this.#people);
  }

  update({ lists, places }, people) {
    const count = (wanted) => whole(people.filter(({ status }) => status === wanted).length);
    const counts = Object.keys(STANDINGS).map((status) => `${count(status)} ${status}`);
    const taken = `${whole(people.length)} of ${whole(places)} places are taken.`;
    setText(this.#summary, people.length ? `${counts.join(", ")}. ${taken}` : "Nobody has begun.");
    this.#drawLists(lists, () => {
      const rows = lists.map(({ list, trials, begun, finished }) => [
        list,
        trials,
        begun,
        finished,
      ]);
      return scrolling(table("Lists", ["List", "Trials", "Begun", "Finished"], rows));
    });
    const rowOf = ({ number }) => this.#rows.get(number) ?? this.#row(number);
    this.#rows = new Map(people.map((person) => [person.number, rowOf(person)]));
    for (const person of people) this.#rows.get(person.number).update(person);
    arrange(
      this.#table.tBodies[0],
      [...this.#rows.values()].map((row) => row.node),
    );
    this.#people.hidden = this.#answers.hidden = people.length === 0;
  }

  /** It lasts, so that its buttons keep the focus while answers come in. */
  #row(number) {
    const path = `${this.#path}/participants/${number}`;
    const acting = (action) => () => this.#alert.attempt(action).then(this.#onChange);
    let person;
    const exclude = () => patch(path, { excluded: person.status !== "excluded" });
    const forget = async () => {
      if (confirm(`Remove ${person.subject}, and delete their answers for good?`))
        await remove(path);
    };
    const excluder = button(null, acting(exclude), { class: "quiet" });
    const remover = button("Remove", acting(forget), { class: "quiet" });
    const cells = [el("th", { scope: "row" }), el("td"), el("td"), el("td"), el("td")];
    const update = (now) => {
      const { subject, list, status, answered, trials, seen_at } = (person = now);
      const [standing, kind] = STANDINGS[status];
      const texts = [subject, String(list), standing, `${answered} of ${trials}`, moment(seen_at)];
      texts.forEach((text, n) => setText(cells[n], text));
      cells[2].className = `status ${kind}`;
      setText(excluder, status === "excluded" ? "Include" : "Exclude");
    };
    return { update, node: el("tr", {}, cells, el("td", {}, excluder, remover)) };
  }
}
