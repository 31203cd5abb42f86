// A page of a job's entries. A job of any size costs one page's worth.

import { get } from "./api.js";
import { CORPUS_KINDS } from "./kinds.js";

export const PAGE_SIZE = 10;

/** Gives `entries` shaped like runs, their `total` on all pages, and any `corpus` summary. */
export async function fetchEntries(job, { page, failedOnly }, signal) {
  const offset = Math.min((page - 1) * PAGE_SIZE, 2 ** 30);
  if (CORPUS_KINDS.includes(job.kind)) return fetchLeaders(job, offset, signal);
  const query = `limit=${PAGE_SIZE}&offset=${offset}${failedOnly ? "&status=failed" : ""}`;
  const { runs, total } = await get(`v1/jobs/${job.id}/runs?${query}`, signal);
  return { entries: runs, total };
}

/** A corpus is one run, whose results are its top sentences or pairs. */
async function fetchLeaders(job, offset, signal) {
  const { results, failures, corpus } = await get(`v1/jobs/${job.id}/results`, signal);
  const entries = results.slice(offset, offset + PAGE_SIZE).map((result) => {
    const index = result.index ?? result.indices[0];
    return { number: index, index, status: "succeeded", result };
  });
  return { entries, total: results.length, corpus, error: failures[0]?.error };
}
