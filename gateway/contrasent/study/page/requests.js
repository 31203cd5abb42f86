// Requests that are sent again while the link or the server is down.
"use strict";

const WAITING = "Waiting for the connection. Please keep this page open: it goes on by itself.";
const QUIET_MS = 2000; // a shorter wait is not worth a word
const LONGEST_WAIT_MS = 8000;

// A POST if it has a body. It gives {ok, status, body}, and throws once the attempts are used up.
async function request(address, body, { attempts = Infinity, seconds = 20 } = {}) {
  const telling = setTimeout(() => (notice.textContent = WAITING), QUIET_MS);
  try {
    for (let attempt = 1; ; attempt++) {
      const reply = await once(address, body, seconds).catch(() => null);
      if (reply) return reply;
      if (attempt >= attempts) throw new Error("The server does not answer.");
      // Partly at random, or a crowd would come back all at once.
      await sleep(Math.min(LONGEST_WAIT_MS, 400 * 2 ** attempt) * (0.5 + Math.random() / 2));
    }
  } finally {
    clearTimeout(telling);
    notice.textContent = "";
  }
}

// Null if it is worth another attempt. A success without JSON is a hotel's login page, say.
async function once(address, body, seconds) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), 1000 * seconds);
  const headers = { "Content-Type": "application/json" };
  const post = body && { method: "POST", headers, body: JSON.stringify(body) };
  try {
    const response = await fetch(address, { ...post, signal: limit.signal });
    const { ok, status } = response;
    if (status >= 500 || status === 429 || status === 408) return null;
    const given = await response.json().catch(() => null);
    return ok && !given ? null : { ok, status, body: given ?? {} };
  } finally {
    clearTimeout(timer);
  }
}
