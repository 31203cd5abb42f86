// Asking again and again, through outages, which a banner reports.

import { byId, setText } from "./dom.js";

const RETRY_MILLISECONDS = 1000;
const troubles = new Map();

/**
 * Runs `round(signal, isFirst)` until `until` is aborted, resting for the milliseconds that each
 * round returns. Gives a function that drops the round under way and starts afresh, so that an
 * answer from before a change is never shown after it.
 */
export function poll(round, onError, until) {
  let current;
  async function restart() {
    current?.abort();
    current = new AbortController();
    const signal = AbortSignal.any([current.signal, until].filter(Boolean));
    try {
      for (let isFirst = true; ; isFirst = false) {
        await rest(await patiently(() => round(signal, isFirst), signal), signal);
      }
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
  }
  restart();
  return restart;
}

/** What `attempt()` gives, once the gateway answers. */
export async function patiently(attempt, signal) {
  try {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (!error.isOutage) throw error;
        troubles.set(attempt, error.status ? error.message : "the gateway does not answer");
        showTrouble();
      }
      await rest(RETRY_MILLISECONDS, signal);
    }
  } finally {
    troubles.delete(attempt);
    showTrouble();
  }
}

function rest(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const stop = () => reject(signal.reason);
    signal.addEventListener("abort", stop);
    setTimeout(() => {
      signal.removeEventListener("abort", stop);
      resolve();
    }, milliseconds);
  });
}

function showTrouble() {
  const [cause] = troubles.values();
  const text = `Reconnecting: ${cause}. Your work is safe, and this page will go on by itself.`;
  setText(byId("outage"), cause ? text : "");
}
