// The pieces that every view is built from. Users' values only ever become text nodes.
import { phrase } from "./language.js";

function fill(element, attributes, children) {
  for (const [name, given] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, given);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), given);
    else if (given === true) element.setAttribute(name, "");
    else if (given || given === 0) element.setAttribute(name, given);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const drawn = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function put(parent, ...children) {
  parent.replaceChildren();
  return fill(parent, {}, children);
}

export const share = (part) => `${100 * part}%`;
export const soft = (...text) => h("span", { class: "soft" }, text);
export const value = (text) => (text ? h("bdi", {}, text) : h("i", { class: "soft" }, phrase("empty")));
export const note = (...text) => h("p", { class: "note" }, text);
export const button = (text, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, text);
export const folded = (title, ...body) => h("details", {}, h("summary", {}, title), body);

// A value with the words that differ marked: <ins> in a label, and <del> in an output.
export const marked = (pieces, tag) =>
  pieces.length
    ? h(
        "bdi",
        {},
        pieces.map(([text, differs]) => (differs ? h(tag, {}, text) : text)),
      )
    : value("");

export const section = (title, hint, ...body) =>
  h("section", { "aria-label": title }, h("h2", {}, title), hint && h("p", { class: "soft" }, hint), body);

// Draws the first few items, and the rest on request.
export function some(items, draw, step, holder = h("div", { class: "rows" })) {
  let shown = 0;
  const more = button("", showMore, { class: "more" });
  function showMore() {
    const next = items.slice(shown, shown ? shown + 500 : step);
    holder.append(...next.map(draw));
    shown += next.length;
    more.textContent = phrase("Show {count} more", { count: items.length - shown });
    more.hidden = shown >= items.length;
  }
  showMore();
  return [holder, more];
}

// On a narrow screen each cell stands under its heading.
export const tableRow = (headings, cells) =>
  h(
    "tr",
    {},
    cells.map((cell, at) => h("td", { "data-heading": headings[at] }, h("div", {}, cell))),
  );

export const table = (headings, body, kind = "") =>
  h(
    "table",
    { class: kind },
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((text) => h("th", { scope: "col" }, text)),
      ),
    ),
    body,
  );

export function picker(label, options, chosen, onchange) {
  const items = options.map(([key, text]) => h("option", { value: key, selected: key === chosen }, text));
  return h(
    "select",
    { "aria-label": label, autocomplete: "off", onchange: (event) => onchange(event.target.value) },
    items,
  );
}
