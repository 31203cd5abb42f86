// The deployment's token: asked for when the gateway wants it, and kept until the tab closes.

import { byId, setText } from "./dom.js";

const KEY = "contrasent-token";
const dialog = byId("token-dialog");
const input = byId("token");
let asking = null;

export function currentToken() {
  return sessionStorage.getItem(KEY);
}

/** Resolves once there is another token to try than the one that was `refused`. */
export async function replaceToken(refused) {
  if (asking || currentToken() === refused) await (asking ??= ask(refused));
}

function ask(refused) {
  sessionStorage.removeItem(KEY);
  setText(byId("token-error"), refused ? "That token is wrong. Check it, and try again." : "");
  dialog.showModal();
  input.select();
  return new Promise((resolve) => {
    input.form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(KEY, input.value.trim());
      asking = null;
      dialog.close();
      resolve();
    };
  });
}

// Nothing works without the token, so Escape does not dismiss the question.
dialog.addEventListener("close", () => asking && !dialog.open && dialog.showModal());
