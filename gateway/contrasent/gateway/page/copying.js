// A text with a button that copies it.

import { button, el, setText } from "./dom.js";

const TOLD_MILLISECONDS = 3000;

/** `source` is the element that has the text, and `what` its name. */
export function copier(source, what) {
  const status = el("span", { role: "status", class: "hint" });
  const copy = async () => {
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent);
      setText(status, "Copied.");
    } catch {
      setText(status, "Press Ctrl+C or ⌘C."); // a clipboard needs HTTPS or loopback
    }
    setTimeout(() => setText(status, ""), TOLD_MILLISECONDS);
  };
  return [button("Copy", copy, { "aria-label": `Copy ${what}` }), status];
}
