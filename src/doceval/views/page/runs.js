// The history of runs, from which any can be picked to compare.

import { address, amend, go } from "./address.js";
import { trend } from "./charts.js";
import { button, h, note, put, some, table, tableRow, value } from "./dom.js";
import { load } from "./home.js";
import { phrase, phrases } from "./language.js";

const HEADINGS = phrases("Compare", "Run", "Time", "Commit", "Documents", "Accuracy", "Cost", "Latency");
const open = ({ run }) => address({ view: "run", run });

export async function runsView(state, page) {
  const holder = h("div");
  async function refresh() {
    const history = await load("runs", state);
    const focused = document.activeElement?.dataset.run;
    put(holder, draw(history, state));
    if (focused) holder.querySelector(`[data-run="${CSS.escape(focused)}"]`)?.focus();
    if (history.isRunning) setTimeout(() => page.isOpen() && refresh().catch(() => {}), 1000);
  }
  await refresh();
  return [h("h1", {}, phrase("Runs")), holder];
}

function draw({ rows, trends }, state) {
  if (!rows.length)
    return note(
      phrase(
        "No run has been made from this folder yet. Make one with doceval run, or name a report: doceval view REPORT.json",
      ),
    );
  // The oldest is the baseline.
  const picked = () =>
    rows
      .map((row) => row.run)
      .filter((run) => state.runs.includes(run))
      .reverse();
  const compare = button(phrase("Compare the picked runs"), () => go({ view: "comparison", runs: picked() }), {
    class: "primary",
    disabled: state.runs.length < 2,
  });
  function pick(run, isPicked) {
    amend(state, { runs: isPicked ? [...state.runs, run] : state.runs.filter((other) => other !== run) });
    compare.disabled = state.runs.length < 2;
  }
  const drawRow = (row) =>
    tableRow(HEADINGS, [
      h("input", {
        type: "checkbox",
        "data-run": row.run,
        "aria-label": phrase("Pick {name}", { name: row.name }),
        checked: state.runs.includes(row.run),
        onchange: (event) => pick(row.run, event.target.checked),
      }),
      [
        h("a", { href: open(row) }, value(row.name)),
        row.state && h("div", { class: "soft", role: "status" }, row.state),
      ],
      ...row.cells,
    ]);
  const [body, more] = some(rows, drawRow, 50, h("tbody"));
  return [
    h(
      "div",
      { class: "trends" },
      trends.map((one) => trend(one, open)),
    ),
    h(
      "section",
      {},
      h(
        "div",
        { class: "controls" },
        compare,
        h("span", { class: "soft" }, phrase("The figures are those that each run reported.")),
      ),
      table(HEADINGS, body, "history"),
      more,
    ),
  ];
}
