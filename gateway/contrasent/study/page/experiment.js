// Open as index.html?participant=ID&list=N. The wording and `save` are yours to change.
"use strict";

const WORDING = {
  choice: {
    instructions:
      "You will see pairs of sentences. Choose the one that you are more likely to meet in " +
      "speech or writing. If both seem odd, choose the less odd one.",
    question: "Which sentence are you more likely to meet?",
  },
  cloze: {
    instructions:
      "You will see the beginnings of sentences. Type the one word that you expect next, " +
      "and press Enter.",
    question: "Which word comes next?",
  },
}[STUDY.task];
const PAUSE_MS = 300; // between trials, so that a double click answers only one

// It downloads the answers. On a server, send jsPsych.data.get().json() there instead.
function save(jsPsych, subject) {
  jsPsych.data.get().localSave("json", `responses-${subject.replace(/[^\w-]/g, "_")}.json`);
}

// jsPsych takes HTML, and a sentence must stay text.
function asHtml(text) {
  return Object.assign(document.createElement("span"), { textContent: text }).outerHTML;
}

function choiceTrial(row) {
  return {
    type: jsPsychHtmlButtonResponse,
    stimulus: `<p>${WORDING.question}</p>`,
    choices: [row.sentence1, row.sentence2],
    button_html: (text) => `<button class="jspsych-btn sentence">${asHtml(text)}</button>`,
    data: row,
    on_finish: (data) => (data.choice = data.response + 1),
  };
}

function clozeTrial(row) {
  return {
    type: jsPsychSurveyText,
    preamble: `<p>${WORDING.question}</p>`,
    questions: [
      {
        name: "word",
        prompt: `<label class="prefix" for="input-0">${asHtml(row.prefix)} …</label>`,
        required: true,
        columns: 20,
      },
    ],
    data: row,
    on_finish: (data) => (data.answer = data.response.word),
  };
}

function run() {
  const query = new URLSearchParams(location.search);
  const count = STUDY.lists.length;
  const number = query.get("list") ?? 1 + Math.floor(Math.random() * count);
  const rows = STUDY.lists[number - 1];
  if (!rows) throw new Error(`There is no list ${number}; choose from 1 to ${count}.`);

  const jsPsych = initJsPsych({ show_progress_bar: true, default_iti: PAUSE_MS });
  const subject =
    query.get("participant") || query.get("PROLIFIC_PID") || jsPsych.randomization.randomID(12);
  jsPsych.data.addProperties({ subject });
  const screen = (text, button) => ({
    type: jsPsychHtmlButtonResponse,
    stimulus: `<p>${text}</p>`,
    choices: [button],
  });
  const ending = {
    timeline: [screen("Thank you. That was the last one.", "Save my answers again")],
    on_start: () => save(jsPsych, subject),
    loop_function: () => true,
  };
  const trials = rows.map(STUDY.task === "choice" ? choiceTrial : clozeTrial);
  return jsPsych.run([screen(WORDING.instructions, "Begin"), ...trials, ending]);
}

function load(address, attributes = {}) {
  const isStyle = address.endsWith(".css");
  const source = isStyle ? { rel: "stylesheet", href: address } : { src: address };
  return new Promise((onload, onerror) => {
    const element = document.createElement(isStyle ? "link" : "script");
    document.head.append(Object.assign(element, attributes, source, { onload, onerror }));
  });
}

async function loadLibrary() {
  for (const part of STUDY.library) {
    const published = `https://cdn.jsdelivr.net/npm/${part.package}/${part.path}`;
    await load(`lib/${part.name}`)
      .catch(() => load(published, { integrity: part.integrity, crossOrigin: "anonymous" }))
      .catch(() => {
        throw new Error("jsPsych cannot be loaded. Go online, or export again with npm installed.");
      });
  }
}

loadLibrary()
  .then(run)
  .catch((error) => (document.body.textContent = error.message));
