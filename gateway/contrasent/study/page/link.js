// What the page's address says of the participant.
"use strict";

// In any letter case. A placeholder that nobody filled in, such as {{%PROLIFIC_PID%}}, is absent.
function inLink(name) {
  const given = [...new URLSearchParams(location.search)]
    .filter(([key]) => key.toLowerCase() === name.toLowerCase())
    .map(([, value]) => value.trim())
    .find((value) => value && !/^(\$?\{.*\}|%.*%)$/.test(value));
  if (given && !/^\P{Cc}{1,100}$/u.test(given)) {
    throw new Error(`The ${name} in this link is too long, or is no text. Tell the researcher.`);
  }
  return given;
}

function subjectInLink() {
  return inLink("PROLIFIC_PID") ?? inLink("participant");
}

function parametersInLink() {
  const pairs = ["STUDY_ID", "SESSION_ID"].map((name) => [name, inLink(name)]);
  return Object.fromEntries(pairs.filter(([, value]) => value));
}

// Unlike crypto.randomUUID, this needs no HTTPS.
function randomId(bytes) {
  const drawn = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(drawn, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
