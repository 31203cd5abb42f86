// Small jobs that the page runs for itself. They stay out of the list, and are deleted once read.

import { get, isActive, newKey, post, remove } from "./api.js";
import { patiently } from "./polling.js";

// Each is noted in the browser until it is deleted, for other tabs and for a tab that closes.
const NOTE = "contrasent-side-job:";
const ABANDONED_MILLISECONDS = 10 * 60_000;
const own = new Set();
let submissions = Promise.resolve();

/** The job's results. `onWaiting` is told why it is held up, or null. */
export async function runSideJob(spec, signal, onWaiting = () => {}) {
  const key = newKey();
  let job = await patiently(() => submit(spec, key), signal);
  const path = `v1/jobs/${job.id}`;
  try {
    while (isActive(job)) {
      localStorage.setItem(NOTE + job.id, Date.now());
      job = await patiently(() => get(`${path}?wait=3`, signal), signal);
      onWaiting(job.waiting);
    }
    const { results, failures } = await patiently(() => get(`${path}/results`, signal), signal);
    if (job.status !== "succeeded") throw new Error(failures[0]?.error ?? "it was cancelled");
    return results;
  } finally {
    discard(job.id);
  }
}

export async function withoutSideJobs(jobs) {
  await submissions; // a job can be listed before its submission is answered
  return jobs.filter(({ id }) => !own.has(id) && localStorage.getItem(NOTE + id) === null);
}

export function sweepSideJobs() {
  for (const [note, seen] of Object.entries(localStorage)) {
    const isAbandoned = note.startsWith(NOTE) && Date.now() - seen > ABANDONED_MILLISECONDS;
    if (isAbandoned) discard(note.slice(NOTE.length));
  }
}

function submit(spec, key) {
  const submitted = post("v1/jobs", spec, { key }).then((job) => {
    own.add(job.id);
    localStorage.setItem(NOTE + job.id, Date.now());
    return job;
  });
  submissions = Promise.allSettled([submissions, submitted]);
  return submitted;
}

async function discard(id) {
  try {
    await post(`v1/jobs/${id}/cancel`);
    await remove(`v1/jobs/${id}`);
  } catch (error) {
    if (error.status !== 404) return; // a later sweep tries again
  }
  localStorage.removeItem(NOTE + id);
}

addEventListener("pagehide", () => {
  for (const id of own) if (localStorage.getItem(NOTE + id)) localStorage.setItem(NOTE + id, 0);
});
