// Saving the gateway's files, and showing its plots. A plain link could not carry the token.

import { download } from "./api.js";
import { button, el } from "./dom.js";
import { patiently } from "./polling.js";

const FORMATS = { csv: "CSV", json: "JSON", jsonl: "JSON Lines" };
const BOM = "\uFEFF"; // without it, Excel misreads UTF-8

/** Each of `files` is a label, a path and a file name. `alert` shows errors. */
export function downloads(files, alert) {
  return el(
    "div",
    { class: "row", role: "group", "aria-label": "Download" },
    el("span", { class: "hint" }, "Download"),
    files.map(([label, path, name]) => button(label, () => alert.attempt(() => save(path, name)))),
  );
}

export function inEachFormat(path, stem) {
  const file = ([format, label]) => [label, `${path}?format=${format}`, `${stem}.${format}`];
  return Object.entries(FORMATS).map(file);
}

export async function save(path, name) {
  const content = await download(path);
  const parts = name.endsWith(".csv") ? [BOM, await content.text()] : [content];
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** It fills in when the picture has come. `signal` ends its view. */
export function plot(path, alt, signal) {
  const node = el("figure", { class: "plot hint" }, "Drawing the plot…");
  const show = (content) => {
    const src = URL.createObjectURL(content);
    signal.addEventListener("abort", () => URL.revokeObjectURL(src));
    node.replaceChildren(el("img", { src, alt }));
  };
  const fail = (error) => node.replaceChildren(`There is no plot: ${error.message}`);
  patiently(() => download(path, signal), signal).then(show, fail);
  return node;
}
