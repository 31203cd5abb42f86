// Making elements. Text only ever becomes text nodes, so nothing that a user wrote is markup.

const SVG = "http://www.w3.org/2000/svg";

/** An attribute named `on...` is a listener. Attributes and children may be null or false. */
export function el(tag, attributes = {}, ...children) {
  return dressed(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return dressed(document.createElementNS(SVG, tag), attributes, children);
}

export function button(label, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, label);
}

export function byId(id) {
  return document.getElementById(id);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isGiven));
}

/** Leaves equal text alone, since a live region would be read out again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Gives `draw(data, build)`, which rebuilds the node's content only when the data differ. */
export function redrawing(node) {
  let drawn;
  return (data, build) => {
    const wanted = JSON.stringify([data]);
    if (wanted !== drawn) fill(node, build(data));
    drawn = wanted;
  };
}

/** Moves only the nodes that are out of place, since one that is moved loses the focus. */
export function arrange(parent, nodes) {
  for (const child of [...parent.children]) if (!nodes.includes(child)) child.remove();
  nodes.forEach((node, place) => {
    if (parent.children[place] !== node) parent.insertBefore(node, parent.children[place] ?? null);
  });
}

export function table(caption, headings, rows) {
  const cells = ([first, ...others]) => [
    el("th", { scope: "row" }, first),
    others.map((cell) => el("td", {}, cell)),
  ];
  return el(
    "table",
    {},
    el("caption", {}, caption),
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        headings.map((heading) => el("th", { scope: "col" }, heading)),
      ),
    ),
    el(
      "tbody",
      {},
      rows.map((row) => el("tr", {}, cells(row))),
    ),
  );
}

/** From [name, value] pairs. Those without a value are left out. */
export function facts(pairs) {
  const fact = ([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value));
  const given = pairs.filter(([, value]) => isGiven(value) && value !== "");
  return given.length > 0 && el("dl", { class: "facts" }, given.map(fact));
}

/** A card with a heading. */
export function section(title, ...children) {
  const heading = el("h2", {}, title);
  return el("section", { class: "card stack", "aria-label": title }, heading, children);
}

export function hint(...children) {
  return el("p", { class: "hint" }, children);
}

/** A table may be wider than the window, and the keyboard must then be able to scroll it. */
export function scrolling(node) {
  return el("div", { class: "scrolls", tabindex: 0 }, node);
}

export function warningsOf(texts) {
  return texts.map((text) => el("p", { class: "warning" }, el("b", {}, "Warning: "), text));
}

function dressed(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (isGiven(value)) node.setAttribute(name, value === true ? "" : value);
  }
  fill(node, children);
  return node;
}

function isGiven(value) {
  return value !== null && value !== undefined && value !== false;
}
