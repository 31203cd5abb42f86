// What a participant sees. Every text is set as text, so markup in it does nothing.
"use strict";

const QUESTIONS = {
  choice: "Which sentence are you more likely to meet?",
  cloze: "Which word comes next?",
  rating: "How natural is this sentence?",
};
const SCALE_ENDS = ["Very unnatural", "Very natural"];
const PAUSE_MS = 300; // of an empty screen, so that each trial is seen to be a new one
const LONGEST_ANSWER = 100;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function paragraphs(text) {
  return text.split(/\r?\n\s*\n/).map((part) => element("p", { dir: "auto" }, part));
}

// A browser that translated a sentence would change what is measured.
function stimulus(tag, attributes, text) {
  return element(tag, { class: "stimulus", translate: "no", dir: "auto", ...attributes }, text);
}

const progress = element("header", {});
const notice = element("p", { class: "notice", role: "status" });
document.body.prepend(progress);
document.body.append(notice);

function showProgress(label, done, total) {
  const bar = element("progress", { value: done, max: total, "aria-hidden": "true" });
  progress.replaceChildren(`${label}${done + 1} of ${total}`, bar);
}

class Screens {
  static pause = Promise.resolve();

  constructor(root = document.querySelector("main")) {
    this.root = root;
  }

  // Whether they agree. Without a text, nobody is asked.
  async consent(text) {
    if (!text) return true;
    if ((await this.ask("Consent", text, ["I agree", "I do not agree"])) === 0) return true;
    this.tell("Thank you", "You have not agreed, so nothing was stored. You can close this page.");
    return false;
  }

  instructions(text) {
    return this.ask("Instructions", text, ["Begin"]);
  }

  async practice(task, trials) {
    for (const [done, shown] of trials.entries()) {
      await this.trial(task, shown, done, trials.length, "Practice ");
    }
    if (!trials.length) return;
    await this.ask("That was the practice", "From here on, your answers count.", ["Continue"]);
  }

  // The answer as text, and the whole milliseconds that it took.
  async trial(task, shown, done, total, label = "") {
    await Screens.pause;
    showProgress(label, done, total);
    const start = performance.now();
    const answer = await this.answerTo(QUESTIONS[task], (give, signal) =>
      TASKS[task](shown, give, signal),
    );
    return { answer, rt: Math.round(performance.now() - start) };
  }

  // The number of the button that was pressed, from 0.
  async ask(title, text, labels, ...more) {
    await Screens.pause;
    progress.replaceChildren();
    return this.answerTo(title, (give) => {
      const buttons = labels.map((label, n) => pressed(element("button", {}, label), n, give));
      return [...paragraphs(text), element("div", { class: "actions" }, ...buttons, ...more)];
    });
  }

  tell(title, text, ...more) {
    progress.replaceChildren();
    this.draw(title, [...paragraphs(text), ...more]);
  }

  // For when a server has every answer.
  end(address) {
    const text = `Your answers are saved.${address ? "" : " You can close this page."}`;
    this.tell("Thank you", text, ...finishLink(address));
    if (address) location.replace(address);
  }

  fail(error) {
    this.tell("This study cannot go on", error.message);
  }

  answerTo(title, partsFor) {
    const listening = new AbortController();
    return new Promise((resolve) => {
      const give = (answer) => {
        listening.abort();
        this.root.replaceChildren();
        Screens.pause = sleep(PAUSE_MS);
        resolve(answer);
      };
      this.draw(title, partsFor(give, listening.signal));
    });
  }

  // The focus tells a screen reader of the new screen, and rests on no button for a held key.
  draw(title, parts) {
    const heading = element("h1", { tabindex: -1 }, title);
    this.root.replaceChildren(element("section", { class: "screen" }, heading, ...parts));
    (this.root.querySelector("input") ?? heading).focus();
  }
}

function finishLink(address) {
  return address ? [element("a", { href: address }, "Finish the study")] : [];
}

// A slow double click outlasts the pause, but the browser still counts it as one.
function pressed(button, answer, give) {
  button.addEventListener("click", (event) => event.detail < 2 && give(answer));
  return button;
}

// Buttons whose answers are "1", "2" and so on, as are their keys.
function numbered(buttons, give, signal) {
  const keys = buttons.map((_, n) => String(n + 1));
  const onKey = (event) => {
    const isPlain = !(event.repeat || event.ctrlKey || event.altKey || event.metaKey);
    if (isPlain && keys.includes(event.key)) give(event.key);
  };
  document.addEventListener("keydown", onKey, { signal });
  return buttons.map((button, n) => pressed(button, keys[n], give));
}

const TASKS = {
  choice(shown, give, signal) {
    const buttons = [shown.sentence1, shown.sentence2].map((text) => stimulus("button", {}, text));
    return [
      element("div", { class: "pair" }, ...numbered(buttons, give, signal)),
      element("p", { class: "keys" }, "You can also press 1 for the first, or 2 for the second."),
    ];
  },

  rating(shown, give, signal) {
    const buttons = [..."1234567"].map((number) => element("button", {}, number));
    const ends = SCALE_ENDS.map((text, n) => element("span", { id: `end-${n}` }, text));
    buttons[0].setAttribute("aria-describedby", "end-0");
    buttons[6].setAttribute("aria-describedby", "end-1");
    const scale = { class: "scale", role: "group", "aria-labelledby": "rated" };
    return [
      stimulus("p", { id: "rated" }, shown.sentence),
      element("div", scale, ...numbered(buttons, give, signal)),
      element("div", { class: "ends" }, ...ends),
      element("p", { class: "keys" }, "You can also press a key from 1 to 7."),
    ];
  },

  cloze(shown, give) {
    // A phone's suggestions would be a language model's answers.
    const box = element("input", {
      id: "word",
      required: "",
      maxlength: LONGEST_ANSWER,
      autocomplete: "off",
      autocorrect: "off",
      autocapitalize: "none",
      spellcheck: "false",
      writingsuggestions: "false",
      enterkeyhint: "next",
    });
    box.addEventListener("keydown", (event) => {
      if (event.repeat && event.key === "Enter") event.preventDefault();
    });
    const prefix = stimulus("label", { for: "word" }, `${shown.prefix} …`);
    const form = element("form", {}, prefix, box, element("button", {}, "Next"));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      box.value = box.value.replace(/[\p{Cc}\p{Cs}]/gu, " ").trim();
      if (box.reportValidity()) give(box.value);
    });
    return [form];
  },
};
