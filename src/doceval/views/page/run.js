// One run: what to fix first, and every figure with a link to what lies behind it.

import { address, linked } from "./address.js";
import { bar, chartRow, intervals, precisionCurve } from "./charts.js";
import { folded, h, marked, note, section, soft, some, table, tableRow, value } from "./dom.js";
import { load } from "./home.js";
import { phrase } from "./language.js";

export async function runView(state, page) {
  const run = await load("run", state, page.wait);
  const href = (row) => linked(state, row.link);
  const fact = (one) =>
    h("a", { class: "fact", href: href(one) }, h("span", {}, value(one.name)), h("b", {}, one.text));
  const fix = (one) => chartRow(href(one), value(one.field), one.why, bar(one.length), one.text, one.count);
  const [listHeadings, ...lists] = run.lists;
  const listRow = (row) =>
    tableRow(listHeadings.cells, [h("a", { href: href(row) }, value(row.cells[0])), ...row.cells.slice(1)]);
  return [
    h(
      "h1",
      {},
      value(run.name),
      phrase(" scores "),
      h("a", { href: linked(state, { list: "values", tags: [] }) }, run.accuracy.text),
    ),
    h(
      "p",
      { class: "lead" },
      phrase("{counts}. The 95% interval is {span}.", { counts: run.counts, span: run.accuracy.interval }),
      h("br"),
      soft(run.about),
    ),
    run.notes.slice(0, 3).map((text) => note(text)),
    run.notes.length > 3 &&
      folded(
        phrase("More notes"),
        run.notes.slice(3).map((text) => note(text)),
      ),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        {},
        run.fixes.length > 0 &&
          section(
            phrase("Fix first"),
            phrase("The points of accuracy that each field and cause costs."),
            some(run.fixes, fix, 5),
          ),
        section(
          phrase("Fields"),
          phrase("Accuracy with its 95% interval. The most surely bad come first."),
          intervals(run.fields, href, 12),
        ),
        lists.length > 0 &&
          section(
            phrase("Lists and tables"),
            phrase("Whole items: a row counts only if all its cells are right."),
            table(listHeadings.cells, h("tbody", {}, lists.map(listRow))),
          ),
        run.slices.rows.length > 0 &&
          section(phrase("Slices"), phrase("Accuracy by the labels' metadata."), intervals(run.slices, href, 12)),
        run.confidence && confidence(run.confidence),
        suspects(run.suspects, state),
      ),
      h(
        "div",
        {},
        run.failures.length > 0 &&
          section(phrase("Failures"), phrase("Each counts as all wrong."), some(run.failures, fact, 8)),
        section(phrase("Other figures"), "", run.facts.map(fact)),
        section(
          phrase("Rules"),
          run.rules.length ? "" : phrase("The defaults: values must be equal, in any spelling."),
          some(run.rules, (rule) => h("p", {}, value(rule)), 5),
        ),
        run.unpaired.length > 0 &&
          section(
            phrase("Not scored"),
            "",
            some(run.unpaired, (one) => h("p", {}, value(one.name), soft(` ${one.text}`)), 5),
          ),
      ),
    ),
  ];
}

function confidence({ lines, curve, fields: [headings, ...rows] = [] }) {
  const byField = () =>
    table(
      headings,
      h(
        "tbody",
        {},
        rows.map((row) => tableRow(headings, row.map(value))),
      ),
    );
  const said = lines.map((text) => h("p", {}, text));
  return section(
    phrase("What can skip review"),
    "",
    said,
    curve && [precisionCurve(curve), folded(phrase("By field"), byField())],
  );
}

export function suspects(groups, { runs, run }) {
  const draw = (one) =>
    h(
      "div",
      { class: "suspect" },
      h(
        "a",
        { href: address({ view: "document", runs, run, doc: one.doc, at: one.field }) },
        value(one.name),
        " · ",
        value(one.field),
      ),
      h(
        "div",
        { class: "pairs" },
        soft(phrase("Label")),
        marked(one.label, "ins"),
        one.says.map(([name, pieces]) => [soft(value(name)), marked(pieces, "del")]),
      ),
      soft(one.why),
    );
  const drawGroup = ({ title, rows }) => (title ? folded(value(title), some(rows, draw, 5)) : draw(rows[0]));
  return (
    groups.length > 0 &&
    section(phrase("Suspect labels"), phrase("Labels worth a look, the likeliest first."), some(groups, drawGroup, 5))
  );
}
