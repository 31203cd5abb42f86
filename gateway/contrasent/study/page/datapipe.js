// DataPipe, which hands out lists and passes files on to a lab's storage. See its API reference.
"use strict";

const DATAPIPE = "https://pipe.jspsych.org/api";
const FILE_MARK = randomId(6); // it refuses a name twice, and one person may come twice

// From 0 and in turn, or else undefined: a list at random is better than a participant lost.
async function dataPipeCondition(experimentID) {
  const asked = request(`${DATAPIPE}/condition/`, { experimentID }, { attempts: 2, seconds: 15 });
  const { body } = await asked.catch((error) => ({ body: error }));
  if (body.error === "EXPERIMENT_NOT_FOUND") {
    throw new Error(`DataPipe has no experiment ${experimentID}. Tell the researcher.`);
  }
  if (Number.isInteger(body.condition)) return body.condition;
  console.warn("The list is drawn at random, since DataPipe gave none:", body.message);
}

// 201 says that it is stored and 202 that it is queued. DataPipe itself gives up after 60 seconds.
async function sendToDataPipe(experimentID, stem, rows) {
  const file = { experimentID, filename: `${stem}-${FILE_MARK}.json`, data: JSON.stringify(rows) };
  const patience = { attempts: 4, seconds: 65 };
  const { ok, status, body } = await request(`${DATAPIPE}/data/`, file, patience);
  // Nobody else has this name, so an earlier attempt arrived, and only its answer was lost.
  if (ok || /^(OSF_)?FILE_EXISTS$/.test(body.error)) return;
  throw new Error(`DataPipe says: ${body.message ?? status}`);
}
