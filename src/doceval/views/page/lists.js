// The wrong values, the documents, or the values that changed: searched, filtered and a page at a time.

import { address, amend, go } from "./address.js";
import { button, h, marked, note, picker, put, table, tableRow, value } from "./dom.js";
import { load } from "./home.js";
import { phrase, phrases } from "./language.js";

const KINDS = {
  values: {
    title: phrase("Wrong values"),
    headings: phrases("Document", "Field", "Label", "Output", "Why"),
    cells: (row) => [value(row.field), marked(row.label, "ins"), marked(row.output, "del"), row.why],
  },
  documents: {
    title: phrase("Documents, worst first"),
    headings: phrases("Document", "Right", "Failure"),
    cells: (row) => [row.score, row.error && value(row.error)],
  },
  changes: {
    title: phrase("Values that changed"),
    headings: phrases("Document", "Field", "Label", "Before", "After", "Change"),
    cells: (row) => [
      value(row.field),
      marked(row.label, "ins"),
      marked(row.before, "del"),
      marked(row.after, "del"),
      h("b", { class: row.fixed ? "good" : "bad" }, row.fixed ? phrase("fixed") : phrase("broken")),
    ],
  },
};

// What follows the colon of a tag, and all of a slice's, is the user's.
function tagText(tag) {
  const [, kind, rest] = tag.match(/^([a-z ]+)(: .*)?$/s) ?? [];
  return kind ? phrase(kind) + (rest ?? "") : tag;
}

export const rowAddress = (state, row) =>
  address({
    view: "document",
    runs: state.runs,
    run: row.run ?? state.run,
    doc: row.doc,
    repeat: row.repeat,
    at: row.field,
    from: state.view,
    source: state.run,
    base: state.base,
    tag: state.tag,
    q: state.q,
  });

export async function listView(state, page) {
  const kind = KINDS[state.view];
  const about = await load(state.view === "changes" ? "pair" : "run", state, page.wait);
  const filters = about.filters[state.view] ?? about.filters;
  const [body, status, cut] = [h("tbody"), h("span", { class: "soft", role: "status" }), h("div")];
  const more = button(phrase("Show more"), () => show(body.children.length), { class: "more" });
  let asked = 0;

  async function show(start) {
    const turn = ++asked;
    const found = await load(state.view, { ...state, start }, page.wait);
    if (turn !== asked) return;
    if (!start) put(body);
    body.append(
      ...found.rows.map((row) =>
        tableRow(kind.headings, [h("a", { href: rowAddress(state, row) }, value(row.name)), ...kind.cells(row)]),
      ),
    );
    status.textContent = phrase("{count} found", { count: found.total });
    more.hidden = body.children.length >= found.total;
    put(cut, found.cut && note(found.cut));
  }

  function search(event) {
    amend(state, { q: event.target.value });
    show(0).catch(page.fail);
  }

  const without = (tags) => state.tag.filter((tag) => !tags.includes(tag));
  const pickers = Object.entries(filters).map(([any, options]) => {
    const tags = options.map(([tag]) => tag);
    const choose = (tag) => go({ ...state, tag: [...without(tags), tag] });
    return picker(
      any,
      [["", any], ...options],
      state.tag.find((tag) => tags.includes(tag)),
      choose,
    );
  });
  const others = without(Object.values(filters).flatMap((options) => options.map(([tag]) => tag)));
  await show(0);
  return [
    h("h1", {}, kind.title),
    h("p", { class: "lead" }, value(about.name ?? about.verdict)),
    h(
      "div",
      { class: "controls" },
      h("input", {
        type: "search",
        value: state.q,
        placeholder: phrase("Search"),
        "aria-label": phrase("Search"),
        dir: "auto",
        oninput: search,
      }),
      pickers,
      others.map((tag) =>
        h(
          "a",
          {
            class: "chip",
            href: address({ ...state, tag: without([tag]) }),
            "aria-label": phrase("Remove the filter {tag}", { tag: tagText(tag) }),
          },
          value(tagText(tag)),
          " ×",
        ),
      ),
      status,
    ),
    cut,
    h("section", {}, table(kind.headings, body, state.view), more),
  ];
}
