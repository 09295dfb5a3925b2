// The list of mismatches, and the view of one document.

for (const run of report.runs) {
  run.mismatches = [];
  for (const doc of run.documents) {
    doc.title = run.result.repeats > 1 ? `${doc.name} #${doc.repeat}` : doc.name;
    doc.fields = doc.fields.map((cell) => ({ doc, ...cell }));
    for (const cell of doc.fields) if (cell.mode) run.mismatches.push(cell);
  }
}

const why = (cell) => [tag(cell.mode), tag(cell.cause), cell.inSource === false && cell.cause !== "not_in_source" && tag("not_in_source")];
const sides = (cell) => (cell.mode ? diff(cell.expected, cell.actual) : [value(cell.expected), value(cell.actual)]);

function showMismatches(run, filter = {}) {
  const { result } = run;
  const found = h("div");
  const status = h("p", { class: "soft", role: "status" });
  const slices = Object.entries(result.slices).flatMap(([key, groups]) => groups.map((group) => [JSON.stringify([key, group.value]), `${key}: ${group.value}`]));
  const choose = (key, all, options) => options.length > 0 && picker(all, [["", all], ...options], filter[key], (chosen) => update(key, chosen));

  function update(key, chosen) {
    if (key) filter[key] = chosen;
    const text = (filter.text ?? "").toLowerCase();
    const slice = filter.slice && JSON.parse(filter.slice);
    const cells = run.mismatches.filter(
      (cell) =>
        (!filter.field || cell.column === filter.field) &&
        (!filter.cause || (cell.cause ?? cell.mode) === filter.cause) &&
        (!slice || (Object.hasOwn(cell.doc.meta, slice[0]) && cell.doc.meta[slice[0]].includes(slice[1]))) &&
        (!text || [cell.doc.name, cell.field, cell.expected, cell.actual].some((part) => part.toLowerCase().includes(text))),
    );
    status.textContent = `${count(cells.length)} of ${count(run.mismatches.length)} listed mismatches`;
    const draw = (cell) => [link(cell.doc.title, () => showDocument(cell.doc)), value(cell.field), ...sides(cell), why(cell)];
    put(found, cells.length > 0 && table(["Document", "Field", "Label", "Output", "Why"], cells, draw, 25));
  }

  const fields = Object.entries(result.by_field).filter(([name, stats]) => stats.correct < stats.total || name === filter.field);
  put(
    document.getElementById("mismatch-list"),
    h(
      "div",
      { class: "controls" },
      h("input", { type: "search", placeholder: "Search documents and values", "aria-label": "Search", dir: "auto", oninput: (event) => update("text", event.target.value) }),
      choose("field", "All fields", fields.map(([name]) => [name, name])),
      choose("cause", "All causes", Object.keys(result.errors_by_cause).map((cause) => [cause, spaced(cause)])),
      choose("slice", "All documents", slices),
    ),
    status,
    found,
  );
  update();
}

function showDocument(doc) {
  const dialog = document.getElementById("document");
  const tables = new Map();
  const loose = [];
  for (const cell of doc.fields) {
    const { table: name, row: index, heading: column } = cell;
    if (name === undefined) {
      loose.push(cell);
      continue;
    }
    if (!tables.has(name)) tables.set(name, { columns: new Set(), rows: new Map() });
    const { columns, rows } = tables.get(name);
    columns.add(column);
    rows.set(index, (rows.get(index) ?? new Map()).set(column, cell));
  }
  const verdict = (flag, yes, no) => (flag === null ? soft("–") : h("span", { class: flag ? "good" : "bad" }, flag ? yes : no));
  put(
    dialog,
    h(
      "div",
      { class: "title" },
      h("h2", { id: "document-title" }, value(doc.title)),
      doc.link && h("a", { href: doc.link, target: "_blank", rel: "noopener" }, "Open the source file"),
      h("button", { class: "plain", type: "button", autofocus: true, onclick: () => dialog.close() }, "Close"),
    ),
    h("p", { class: "soft" }, `${count(doc.correct)} of ${count(doc.total)} fields right`, Object.entries(doc.meta).map(([key, values]) => [" · ", value(`${key}: ${values.join(", ")}`)])),
    doc.error && note(`Failed: ${doc.error}`),
    doc.fields.length < doc.total && note(`Showing ${count(doc.fields.length)} fields, from rows with a mismatch. The JSON report has all of them.`),
    loose.length > 0 && table(["Field", "Label", "Output", "Verdict"], loose, (cell) => [value(cell.field), ...sides(cell), cell.mode ? why(cell) : verdict(true, "right")], 100, (cell) => cell.mode),
    rows([...tables], ([name, found]) => h("div", {}, h("h3", {}, value(name), soft(" · paired rows; where they differ, the label is above the output")), pairedRows(found)), 20),
    doc.quotes.length > 0 && [
      h("h3", {}, "Quotes"),
      table(["Field", "Quote", "In the source", "Has the value"], doc.quotes, ([field, text, found, holds]) => [value(field), value(text), verdict(found, "yes", "no"), verdict(holds, "yes", "no")]),
    ],
  );
  dialog.showModal();
}

function pairedRows({ columns, rows }) {
  const isWrong = ([, cells]) => [...cells.values()].some((cell) => cell.mode);
  function draw([index, cells]) {
    const whole = [...cells.values()].map((cell) => cell.cause).find((cause) => cause === "missing_row" || cause === "invented_row");
    const shown = [...columns].map((column) => {
      const cell = cells.get(column);
      if (!cell?.mode) return cell ? value(cell.expected) : "";
      const [label, output] = sides(cell);
      if (whole) return whole === "missing_row" ? label : output;
      return [h("div", {}, label), h("div", {}, output), tag(cell.cause)];
    });
    return [whole ? tag(whole) : soft(index), ...shown];
  }
  return table(["Row", ...[...columns].map(value)], [...rows], draw, 60, isWrong);
}

document.getElementById("document").addEventListener("click", (event) => {
  const box = event.currentTarget.getBoundingClientRect();
  const isOutside = event.clientX < box.left || event.clientX > box.right || event.clientY < box.top || event.clientY > box.bottom;
  if (event.target === event.currentTarget && isOutside) event.currentTarget.close();
});
