// Requests to the gateway. Addresses are relative, so the page works under a proxy's prefix.

import { currentToken, replaceToken } from "./token.js";

const GET_MILLISECONDS = 40_000; // after which a frozen gateway counts as away

/** It fires "answer" whenever the gateway gives one. */
export const gateway = new EventTarget();

/** Its message is the gateway's `detail`. The status is 0 if no answer came. */
export class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }

  get isOutage() {
    return this.status === 0 || this.status >= 500;
  }
}

export function isActive(job) {
  return job.status === "queued" || job.status === "running";
}

export async function get(path, signal) {
  return JSON.parse(await request(path, { signal }, "text", GET_MILLISECONDS));
}

/** Null in place of the answer 404. */
export function getIfAny(path, signal) {
  return get(path, signal).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
}

export async function post(path, json = {}, { signal, key, method = "POST" } = {}) {
  const headers = { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) };
  const options = { method, body: JSON.stringify(json), headers, signal };
  return JSON.parse(await request(path, options, "text"));
}

export function patch(path, json) {
  return post(path, json, { method: "PATCH" });
}

/** Gives a `post` that, after a lost answer, sends the same key, so nothing is made twice. */
export function postingOnce() {
  let unanswered = null;
  return async (path, json) => {
    const body = JSON.stringify([path, json]);
    if (unanswered?.body !== body) unanswered = { body, key: newKey() };
    const made = await post(path, json, { key: unanswered.key });
    unanswered = null;
    return made;
  };
}

export async function upload(path, file, query, signal) {
  const address = `${path}?${new URLSearchParams(query)}`;
  const body = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} has changed or moved since you chose it; choose it again`);
  });
  return JSON.parse(await request(address, { method: "POST", body, signal }, "text"));
}

export function download(path, signal) {
  return request(path, { signal }, "blob");
}

export function remove(path) {
  return request(path, { method: "DELETE" }, "text");
}

/** For `Idempotency-Key`. Browsers offer randomUUID only over HTTPS and on loopback. */
function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** Once `options.signal` is aborted it only ever throws, so no stale answer is acted on. */
async function request(path, options, form, milliseconds) {
  for (;;) {
    const token = currentToken();
    const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
    const signals = [options.signal, milliseconds && AbortSignal.timeout(milliseconds)];
    const signal = AbortSignal.any(signals.filter(Boolean));
    let response, content;
    try {
      response = await fetch(path, { ...options, headers, signal, cache: "no-store" });
      content = await response[response.ok ? form : "text"]();
    } catch {
      throw new ApiError(0, "the gateway does not answer; check that it is running, and try again");
    } finally {
      options.signal?.throwIfAborted();
    }
    if (response.status < 500) gateway.dispatchEvent(new Event("answer"));
    if (response.ok) return content;
    if (response.status !== 401) throw new ApiError(response.status, detailOf(response, content));
    await replaceToken(token);
  }
}

function detailOf(response, text) {
  const isOurs = response.headers.get("Content-Type") === "application/problem+json";
  return isOurs ? JSON.parse(text).detail : `a proxy answered with the status ${response.status}`;
}
