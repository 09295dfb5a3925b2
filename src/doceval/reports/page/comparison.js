// The view of several runs.

const runNamed = (name) => report.runs.find((run) => run.result.extractor_name === name);

function documentLink(runName, name) {
  const doc = [runNamed(runName), ...report.runs].flatMap((run) => run.documents.find((one) => one.name === name) ?? [])[0];
  return doc ? link(name, () => showDocument(doc)) : value(name);
}

function showComparison(comparison) {
  const { ranking, changes } = comparison;
  const scale = accuracyScale(ranking.map((run) => run.accuracy_interval));
  const rankOf = (name) => `#${ranking.find((run) => run.name === name).rank}`;
  const standing = (run) => {
    const ties = run.tied_with.length > 0 && h("div", { class: "soft" }, `within noise of ${run.tied_with.length > 1 && run.tied_with.length === ranking.length - 1 ? "all others" : run.tied_with.map(rankOf).sort().join(", ")}`);
    const name = [soft(`#${run.rank} `), value(run.name), ties];
    return row(name, dot(run.accuracy, run.accuracy_interval, scale), h("b", {}, percent(run.accuracy)), `95% interval ${span(run.accuracy_interval)}`, () => openRun(run.name));
  };
  const steps = report.verdicts.slice(1).map((line) => h("p", { class: "soft" }, line));
  const suspect = (one) => [documentLink(one.runs[0], one.doc), value(one.field), ...diff(one.label, one.agreed_value), `${one.runs.length} of ${ranking.length}`];
  put(
    document.getElementById("comparison"),
    h("p", { class: "soft" }, `${count(ranking.length)} runs on ${count(comparison.documents)} documents, paired by document`),
    ranking.length === 2 &&
      h(
        "div",
        { class: "tiles" },
        tile("Difference", `${points(comparison.difference)} points`, () => goTo("changes")),
        tile("Values fixed", count(changes[0].fixed_count), () => goTo("changes")),
        tile("Values broken", count(changes[0].broken_count), () => goTo("changes")),
        tile("Suspect labels", count(comparison.suspect_label_count), comparison.suspect_label_count > 0 && (() => goTo("suspects"))),
      ),
    comparison.notes.map(note),
    variantTable(),
    h(
      "div",
      { class: "pair" },
      section("ranking", "Ranking", "Accuracy with its 95% interval. Gaps are tested in pairs, so intervals may overlap where a gap is real.", ranking.map(standing), axis(scale), steps.length > 0 && h("details", {}, h("summary", {}, "The gaps in words"), steps)),
      tradeOff(ranking, scale),
    ),
    changes.length > 0 && section(
      "changes", "What changed", ["Against its baseline, in points of accuracy. Verdicts allow for the number of fields tested, so an interval can miss zero and still be noise."],
      changes.length > 1 && picker("Run to compare", changes.map((change, at) => [at, change.gap.b]), 0, (at) => showChange(changes[at], report.changeVerdicts[at])),
      h("div", { id: "change" }),
    ),
    comparison.suspect_label_count > 0 &&
      section("suspects", "Suspect labels", `${count(comparison.suspect_label_count)} values where most runs agree with each other against the label. ${report.suspectCaveat}`, table(["Document", "Field", "Label", "Runs say", "Agreeing"], comparison.suspect_labels, suspect, 8)),
  );
  if (changes.length > 0) showChange(changes[0], report.changeVerdicts[0]);
}

