"use strict";
// The pieces that every view is built from. Users' values only ever become text nodes.

const report = JSON.parse(document.getElementById("data").textContent);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}
const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const drawn = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const put = (parent, ...children) => parent.replaceChildren(...h("div", {}, children).childNodes);

const count = (number) => number.toLocaleString("en");
const percent = (share) => `${(100 * (share < 1 ? Math.min(share, 0.999) : share)).toFixed(1)}%`;
const span = ([low, high]) => `${percent(low)} to ${percent(high)}`;
const points = (difference) => `${difference < 0 ? "−" : "+"}${Math.abs(100 * difference).toFixed(1)}`;
const dollars = (amount) => `$${amount >= 1 ? amount.toFixed(2) : Number(amount.toPrecision(3))}`;
const spaced = (name) => name.replaceAll("_", " ");
const soft = (...text) => h("span", { class: "soft" }, text);
const value = (text) => (text === "" ? soft("empty") : h("bdi", {}, text));
const link = (text, onclick) => h("button", { class: "link", type: "button", onclick }, value(text));
const tag = (name) => name && h("span", { class: "tag", title: report.meanings[name] }, spaced(name));
const tile = (label, figure, onclick) => h(onclick ? "button" : "div", { class: "tile", onclick: onclick || null }, soft(label), h("b", {}, figure));
const note = (text) => h("p", { class: "note" }, text);

function section(id, title, hint, ...body) {
  const part = h("section", { id, tabindex: -1, "data-title": title }, h("h2", {}, title), h("p", { class: "soft" }, hint), body);
  // Short names leave more room for the chart.
  const lengths = [...part.querySelectorAll("button.row > :first-child")].map((name) => name.textContent.length);
  if (lengths.length) part.style.setProperty("--names", `${Math.max(...lengths, 12) + 2}ch`);
  return part;
}

// Draws the first `step` items into `holder`, and the rest on request.
function paged(frame, holder, items, draw, step) {
  let shown = 0;
  const more = h("button", { class: "plain more", type: "button", onclick: showMore });
  function showMore() {
    holder.append(...items.slice(shown, (shown += step)).map(draw));
    more.textContent = `Show more (${count(items.length - shown)} left)`;
    more.hidden = shown >= items.length;
    step *= 2;
  }
  showMore();
  return [frame, more];
}

function table(headings, items, cellsOf, step = 50, isWrong = () => false) {
  const body = h("tbody");
  const head = h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading))));
  const draw = (item) => h("tr", { class: isWrong(item) && "wrong" }, cellsOf(item).map((cell) => h("td", {}, cell)));
  return paged(h("div", { class: "scroll" }, h("table", {}, head, body)), body, items, draw, step);
}

function rows(items, draw, step) {
  const holder = h("div");
  return paged(holder, holder, items, draw, step);
}

function row(name, marks, figure, title, onclick) {
  return h("button", { class: "row", type: "button", title, onclick }, h("span", {}, name), h("span", { class: "track" }, marks), h("span", {}, figure));
}

const bar = (share) => h("i", { class: "bar", style: `width:${100 * share}%` });

// A dot with its interval, on a scale from `low` to `high`.
function dot(estimate, interval, [low, high], tone = "") {
  const at = (number) => (100 * (Math.min(Math.max(number, low), high) - low)) / (high - low);
  return [
    h("i", { class: "range", style: `left:${at(interval[0])}%;width:${at(interval[1]) - at(interval[0])}%` }),
    low < 0 && h("i", { class: "zero", style: `left:${at(0)}%` }),
    h("i", { class: `dot ${tone}`, style: `left:${at(estimate)}%` }),
  ];
}

const accuracyScale = (intervals) => [Math.min(Math.floor(10 * intervals.reduce((least, [low]) => Math.min(least, low), 1)) / 10, 0.9), 1];

function axis([low, high], format = (share) => `${Math.round(100 * share)}%`) {
  const ticks = [low, (low + high) / 2, high].map((tick) => h("span", {}, format(tick)));
  return h("div", { class: "row", "aria-hidden": "true" }, h("span"), h("span", { class: "axis" }, ticks), h("span"));
}

function picker(label, options, chosen, onchange) {
  const items = options.map(([key, text]) => h("option", { value: key, selected: key === chosen }, text));
  return h("select", { "aria-label": label, onchange: (event) => onchange(event.target.value) }, items);
}

function goTo(id) {
  const target = document.getElementById(id);
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

const graphemes = new Intl.Segmenter();

// The label and the output, with the characters that only one of them has marked.
function diff(expected, actual) {
  if (!expected || !actual) return [value(expected), actual ? h("bdi", {}, h("ins", {}, actual)) : value("")];
  const [a, b] = [expected, actual].map((text) => Array.from(graphemes.segment(text), (part) => part.segment));
  const [x, y] = [a, b].map((side) => side.map((character) => character.toLowerCase()));
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      common[i][j] = x[i] === y[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
  const kept = [new Set(), new Set()];
  // Unrelated values share letters by chance, and marking around those is only noise.
  if (2 * common[0][0] >= Math.min(a.length, b.length))
    for (let i = 0, j = 0; i < a.length && j < b.length; ) {
      if (x[i] === y[j]) kept[0].add(i++), kept[1].add(j++);
      else if (common[i + 1][j] >= common[i][j + 1]) i++;
      else j++;
    }
  return [a, b].map((side, at) => {
    const parts = [];
    for (let start = 0, end = 1; start < side.length; end++)
      if (end === side.length || kept[at].has(end) !== kept[at].has(start)) {
        const text = side.slice(start, end).join("");
        parts.push(kept[at].has(start) ? text : h(at ? "ins" : "del", {}, text));
        start = end;
      }
    return h("bdi", {}, parts);
  });
}

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
});
