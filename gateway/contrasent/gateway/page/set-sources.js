// What the form for a set must know of the jobs that it may be chosen from.

import { get, getIfAny, isActive } from "./api.js";
import { CORPUS_KINDS } from "./kinds.js";

const LISTED = 100;
const MOST_BY_DEFAULT = 200;
const PAIR_KINDS = ["pairs", "natural-pairs"];
const SEEDED_KINDS = ["synthesize", "pairs", "compare", "dream", "restyle"];

export function offersItems(job) {
  return !isActive(job) && job.progress.succeeded > 0 && job.kind !== "surprisal";
}

export function hasSeeds(job) {
  return SEEDED_KINDS.includes(job.kind);
}

export function hasPairs(job) {
  return PAIR_KINDS.includes(job.kind);
}

/** Those that have not been deleted. */
export async function jobsOf(ids, signal) {
  return (await Promise.all(ids.map((id) => getIfAny(`v1/jobs/${id}`, signal)))).filter(Boolean);
}

/** Recent jobs whose results could stand in one set with these jobs'. */
export async function othersLike(own, arePairs, signal) {
  const { jobs } = await get(`v1/jobs?limit=${LISTED}`, signal);
  const isOther = (job) => own.every(({ id }) => id !== job.id);
  return jobs.filter((job) => offersItems(job) && hasPairs(job) === arePairs && isOther(job));
}

/** The names of its columns, and how many items to choose: half, so that some are left to spare. */
export async function survey(job, signal) {
  const path = `internal/jobs/${job.id}/entries?show=kept&limit=1`;
  const { entries, total } = await get(path, signal);
  const columns = Object.keys(entries[0]?.result?.columns ?? {});
  let usable = total;
  if (!CORPUS_KINDS.includes(job.kind)) {
    // The runs of one sentence give near-duplicates, and so about one item.
    const { runs, succeeded } = job.progress;
    const last = await get(`v1/jobs/${job.id}/runs?limit=1&offset=${runs - 1}`, signal);
    usable = (Math.min(total, succeeded) * (last.runs[0].index + 1)) / runs;
  }
  return { columns, items: Math.max(1, Math.min(MOST_BY_DEFAULT, Math.floor(usable / 2))) };
}
