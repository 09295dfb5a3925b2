// The view of one run, and the start of the page.

function openRun(name, filter = {}) {
  showRun(runNamed(name));
  showMismatches(runNamed(name), filter);
  goTo(filter.field || !report.comparison ? "mismatches" : "details");
}

function showRun(run) {
  const { result } = run;
  const wrong = result.fields_total - result.fields_correct;
  const open = (filter) => () => {
    showMismatches(run, filter);
    goTo("mismatches");
  };
  const accuracyRow = (name, { accuracy, total, accuracy_interval: interval }, scale, filter) =>
    row(name, dot(accuracy, interval, scale), [percent(accuracy), soft(` of ${count(total)}`)], `95% interval ${span(interval)}`, open(filter));

  const fields = Object.entries(result.by_field).sort(([, a], [, b]) => a.accuracy_interval[1] - b.accuracy_interval[1] || a.accuracy - b.accuracy);
  const fieldScale = accuracyScale(fields.map(([, stats]) => stats.accuracy_interval));
  const causes = Object.entries(result.errors_by_cause);
  const fix = (one) =>
    row([value(one.field), h("div", { class: "soft" }, spaced(one.cause))], bar(one.points / result.fix_first[0].points), [one.points.toFixed(1), soft(" points")], report.meanings[one.cause], open({ field: one.field, cause: one.cause }));
  const cause = ([name, number]) => row(spaced(name), bar(number / causes[0][1]), [count(number), soft(` · ${Math.round((100 * number) / wrong)}%`)], report.meanings[name], open({ cause: name }));
  const sliceScale = accuracyScale(Object.values(result.slices).flatMap((groups) => groups.map((group) => group.accuracy_interval)));
  const slice = ([key, groups]) =>
    h("div", {}, h("h3", {}, value(key)), rows(groups, (group) => accuracyRow([value(group.value), soft(` · ${count(group.documents)} doc${group.documents === 1 ? "" : "s"}`)], group, sliceScale, { slice: JSON.stringify([key, group.value]) }), 8));
  const isCapped = run.mismatches.length < wrong;
  const names = report.runs.map((one) => [one.result.extractor_name, one.result.extractor_name]);
  const switchRun = (name) => {
    showRun(runNamed(name));
    document.querySelector("#details select").focus();
  };

  put(
    document.getElementById("run"),
    report.comparison && h("div", { id: "details", class: "controls picker", tabindex: -1, style: "scroll-margin-top:64px" }, h("h2", {}, "In detail"), picker("Run to show", names, result.extractor_name, switchRun)),
    h("p", { class: "soft" }, `${run.headline} · ${count(result.total_documents)} documents`, result.repeats > 1 && ` × ${result.repeats} repeats`, ` · run ${result.run_id}`),
    h(
      "div",
      { class: "tiles" },
      tile("Accuracy", percent(result.overall_accuracy), open({})),
      result.failed > 0 && tile("Failed", count(result.failed), open({ cause: "no_answer" })),
      run.figures.map(([label, figure]) => tile(label, figure)),
      result.total_cost_usd !== null && tile("Cost", dollars(result.total_cost_usd) + (result.calls_of_unknown_cost ? "+" : "")),
    ),
    run.cautions.map(note),
    !report.comparison && variantTable(),
    wrong > 0 &&
      h(
        "div",
        { class: "pair" },
        section("fix", "Fix first", "The points of accuracy that each field and cause costs.", rows(result.fix_first, fix, 5)),
        section("causes", "Causes", "Every wrong field, by its cause or else its failure mode.", rows(causes, cause, 9)),
      ),
    h(
      "div",
      { class: "pair" },
      section("fields", "Fields", "Accuracy with its 95% interval. The most surely bad come first.", rows(fields, ([name, stats]) => accuracyRow(value(name), stats, fieldScale, { field: name }), 20), axis(fieldScale)),
      Object.keys(result.slices).length > 0 && section("slices", "Slices", "Accuracy by the labels' metadata.", rows(Object.entries(result.slices), slice, 6), axis(sliceScale)),
    ),
    run.lists.length > 0 && section("lists", "Whole items", "A row counts only if all its cells are right.", table(run.lists[0], run.lists.slice(1), (cells) => cells.map(value))),
    section(
      "mismatches", "Mismatches",
      isCapped
        ? `Detail is capped: this page lists ${count(run.mismatches.length)} of ${count(wrong)} mismatches, from ${count(run.documents.length)} of ${count(run.units)} documents. The figures above cover all of them, as does the JSON report.`
        : "Green is only in the label, and underlined red only in the output.",
      h("div", { id: "mismatch-list" }),
    ),
    h(
      "div",
      { class: "pair" },
      run.documents.length > 0 &&
        section("documents", "Documents", "Worst first.", table(["Document", "Right", "Error"], run.documents.toSorted((a, b) => a.correct / a.total - b.correct / b.total), (doc) => [link(doc.title, () => showDocument(doc)), `${count(doc.correct)} / ${count(doc.total)}`, doc.error && value(doc.error)], 8)),
      section("rules", "Rules", result.rules.length ? "Beyond the defaults." : "The defaults: values must be equal, in any spelling.", rows(result.rules, (rule) => h("div", {}, value(rule)), 12)),
      result.errors.length > 0 && section("unpaired", "Unpaired", "Not scored.", table(["Name", "Why"], result.errors, (error) => [value(error.filename), error.error], 8)),
    ),
  );
  showMismatches(run);
  put(document.getElementById("links"), [...document.querySelectorAll("section")].slice(0, 9).map((part) => h("a", { href: `#${part.id}` }, part.dataset.title)));
}

if (report.comparison) showComparison(report.comparison);
showRun(report.runs.length === 2 ? report.runs[1] : report.comparison ? runNamed(report.comparison.ranking[0].name) : report.runs[0]);
