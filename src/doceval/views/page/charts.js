// Marks are placed from the view's numbers, and every figure that is read comes as text.

import { drawn, h, share, soft, some, value } from "./dom.js";
import { phrase } from "./language.js";

function dot({ at, low, high }, axis, tone) {
  const [start, end] = [axis[0][0], axis.at(-1)[0]];
  const across = (number) => (Math.min(Math.max(number, start), end) - start) / (end - start);
  return h(
    "span",
    { class: "track", "aria-hidden": "true" },
    start < 0 && h("i", { class: "zero" }),
    h("i", { class: "range", style: { left: share(across(low)), width: share(across(high) - across(low)) } }),
    h("i", { class: `dot ${tone ?? ""}`, style: { left: share(across(at)) } }),
  );
}

export const chartRow = (href, name, detail, marks, text, under) =>
  h(
    "a",
    { class: "row", href },
    h("span", { class: "name" }, h("span", {}, name), soft(detail)),
    marks,
    h("span", { class: "figure" }, h("b", {}, text), soft(under)),
  );

export const bar = (length) => h("span", { class: "track" }, h("i", { class: "bar", style: { width: share(length) } }));

// A row for each figure, with its 95% interval.
export function intervals({ axis, rows }, hrefOf, step) {
  const draw = (row) => {
    const name = [row.number && h("span", { class: "number" }, `${row.number}`), value(row.name)];
    return chartRow(
      hrefOf(row),
      name,
      row.detail,
      dot(row.figure, axis, row.tone),
      row.figure.text,
      row.figure.interval,
    );
  };
  const ticks = h(
    "span",
    { class: "axis" },
    axis.map(([, text]) => h("span", {}, text)),
  );
  return [h("div", { class: "row scale", "aria-hidden": "true" }, h("span"), ticks, h("span")), some(rows, draw, step)];
}

const x = (part) => 58 + 322 * part;
const heights = (levels) => (level) => 206 - (180 * (level - levels[0][0])) / (levels.at(-1)[0] - levels[0][0]);
const grid = (levels, ticks, y) => [
  levels.map(([level, text]) => [
    drawn("line", { class: "grid", x1: x(0), x2: x(1), y1: y(level), y2: y(level) }),
    drawn("text", { x: 44, y: y(level) + 4, "text-anchor": "end" }, text),
  ]),
  ticks.map(([part, text]) => drawn("text", { x: x(part), y: 236, "text-anchor": "middle" }, text)),
];

export function precisionCurve({ marks, levels, ticks, target }) {
  const [title, y] = [phrase("Precision against the share of fields accepted"), heights(levels)];
  const picture = drawn(
    "svg",
    { viewBox: "0 0 410 244", role: "img", "aria-label": title },
    grid(levels, ticks, y),
    target && [
      drawn("line", { class: "target", x1: x(0), x2: x(1), y1: y(target), y2: y(target) }),
      drawn("text", { x: x(0), y: y(target) + 13 }, phrase("target")),
    ],
    drawn("polyline", { class: "reach", points: marks.map((mark) => `${x(mark.x)},${y(mark.y)}`).join(" ") }),
    marks.map((mark) => [
      drawn("circle", { class: "point", cx: x(mark.x), cy: y(mark.y), r: mark.isChosen ? 5 : 1.5 }),
      mark.isChosen && drawn("text", { x: x(mark.x), y: y(mark.y) + 16, "text-anchor": "end" }, phrase("threshold")),
    ]),
  );
  return h("figure", { class: "curve" }, h("figcaption", { class: "soft" }, title), picture);
}

// Each mark carries its run's number. One that would hide another steps aside, on a line to its true place.
export function scatter({ title, marks, ticks, levels }, hrefOf) {
  const y = heights(levels);
  const taken = [];
  const placed = marks.map((mark) => {
    const at = { x: x(mark.x), y: y(mark.accuracy.at) };
    const label = { ...at };
    for (let turn = 0; taken.some((other) => Math.hypot(other.x - label.x, other.y - label.y) < 21); turn++)
      Object.assign(label, { x: at.x + (22 + turn) * Math.cos(turn), y: at.y + (22 + turn) * Math.sin(turn) });
    taken.push(label);
    return { mark, at, label };
  });
  const picture = drawn(
    "svg",
    { viewBox: "0 0 410 244", role: "group", "aria-label": title },
    grid(levels, ticks, y),
    placed.map(({ mark, at, label }) => [
      drawn("path", { class: "reach", d: `M${x(mark.to)} ${at.y}H${at.x}L${label.x} ${label.y}` }),
      drawn("circle", { class: "point", cx: at.x, cy: at.y, r: 2.5 }),
    ]),
    placed.map(({ mark, label }) =>
      drawn(
        "a",
        { href: hrefOf(mark), class: "badge", "aria-label": `${mark.name}: ${mark.accuracy.text}, ${mark.text}` },
        drawn("circle", { cx: label.x, cy: label.y, r: 10 }),
        drawn("text", { x: label.x, y: label.y + 4, "text-anchor": "middle" }, `${mark.number}`),
      ),
    ),
  );
  return h("figure", {}, h("figcaption", {}, title), picture);
}

export function trend({ title, latest, low, high, ends, marks }, hrefOf) {
  const [x, y] = [(part) => 64 + 226 * part, (part) => 72 - 60 * part];
  const picture = drawn(
    "svg",
    { viewBox: "0 0 300 100", role: "group", "aria-label": title },
    [high, low].map((text, at) => drawn("text", { x: 54, y: y(1 - at) + 4, "text-anchor": "end" }, text)),
    ends.map((text, at) => drawn("text", { x: x(at), y: 96, "text-anchor": at ? "end" : "start" }, text)),
    drawn("polyline", { class: "reach", points: marks.map((mark) => `${x(mark.x)},${y(mark.y)}`).join(" ") }),
    marks.map((mark) =>
      drawn(
        "a",
        { href: hrefOf(mark), tabindex: -1, "aria-label": mark.name },
        drawn("circle", { class: "point", cx: x(mark.x), cy: y(mark.y), r: 4 }),
      ),
    ),
  );
  return h(
    "figure",
    { class: "card" },
    h("figcaption", {}, title, " ", h("b", {}, latest), soft(phrase(" in the latest run"))),
    picture,
  );
}
