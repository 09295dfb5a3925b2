// Draws the view that the address names, and nothing else, so that reload, Back and links all work.

import { address, current, go } from "./address.js";
import { comparisonView } from "./comparison.js";
import { documentView } from "./document.js";
import { h, note, picker, put } from "./dom.js";
import { load } from "./home.js";
import { phrase } from "./language.js";
import { listView } from "./lists.js";
import { reviewView } from "./review.js";
import { runView } from "./run.js";
import { runsView } from "./runs.js";

const VIEWS = {
  runs: runsView,
  run: runView,
  values: listView,
  documents: listView,
  changes: listView,
  document: documentView,
  comparison: comparisonView,
  review: reviewView,
};
const [nav, main] = ["nav", "main"].map((tag) => document.querySelector(tag));
let shown = { keys: {} };
let known;

function drawNav(state) {
  const { runs } = state;
  const run = state.run ?? runs.at(-1);
  const tab = (view, text, more) =>
    h("a", { href: address({ view, ...more }), "aria-current": view === state.view && "page" }, text);
  const names = runs.map((key) => [key, known.rows.find((row) => row.run === key)?.name ?? key]);
  const isOfOne = ["run", "values", "documents"].includes(state.view);
  put(
    nav,
    h("b", {}, "doceval"),
    !known.chosen && tab("runs", phrase("Runs")),
    state.view === "review" && tab("review", phrase("Review"), { runs }),
    !["runs", "review"].includes(state.view) && [
      runs.length > 1 && tab("comparison", phrase("Comparison"), { runs }),
      tab("run", phrase("Summary"), { runs, run }),
      tab("values", phrase("Wrong values"), { runs, run }),
      tab("documents", phrase("Documents"), { runs, run }),
      isOfOne && runs.length > 1 && picker(phrase("Run to show"), names, run, (key) => go({ ...state, run: key })),
    ],
  );
}

function home() {
  const runs = known.chosen;
  if (!runs) return { view: "runs" };
  return runs.length > 1 ? { view: "comparison", runs } : { view: "run", runs, run: runs[0] };
}

async function show() {
  const mine = { keys: {}, after: [] };
  const before = shown.state;
  shown = mine;
  const isOpen = () => shown === mine;
  const page = {
    isOpen,
    wait: () => isOpen() && main.ariaBusy && put(main, h("p", { class: "lead", role: "status" }, phrase("Scoring…"))),
    fail: (error) => isOpen() && put(main, note(error.message)),
    keys: (keys) => Object.assign(mine, { keys }),
    whenShown: (work) => mine.after.push(work),
  };
  main.ariaBusy = "true";
  try {
    known ??= await load("runs", {});
    if (!Object.hasOwn(VIEWS, current().view ?? "")) history.replaceState(null, "", address(home()));
    const state = current();
    const control = document.activeElement?.ariaLabel;
    const content = await VIEWS[state.view](state, page);
    if (!isOpen()) return;
    mine.state = state;
    drawNav(state);
    put(main, content).className = state.view === "review" ? "document review" : state.view;
    document.title = `${main.querySelector("h1").textContent.slice(0, 80)} · doceval`;
    // A choice within a view keeps the reader's place.
    const isSameView = before?.view === state.view && state.view !== "document";
    const again = isSameView && control && document.querySelector(`select[aria-label="${CSS.escape(control)}"]`);
    (again || main).focus({ preventScroll: true });
    scrollTo(0, history.state?.top ?? (isSameView ? scrollY : 0));
    for (const work of mine.after) work();
  } catch (error) {
    if (isOpen() && known) drawNav(current());
    page.fail(error);
  }
  if (isOpen()) main.ariaBusy = null;
}

addEventListener("hashchange", show);
addEventListener("click", () => history.replaceState({ top: scrollY }, ""), true);
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox], [type=radio]), select, textarea");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(shown.keys, event.key)) return;
  event.preventDefault();
  // A key that is held down may move about, but must not decide twice.
  if (!event.repeat || "npjk".includes(event.key)) shown.keys[event.key]();
});
history.scrollRestoration = "manual";
show();
