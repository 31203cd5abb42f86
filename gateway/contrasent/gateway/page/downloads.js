// Saving a job's results, and a user's own edits. A plain link could not carry the token.

import { download } from "./api.js";
import { button, el, setText } from "./dom.js";

const FORMATS = { csv: "CSV", json: "JSON", jsonl: "JSON Lines" };
const BOM = "\uFEFF"; // without it, Excel misreads UTF-8
const FORMULA = /^\s*(?!-\d+([.,]\d+)?$)[-=+@]/; // a negative number is none
const EDIT_FIELDS = ["index", "setting", "original", "sentence", "score", "positions"];

/** `attempt(action)` runs an action and shows its error. */
export function downloads({ id, spec, edits }, attempt) {
  const stem = `${spec.kind}-${id.slice(0, 8)}`;
  const results = async (format) => {
    const content = await download(`v1/jobs/${id}/results?format=${format}`);
    save(`${stem}.${format}`, format === "csv" ? [BOM, await content.text()] : [content]);
  };
  const own = button(null, () => save(`${stem}-edits.csv`, [BOM, editsAsCsv(edits.all())]));
  const count = () => {
    own.hidden = edits.all().length === 0;
    setText(own, `Your edits (${edits.all().length})`);
  };
  edits.addEventListener("change", count);
  count();
  return el(
    "div",
    { class: "row", role: "group", "aria-label": "Download" },
    el("span", { class: "hint" }, "Download"),
    Object.entries(FORMATS).map(([format, name]) =>
      button(name, () => attempt(() => results(format))),
    ),
    own,
  );
}

function editsAsCsv(edits) {
  const columns = [...new Set(edits.flatMap((edit) => Object.keys(edit.columns ?? {})))];
  const header = columns.map((name) => (EDIT_FIELDS.includes(name) ? `input_${name}` : name));
  const row = (edit) => [
    ...EDIT_FIELDS.map((field) => edit[field]),
    ...columns.map((name) => edit.columns?.[name]),
  ];
  const rows = [[...EDIT_FIELDS, ...header], ...edits.map(row)];
  return rows.map((cells) => `${cells.map(cell).join(",")}\r\n`).join("");
}

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
function cell(value) {
  if (["number", "boolean"].includes(typeof value)) return value;
  const text = Array.isArray(value) ? JSON.stringify(value) : (value ?? "");
  return `"${text.replace(FORMULA, "'$&").replaceAll('"', '""')}"`;
}

function save(name, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
