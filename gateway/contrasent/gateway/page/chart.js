// A line chart with axes, as inline SVG.

import { el, svg } from "./dom.js";
import { decimal } from "./format.js";

const [WIDTH, HEIGHT] = [400, 210];
const [LEFT, RIGHT, TOP, BOTTOM] = [58, 16, 10, 42];
const TICKS = 4;

/** Each of `lines` has `points` as [x, y], and may have a `name`. `cursor` is an x to mark. */
export function chart({ title, xLabel, yLabel, lines, isStepped, cursor }) {
  const points = lines.flatMap((line) => line.points);
  const x = axis(
    points.map(([value]) => value),
    LEFT,
    WIDTH - RIGHT,
    1,
  );
  const y = axis(
    points.map(([, value]) => value),
    HEIGHT - BOTTOM,
    TOP,
    0,
  );
  const rule = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });
  const text = (content, attributes) => svg("text", attributes, content);
  const path = (line, number) => {
    const moves = line.points.map(([a, b], n) => {
      if (n === 0) return `M${x.at(a)} ${y.at(b)}h0`;
      return isStepped ? `H${x.at(a)}V${y.at(b)}` : `L${x.at(a)} ${y.at(b)}`;
    });
    return svg("path", { d: moves.join(""), class: `series series-${number}` });
  };
  const [floor, middle] = [HEIGHT - BOTTOM, (TOP + HEIGHT - BOTTOM) / 2];
  const ends = [points[0], lines[0].points.at(-1)].map((point) => decimal(point?.[1]));
  const summary = `${title}: ${yLabel} goes from ${ends[0]} to ${ends[1]}`;
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": summary },
    y.ticks.map(({ at, label }) => [
      rule(LEFT, at, WIDTH - RIGHT, at, "grid"),
      text(label, { x: LEFT - 6, y: at + 4, class: "end" }),
    ]),
    x.ticks.map(({ at, label }) => [
      rule(at, floor, at, floor + 4, "axis"),
      text(label, { x: at, y: floor + 17 }),
    ]),
    rule(LEFT, floor, WIDTH - RIGHT, floor, "axis"),
    rule(LEFT, TOP, LEFT, floor, "axis"),
    text(xLabel, { x: (LEFT + WIDTH - RIGHT) / 2, y: HEIGHT - 6 }),
    text(yLabel, { transform: `translate(12 ${middle}) rotate(-90)` }),
    cursor !== undefined && rule(x.at(cursor), TOP, x.at(cursor), floor, "cursor"),
    lines.map(path),
  );
  const keys = lines.map(({ name }, n) => name && el("span", { class: `swatch-${n}` }, name));
  return el("figure", { class: "chart" }, el("figcaption", {}, el("b", {}, title), keys), drawing);
}

/** Round ticks that take in the values, laid out between two coordinates. */
function axis(values, start, end, finest) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = Math.max(finest, (most - least || Math.abs(most) || 1) / TICKS);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(least / step);
  const count = Math.max(1, Math.ceil(most / step) - first);
  const at = (value) => start + ((value / step - first) / count) * (end - start);
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  const ticks = Array.from({ length: count + 1 }, (_, n) => (first + n) * step);
  return { at, ticks: ticks.map((value) => ({ at: at(value), label: decimal(value, digits) })) };
}
