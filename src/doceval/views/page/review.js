// Runs with no labels: one document at a time, whose values are chosen without seeing which run gave them.

import { button, h, note, put, soft, value } from "./dom.js";
import { decide, load } from "./home.js";
import { phrase } from "./language.js";
import { sourcePane } from "./source.js";

export async function reviewView({ runs }, page) {
  const [heading, desk] = [h("div", { class: "heading" }), h("div", { class: "desk" })];
  let isSaving = false;

  async function send(answers) {
    if (isSaving) return;
    isSaving = true;
    try {
      const changed = await decide({ runs }, answers);
      if (page.isOpen()) draw(changed)();
    } catch (error) {
      put(
        desk.querySelector(".problem"),
        error.message,
        " ",
        button(phrase("Reload"), () => location.reload()),
      );
    }
    isSaving = false;
  }

  function draw(review) {
    const undo = () => review.canUndo && send({});
    const figures = review.runs.map(({ name, figure }) =>
      h("span", { class: "estimate" }, value(name), " ", h("b", {}, figure.text), soft(` (${figure.interval})`)),
    );
    const exporting =
      review.export && soft(phrase("For a file of the whole labels, run: "), h("code", {}, review.export));
    put(heading, h("h1", {}, value(review.verdict)), figures, soft(review.progress), exporting);
    const last = [
      review.canUndo && button([phrase("Undo"), " ", h("kbd", {}, "u")], undo),
      h("span", { class: "bad problem", role: "alert" }),
    ];
    if (!review.task) {
      put(desk, h("div", {}, note(phrase("Every document has a whole label.")), h("div", { class: "controls" }, last)));
      return () => page.keys({ u: undo });
    }
    const { content, keys, start } = taskView(review.task, runs, send, last);
    put(desk, content);
    return () => {
      page.keys({ ...keys, u: undo });
      start();
    };
  }

  page.whenShown(draw(await load("review", { runs }, page.wait)));
  return [heading, desk];
}

function taskView({ doc, name, isAudit, fields, tables }, runs, send, moreControls) {
  const [state, answers, asked] = [{ runs, doc }, {}, []];
  const source = sourcePane(state, (number) => {
    state.page = number;
    source.show();
  });
  const save = button([phrase("Save"), " ", h("kbd", {}, "s")], submit, { class: "primary" });
  let current;

  function choose(one, option = 0) {
    current = one;
    for (const other of asked) other.element.classList.toggle("chosen", other === one);
    one.element.scrollIntoView({ block: "nearest" });
    Object.assign(state, { at: one.field, option, page: null });
    source.show();
  }

  function step(direction) {
    const one = asked[asked.indexOf(current) + direction];
    (one?.element ?? save).focus();
  }

  // An audit's agreed values are not chosen beforehand, so that each is looked at.
  function submit() {
    const open = asked.find((one) => !(one.field in answers));
    if (open) return open.element.focus();
    send({ document: doc, values: answers });
  }

  function drawField({ field, options, isAsked }) {
    const title = h("b", {}, value(field));
    if (!isAsked) return h("div", { class: "field unasked" }, title, value(options[0]));
    const one = { field, radios: [] };
    const drawOption = (text, at) => {
      const onchange = () => {
        [answers[field], one.typed.value] = [at, ""];
      };
      one.radios.push(h("input", { type: "radio", name: field, onchange }));
      return h(
        "label",
        { onmouseenter: () => current === one && choose(one, at) },
        one.radios[at],
        h("kbd", {}, `${at + 1}`),
        value(text),
      );
    };
    const oninput = (event) => {
      answers[field] = event.target.value;
      for (const radio of one.radios) radio.checked = false;
    };
    const onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      if (event.target.value || !(field in answers)) oninput(event);
      step(1);
    };
    one.typed = h("textarea", {
      rows: 1,
      dir: "auto",
      placeholder: phrase("Or type it; blank is empty"),
      "aria-label": field,
      oninput,
      onkeydown,
    });
    const onfocusin = () => current === one || choose(one);
    one.element = h(
      "div",
      { class: "field", tabindex: 0, onfocusin },
      title,
      h("div", { class: "options" }, options.map(drawOption), one.typed),
    );
    asked.push(one);
    return one.element;
  }

  const list = h("div", { class: "fields" }, fields.map(drawField));
  const addRow = (table) => () => {
    const row = `${table.name}[${table.rows++}]`;
    const added = Object.keys(table.columns).map((column) =>
      drawField({ field: `${row}.${column}`, options: [""], isAsked: true }),
    );
    for (const one of asked.slice(-added.length)) {
      one.radios.pop().parentElement.remove();
      answers[one.field] = "";
    }
    list.append(...added);
    added[0].querySelector("textarea").focus();
  };
  const pick = (at) => () => {
    if (!current?.radios[at]) return;
    current.radios[at].click();
    step(1);
  };
  const keys = { s: submit, n: () => step(1), p: () => step(-1), t: () => current?.typed.focus() };
  for (let at = 0; at < 9; at++) keys[at + 1] = pick(at);
  const about = isAudit
    ? phrase("Check every field, and add any row that is missing.")
    : phrase("The runs differ here. Choose the right values.");
  const controls = h(
    "div",
    { class: "controls" },
    save,
    tables.map((table) => button([phrase("Add a row to "), value(table.name)], addRow(table))),
    moreControls,
  );
  return {
    content: [
      source.element,
      h(
        "div",
        { class: "verdicts" },
        h("p", { class: "task" }, h("b", {}, value(name)), soft(` ${about}`)),
        list,
        controls,
      ),
    ],
    keys,
    start: () => (asked.length ? asked[0].element.focus() : source.show()),
  };
}
