// Open as index.html?participant=ID&list=N. `save` and `timelineOf` are yours to change.
"use strict";

// True if a server now has the answers. For your own, send the rows there, and throw if that fails.
async function save(rows, subject) {
  if (STUDY.datapipe) {
    await sendToDataPipe(STUDY.datapipe, stemFor(subject), rows);
    return true;
  }
  download(rows, subject);
  return false;
}

// Any other jsPsych trial can go in here, once index.html loads its plugin.
function timelineOf(rows) {
  const opening = async (screens) => {
    await screens.instructions(STUDY.instructions);
    await screens.practice(STUDY.task, STUDY.practice);
  };
  const trial = (row, done) => async (screens) => {
    const { answer, rt } = await screens.trial(STUDY.task, row, done, rows.length);
    return { ...row, ...(STUDY.task === "cloze" ? { answer } : { [STUDY.task]: +answer }), rt };
  };
  return [
    { type: ScreenPlugin, show: opening, record_data: false },
    ...rows.map(trial).map((show) => ({ type: ScreenPlugin, show })),
  ];
}

class ScreenPlugin {
  static info = {
    name: "contrasent",
    version: "1.0.0",
    parameters: { show: { type: globalThis.jsPsychModule?.ParameterType.FUNCTION } },
    data: {},
  };

  trial(display, { show }) {
    return show(new Screens(display));
  }
}

async function inJsPsych(timeline, about) {
  const jsPsych = (globalThis.jsPsych = initJsPsych({ display_element: screens.root }));
  jsPsych.data.addProperties(about);
  await jsPsych.run(timeline);
  return jsPsych.data.get().values();
}

// The rows are as jsPsych's, since DataPipe by default refuses those without a trial_type.
async function inSequence(timeline, about) {
  const rows = [];
  for (const [trial_index, { type, show, record_data = true }] of timeline.entries()) {
    const row = { ...(await show(screens)), trial_type: type.info.name, trial_index, ...about };
    if (record_data) rows.push(row);
  }
  return rows;
}

function stemFor(subject) {
  return `responses-${subject.replace(/[^\w-]/g, "_")}`;
}

function download(rows, subject) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(rows)], { type: "application/json" }));
  element("a", { href, download: `${stemFor(subject)}.json` }).click();
}

// True if a server has the answers, and false if they were downloaded.
async function keep(rows, subject) {
  for (;;) {
    screens.tell("Saving your answers", "Please keep this page open.");
    try {
      return await save(rows, subject);
    } catch (error) {
      const text = `${error.message}\n\nTry again, or download them for the researcher.`;
      const labels = ["Try again", "Download my answers"];
      if (await screens.ask("Your answers are not saved yet", text, labels)) break;
    }
  }
  download(rows, subject);
  return false;
}

async function drawnList() {
  const turn = STUDY.datapipe ? await dataPipeCondition(STUDY.datapipe) : undefined;
  return STUDY.lists[(turn ?? Math.floor(Math.random() * STUDY.lists.length)) % STUDY.lists.length];
}

async function run() {
  const subject = subjectInLink() ?? randomId(6);
  const about = { subject, ...parametersInLink() };
  const number = inLink("list");
  if (number && !(/^\d+$/.test(number) && STUDY.lists[number - 1])) {
    throw new Error(`There is no list ${number}; choose from 1 to ${STUDY.lists.length}.`);
  }
  if (!(await screens.consent(STUDY.consent))) return;

  const timeline = timelineOf(number ? STUDY.lists[number - 1] : await drawnList());
  const askFirst = (event) => event.preventDefault(); // the answers are only in this page
  addEventListener("beforeunload", askFirst);
  const rows = await (globalThis.initJsPsych ? inJsPsych : inSequence)(timeline, about);
  const isOnServer = await keep(rows, subject);
  removeEventListener("beforeunload", askFirst);

  if (isOnServer) return screens.end(STUDY.completion_url);
  const text = `Your answers were downloaded as ${stemFor(subject)}.json. The researcher needs it.`;
  for (;;) {
    const link = finishLink(STUDY.completion_url);
    await screens.ask("Thank you", text, ["Save my answers again"], ...link);
    download(rows, subject);
  }
}

const screens = new Screens();
run().catch((error) => screens.fail(error));
