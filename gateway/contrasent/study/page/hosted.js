// An experiment that a gateway serves. The gateway knows how far each participant has come.
"use strict";

const LONGEST_RT = 86_400_000;
const screens = new Screens();

const entryName = () => `contrasent ${location.pathname} ${subjectInLink() ?? ""}`;

// Where storage is blocked, the tab's history still lasts through a reload.
function recalled() {
  const name = entryName();
  try {
    return JSON.parse(localStorage.getItem(name)) ?? history.state;
  } catch {
    return history.state;
  }
}

function remember(me) {
  history.replaceState(me, "");
  try {
    localStorage.setItem(entryName(), JSON.stringify(me));
  } catch {
    // It is blocked or full.
  }
}

// With Prolific's id of the session as the key, another browser can go on.
function keyInLink() {
  return inLink("SESSION_ID")?.match(/^[\w-]{16,128}$/)?.[0];
}

function accepted({ ok, status, body }) {
  if (ok) return body;
  throw new Error(body.detail ?? `The server answered ${status}. Reload this page to try again.`);
}

function join({ subject, key }, resume) {
  return request("join", { subject, key, parameters: parametersInLink(), resume });
}

// Null for one who cannot or will not take part.
async function newcomer(study) {
  if (!study.open) {
    if (!keyInLink()) throw new Error("This study is closed.");
    const text = "If you began it in another browser, you can still finish.";
    await screens.ask("This study is closed.", text, ["I have begun"]);
  }
  if (!(await screens.consent(study.consent))) return null;
  await screens.instructions(study.instructions);
  const fresh = { subject: subjectInLink() ?? randomId(6), key: keyInLink() ?? randomId(16) };
  const { subject, key } = recalled() ?? fresh;
  return { subject, key };
}

// The completion address, once the gateway has every answer.
async function answerAll(task, who, sitting) {
  let { trials, total, completion_url } = sitting;
  while (trials.length) {
    const { answer, rt } = await screens.trial(task, trials[0], total - trials.length, total);
    const given = { ...who, trial: trials[0].trial, answer, rt: Math.min(rt, LONGEST_RT) };
    const reply = await request("answer", given);
    if (reply.status === 409) {
      ({ trials, completion_url } = accepted(await join(who, true))); // another tab was ahead
    } else {
      ({ completion_url } = accepted(reply));
      trials = trials.slice(1);
    }
  }
  return completion_url;
}

async function run() {
  parametersInLink(); // a faulty link is refused before anyone has read anything
  let me = recalled();
  const study = accepted(await request("study"));
  let reply = me?.hasJoined && (await join(me, true));
  // One whom the lab has removed must agree anew before anything is stored again.
  if (!reply || reply.status === 404) {
    me = await newcomer(study);
    if (!me) return;
    remember(me); // first, since a reply may be lost after the gateway has taken the key
    reply = await join(me, false);
  }
  const [sitting, who] = [accepted(reply), { subject: me.subject, key: me.key }];
  remember({ ...me, hasJoined: true });
  if (!me.hasPractised && sitting.trials.length === sitting.total) {
    await screens.practice(study.task, study.practice);
  }
  remember({ ...who, hasJoined: true, hasPractised: true });
  screens.end(await answerAll(study.task, who, sitting));
}

run().catch((error) => screens.fail(error));
