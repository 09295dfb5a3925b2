// Several runs: which is ahead, at what price, and any pair in detail.

import { address, go, linked } from "./address.js";
import { intervals, scatter } from "./charts.js";
import { folded, h, note, picker, section } from "./dom.js";
import { load } from "./home.js";
import { phrase } from "./language.js";
import { suspects } from "./run.js";

export async function comparisonView(given, page) {
  const all = await load("comparison", { runs: given.runs }, page.wait);
  const state = { ...given, base: given.base ?? all.pair[0], run: given.run ?? all.pair[1] };
  const open = ({ run }) => address({ view: "run", runs: state.runs, run });
  const names = all.ranking.rows.map((row) => [row.run, row.name]);
  // Choosing the other side's run swaps the two.
  const choose = (side, other) => (key) =>
    go({ ...state, [side]: key, [other]: key === state[other] ? state[side] : state[other] });
  const pair = await load("pair", state, page.wait).then(
    (found) => pairView(found, state),
    (error) => note(error.message),
  );
  return [
    h("h1", { class: "sentence" }, all.verdict),
    all.cheapest && h("p", { class: "lead" }, h("b", {}, all.cheapest)),
    h("p", { class: "soft" }, all.notes[0]),
    all.notes.slice(1).map((text) => note(text)),
    section(
      phrase("Ranking"),
      phrase(
        "Accuracy with its 95% interval. Gaps are tested document by document, so intervals may overlap where a gap is real.",
      ),
      intervals(all.ranking, open, 24),
      all.steps.length > 0 &&
        folded(
          phrase("The gaps in words"),
          all.steps.map((text) => h("p", {}, text)),
        ),
    ),
    all.charts.length > 0 &&
      section(
        phrase("Accuracy against cost and latency"),
        phrase("Up and to the left is better. The numbers are those of the ranking."),
        h(
          "div",
          { class: "charts" },
          all.charts.map((chart) => scatter(chart, open)),
        ),
      ),
    section(
      phrase("What changed"),
      "",
      h(
        "div",
        { class: "controls" },
        phrase("From"),
        picker(phrase("From run"), names, state.base, choose("base", "run")),
        phrase("to"),
        picker(phrase("To run"), names, state.run, choose("run", "base")),
      ),
      pair,
    ),
    suspects(all.suspects, state),
  ];
}

function pairView({ verdict, counts, fields, slices }, state) {
  const href = (row) => linked(state, row.link);
  return [
    h("p", {}, verdict),
    h(
      "div",
      { class: "controls" },
      counts.map(([tag, text]) =>
        h("a", { class: "chip", href: linked(state, { list: "changes", tags: [tag] }) }, text),
      ),
    ),
    h("h3", {}, phrase("By field, in points")),
    fields.rows.length
      ? intervals(fields, href, 12)
      : h("p", { class: "soft" }, phrase("In every field, what was fixed equals what was broken.")),
    slices.rows.length > 0 && [h("h3", {}, phrase("By slice, in points")), intervals(slices, href, 12)],
  ];
}
