// A result has only its own sentence's `positions`, so the seeds on view are scored on the side.

import { measuringSpec } from "./measuring.js";
import { parse } from "./sentence.js";
import { runSideJob } from "./side-jobs.js";

export class SeedShading {
  #spec;
  #onChange;
  #known = new Map(); // each has `positions` or `error`, or is still being scored

  constructor(spec, onChange) {
    this.#spec = spec;
    this.#onChange = onChange;
  }

  of(result) {
    return this.#known.get(this.#key(result)) ?? {};
  }

  /** Scores those seeds of these results that have not been asked for. */
  request(results, signal) {
    const shaded = results.filter((result) => result?.seed_sentence && result.positions.length);
    for (const result of shaded) {
      const isUnchanged = parse(result.seed_sentence).text === result.sentence;
      if (isUnchanged) this.#known.set(this.#key(result), { positions: result.positions });
    }
    const isAsked = ({ positions, error, signal }) =>
      positions || error || signal?.aborted === false;
    const wanted = new Map(
      shaded.filter((r) => !isAsked(this.of(r))).map((r) => [this.#key(r), r]),
    );
    for (const group of Map.groupBy(wanted.values(), (result) => this.#measure(result)).values()) {
      this.#score(group, signal);
    }
  }

  async #score(group, signal) {
    const note = (state) => group.forEach((r, n) => this.#known.set(this.#key(r), state(n)));
    const sentences = group.map((result) => result.seed_sentence);
    note(() => ({ signal }));
    try {
      const scored = await runSideJob(
        { ...measuringSpec(this.#spec, group[0]), sentences },
        signal,
      );
      note((n) => ({ positions: scored[n].positions }));
    } catch (error) {
      if (signal.aborted) return;
      note(() => ({ error: error.message }));
    }
    this.#onChange();
  }

  #measure(result) {
    const { objective, response, options } = measuringSpec(this.#spec, result) ?? {};
    return JSON.stringify([objective, response, options]);
  }

  #key(result) {
    return this.#measure(result) + result.seed_sentence;
  }
}