function showChange(change, verdict) {
  const reach = Math.ceil(20 * change.fields.reduce((most, move) => Math.max(most, ...move.interval.map(Math.abs)), 0.05)) / 20;
  const scale = [-reach, reach];
  const moved = (move) => {
    const tone = move.real ? (move.difference > 0 ? "good" : "bad") : "";
    const figure = [h("b", { class: tone }, points(move.difference)), soft(move.real ? " real" : " noise?")];
    const title = `${percent(move.before)} to ${percent(move.after)}`;
    return row(value(move.field), dot(move.difference, move.interval, scale, tone), figure, title, () => openRun(move.difference < 0 ? change.gap.b : change.gap.a, { field: move.field }));
  };
  const values = (title, total, listed, wrongIn) =>
    total > 0 && [
      h("h3", {}, `${title}: ${count(total)}`, listed.length < total && soft(` · the first ${count(listed.length)} are listed`)),
      table(["Document", "Field", "Label", "Before", "After"], listed, (one) => [documentLink(wrongIn, one.doc), value(one.field), value(one.expected), value(one.before), value(one.after)], 5),
    ];
  put(
    document.getElementById("change"),
    report.runs.length > 2 && h("p", { class: "controls" }, verdict),
    change.fields.length > 0 ? [rows(change.fields, moved, 10), axis(scale, (share) => (share ? points(share) : "0"))] : h("p", {}, "No field's accuracy moved."),
    values("Broken", change.broken_count, change.broken, change.gap.b),
    values("Fixed", change.fixed_count, change.fixed, change.gap.a),
  );
}

// Accuracy against cost, or against latency where no run has a cost and some take noticeable time.
function tradeOff(ranking, [low, high]) {
  const measures = [["avg_cost_per_doc_usd", "cost", dollars, 0], ["mean_latency_s", "latency", (time) => `${Number(time.toPrecision(3))} s`, 0.05]];
  const [key, name, format] = measures.find(([one, , , least]) => ranking.some((run) => run[one] > least)) ?? [];
  if (!key) return null;
  const known = ranking.filter((run) => run[key] !== null);
  const most = 1.1 * Math.max(...known.map((run) => run[key]));
  const x = (amount) => 46 + (444 * amount) / most;
  const y = (share) => 12 + (200 * (high - share)) / (high - low);
  const taken = [];
  const mark = (run) => {
    const [left, isLate] = [x(run[key]), run[key] > most / 2];
    let top = y(run.accuracy) + 4;
    while (taken.some(([across, down]) => Math.abs(across - left) < 150 && Math.abs(down - top) < 13)) top += 13;
    taken.push([left, top]);
    const label = `${run.name}: ${percent(run.accuracy)} at ${format(run[key])} a document`;
    const open = () => openRun(run.name);
    return [
      drawn("line", { class: "whisker", x1: left, x2: left, y1: y(run.accuracy_interval[0]), y2: y(run.accuracy_interval[1]) }),
      drawn("circle", { cx: left, cy: y(run.accuracy), r: 6, tabindex: 0, role: "button", onclick: open, onkeydown: (event) => event.key === "Enter" && open() }, drawn("title", {}, label)),
      drawn("text", { class: "name", x: left + (isLate ? -10 : 10), y: top, "text-anchor": isLate ? "end" : "start" }, run.name.length > 30 ? `…${run.name.slice(-29)}` : run.name),
    ];
  };
  const marks = known.map(mark);
  const levels = [low, (low + high) / 2, high].map((share) => [
    drawn("line", { class: "grid", x1: 46, x2: 490, y1: y(share), y2: y(share) }),
    drawn("text", { x: 38, y: y(share) + 4, "text-anchor": "end" }, `${Math.round(100 * share)}%`),
  ]);
  const ticks = [0, 0.5, 1].map((part) => drawn("text", { x: x((part * most) / 1.1), y: 234, "text-anchor": "middle" }, format((part * most) / 1.1)));
  const unknown = ranking.filter((run) => run[key] === null).map((run) => run.name);
  const hint = `Per document; up and to the left is better.${unknown.length ? ` No ${name} is known for ${unknown.join(", ")}.` : ""}`;
  const layers = [0, 1, 2].map((layer) => marks.map((parts) => parts[layer]));
  return section("cost", `Accuracy against ${name}`, hint, drawn("svg", { viewBox: "0 0 500 240", role: "group", "aria-label": `Accuracy against ${name}` }, levels, ticks, layers));
}

function variantTable() {
  if (!report.variants) return null;
  const [headings, ...variants] = report.variants;
  return section("variants", "Models and prompts", "Each rate has its own denominator.", table(headings, variants, ([name, ...figures]) => [link(name, () => openRun(name)), ...figures]));
}
