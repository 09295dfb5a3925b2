// One document: its page on one side, and on the other its label beside each run's output.

import { address, amend } from "./address.js";
import { correctingBar } from "./correcting.js";
import { button, h, put, soft, value } from "./dom.js";
import { load } from "./home.js";
import { phrase } from "./language.js";
import { rowAddress } from "./lists.js";
import { groupTitle, isFlagged, pairs, unitView } from "./outputs.js";
import { sourcePane } from "./source.js";

// How many rows are drawn on each side of the chosen one, until more are asked for.
const REACH = 60;

export async function documentView(state, page) {
  const doc = await load("document", { runs: state.runs, run: state.run, doc: state.doc }, page.wait);
  const source = sourcePane(state, (number) => {
    amend(state, { page: number });
    source.show();
  });
  const verdicts = h("div", { class: "verdicts" });
  function draw(now, said) {
    const redraw = (...changed) => page.isOpen() && draw(...changed)();
    const { content, start } = verdictsPane(now, state, { page, source, said, redraw });
    put(verdicts, content);
    return start;
  }
  page.whenShown(draw(doc));
  const back = state.from && h("a", { href: address(listState(state)) }, phrase("‹ Back to the list"));
  return [
    h(
      "div",
      { class: "heading" },
      h("h1", {}, value(doc.name)),
      back,
      doc.about.map((text) => soft(value(text))),
    ),
    h("div", { class: "desk" }, source.element, verdicts),
  ];
}

function verdictsPane(doc, state, { page, source, said, redraw }) {
  const units = doc.units.filter((unit) => unit.run === state.run);
  const own = doc.units.indexOf(
    units.find((unit) => `${unit.repeat}` === `${state.repeat}`) ?? units[0] ?? doc.units[0],
  );
  const cells = doc.groups.flatMap((group) => group.fields.map((field) => ({ group, field })));
  const wrongIn = (field) => field.outputs.filter((output) => output.why || isFlagged(output));
  const errors = cells.filter(({ field }) => wrongIn(field).length);
  const isOwn = ({ field }) => field.outputs.some((output) => output.unit === own);
  let chosen =
    cells.find((cell) => cell.field.field === state.at && isOwn(cell)) ??
    cells.find((cell) => cell.field.field === state.at);
  const firstOwn = (holds) => errors.find(({ field }) => wrongIn(field).some((one) => one.unit === own && holds(one)));
  const isAfterChecks = state.tag.some((tag) => /^(fails|quote) /.test(tag));
  chosen ??= (isAfterChecks && firstOwn(isFlagged)) || (firstOwn(() => true) ?? errors[0] ?? cells[0]);
  let reach = REACH;
  const list = h("div", { class: "fields" });
  const bar = doc.version && (chosen || doc.undo) && correctingBar(doc, state, () => chosen, said, redraw);

  function choose(cell, unit, pageNumber) {
    if (bar && cell !== chosen) bar.reset();
    const outputs = wrongIn(cell.field).length ? wrongIn(cell.field) : cell.field.outputs;
    const { run, repeat } = doc.units[unit ?? (outputs.find((output) => output.unit === own) ?? outputs[0]).unit];
    chosen = cell;
    amend(state, { at: cell.field.field, run, repeat, page: pageNumber });
    drawList();
    source.show();
  }

  function focusChosen() {
    const element = list.querySelector(".chosen");
    element?.focus({ preventScroll: true });
    element?.scrollIntoView({ block: "nearest" });
  }

  // Past the last error here, it goes on to the next document of the list that led here.
  async function step(direction) {
    const from = cells.indexOf(chosen);
    const beyond = errors.filter((cell) => (cells.indexOf(cell) - from) * direction > 0);
    if (!beyond.length) return nextDocument(state, direction);
    choose(beyond.at(direction > 0 ? 0 : -1));
    focusChosen();
  }

  function drawField(cell) {
    const pick = (event) => {
      if (event.target.closest("details") || !getSelection().isCollapsed) return;
      choose(cell, event.target.closest("[data-unit]")?.dataset.unit);
      focusChosen();
    };
    const kind = `field ${wrongIn(cell.field).length ? "wrong" : ""} ${cell === chosen ? "chosen" : ""}`;
    const onkeydown = (event) => event.key === "Enter" && pick(event);
    return h(
      "div",
      { class: kind, tabindex: 0, "aria-current": cell === chosen && "true", onclick: pick, onkeydown },
      h("b", {}, value(cell.field.name)),
      h(
        "div",
        {},
        pairs(
          cell.field,
          doc.units,
          own,
          cell === chosen &&
            bar &&
            doc.units.findIndex((unit) => unit.run === state.run && `${unit.repeat}` === `${state.repeat}`),
        ),
        cell.field.decided?.map((text) => h("div", { class: "soft" }, value(text))),
      ),
    );
  }

  function drawList() {
    const isShown = (group) => !state.only || group === chosen?.group || Object.keys(group.states).length;
    const groups = doc.groups.filter(isShown);
    const middle = Math.max(groups.indexOf(chosen?.group), 0);
    const [start, end] = [Math.max(middle - reach, 0), middle + reach];
    const widen = (count) =>
      count > 0 &&
      button(
        phrase("Show {count} more rows", { count }),
        () => {
          reach += 500;
          drawList();
        },
        { class: "more" },
      );
    const byGroup = Map.groupBy(cells, (cell) => cell.group);
    const drawGroup = (group) => [group.title && groupTitle(group, doc.units), byGroup.get(group)?.map(drawField)];
    put(list, widen(start), groups.slice(start, end).map(drawGroup), widen(groups.length - end));
  }

  function setOnly(event) {
    amend(state, { only: event.target.checked && "wrong" });
    drawList();
  }

  function start() {
    page.keys({ n: () => step(1), j: () => step(1), p: () => step(-1), k: () => step(-1), ...bar?.keys });
    const isOwnWanted =
      state.at &&
      chosen &&
      isOwn(chosen) &&
      (said || !wrongIn(chosen.field).length || wrongIn(chosen.field).some((one) => one.unit === own));
    if (chosen) choose(chosen, isOwnWanted ? own : undefined, state.page);
    else source.show();
    focusChosen();
  }

  const controls = h(
    "div",
    { class: "controls" },
    button([phrase("Previous error"), " ", h("kbd", {}, "p")], () => step(-1)),
    button([phrase("Next error"), " ", h("kbd", {}, "n")], () => step(1)),
    doc.groups.length > 1 &&
      h(
        "label",
        {},
        h("input", { type: "checkbox", checked: Boolean(state.only), onchange: setOnly }),
        " ",
        phrase("Only wrong, missing and invented rows"),
      ),
  );
  const about = h(
    "div",
    { class: "units" },
    doc.units.map((_, at) => unitView(doc.units, at, state)),
  );
  return { content: [about, controls, list, bar?.element], start };
}

const listState = ({ from, runs, source, run, base, tag, q }) => ({
  view: from ?? "documents",
  runs,
  run: source ?? run,
  base,
  tag: from ? tag : ["with mistakes"],
  q,
});

async function nextDocument(state, direction) {
  const list = listState(state);
  let [before, isPast] = [null, false];
  for (let start = 0; ; ) {
    const { rows } = await load(list.view, { ...list, start });
    if (!rows.length) return;
    for (const row of rows) {
      if (row.doc === state.doc && direction < 0) return before && location.assign(rowAddress(list, before));
      if (row.doc !== state.doc && isPast) return location.assign(rowAddress(list, row));
      [before, isPast] = [row, isPast || row.doc === state.doc];
    }
    start += rows.length;
  }
}
