// The gateway's messages, which name options in backquotes, in the words of a form.

const OPTION = /`([a-z_]+)(?:=([^`]+))?`/g;
const BEFORE_A_CLAUSE = /(?=[;,] )/;
const VALUES = { True: "on", False: "off" };

/** Gives what the form calls an option: its field's label, or a text marked `data-option`. */
export function labelsOf(form) {
  return (name) => {
    const marked = form.querySelector(`[data-option~="${name}"]`);
    const label = marked ?? form.querySelector(`[name="${name}"]`)?.closest("label");
    return label && [...label.childNodes].find((node) => node.data?.trim()).data.trim();
  };
}

/** The options that a message names, each with the value that it suggests, if any. */
export function optionsIn(message) {
  return [...message.matchAll(OPTION)].map(([, name, value]) => ({ name, value }));
}

/** A message is "cause; remedy, or remedy". A remedy that needs an option without a label goes. */
export function labelled(message, label) {
  const isOffered = (text) => optionsIn(text).every(({ name }) => label(name));
  const [cause, rest = ""] = message.split(/; (.*)/s);
  const listsFaults = cause.startsWith("`") && cause.includes(": ");
  if (!listsFaults && !isOffered(rest)) {
    const left = rest.split(BEFORE_A_CLAUSE).filter(isOffered).join("");
    const remedies = left.replace(/^[;,] (or )?/, "") || "the command line has an option for this";
    message = `${cause}; ${remedies}`;
  }
  return message.replace(/give (?=`\w+=)/g, "set ").replace(OPTION, (_, name, value) => {
    if (!label(name)) return name.replaceAll("_", " ");
    return `“${label(name)}”${value ? ` to ${spelt(value)}` : ""}`;
  });
}

function spelt(value) {
  return VALUES[value] ?? value.replaceAll('"', "").replaceAll("=", " within ");
}
