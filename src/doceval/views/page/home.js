// Where the views come from: the server, or the offline file itself.

import { address, current, query } from "./address.js";
import { phrase } from "./language.js";

const PAGE_ROWS = 100;
const embedded = document.getElementById("views");
const views = embedded && JSON.parse(embedded.textContent);

export const isOffline = Boolean(views);
export const command = views?.command;
export const imageAddress = ({ runs, run, doc }, page) => `api/image?${query({ runs, run, doc, page })}`;

// Runs that have no labels have one view, whichever was asked for.
function orToReview(view) {
  if (!view.isUnlabelled) return view;
  const { runs, run } = current();
  location.replace(address({ view: "review", runs: runs.length ? runs : [run] }));
  return new Promise(() => {});
}

async function fromServer(name, { view: _view, ...state }, onWait, request) {
  for (;;) {
    const response = await fetch(`api/${name}?${query(state)}`, request).catch(() => {
      throw new Error(phrase("The server has stopped. Start it again with: doceval view"));
    });
    if (response.status === 202) await response.text().then(onWait);
    else if (response.ok) return response.json().then(orToReview);
    else
      throw new Error(
        (await response.json().catch(() => ({}))).problem ?? phrase("Open the address that doceval view printed."),
      );
  }
}

// Resolves, with the document's new view, once the decision is on disk.
export const decide = (state, choice) =>
  fromServer("decide", state, null, { method: "POST", body: JSON.stringify(choice), referrerPolicy: "same-origin" });

const searched = ["label", "output", "before", "after"];
const textOf = (row) =>
  [row.name, row.field, row.error, ...searched.map((key) => row[key]?.map(([text]) => text).join(""))]
    .join("\n")
    .toLowerCase();

function listing(list, { tag, q = "", start = 0 }) {
  const wanted = q.trim().toLowerCase();
  const rows = list.rows.filter(
    (row) => tag.every((one) => row.tags.includes(one)) && (!wanted || textOf(row).includes(wanted)),
  );
  const isCut = list.rows.length < list.total;
  const cut =
    isCut &&
    phrase("This file holds the first {count} of {total}. For all of them, run: {command}", {
      count: list.rows.length,
      total: list.total,
      command,
    });
  return { rows: rows.slice(start, start + PAGE_ROWS), total: rows.length, cut };
}

function excerpt({ doc, run, repeat, at }) {
  const found = views[`sources ${doc}`];
  const absent = views.withSources
    ? phrase("This file holds excerpts only for mismatches, up to its size limit.")
    : phrase("This file holds none of the documents' content; --with-sources adds excerpts.");
  return (
    found?.excerpts[found.behind[`${run} ${repeat} ${at}`]] ?? {
      note: phrase("{absent} To see whole pages, run: {command}", { absent, command }),
    }
  );
}

function fromFile(name, state) {
  if (name === "source") return excerpt(state);
  const key = {
    runs: [],
    comparison: [],
    document: [state.doc],
    pair: [state.base, state.run],
    changes: [state.base, state.run],
  }[name];
  const found = views[[name, ...(key ?? [state.run])].join(" ")];
  if (!found)
    throw new Error(
      phrase("That is not in this file, which is limited in size. To see it, run: {command}", { command }),
    );
  return found.total === undefined ? found : listing(found, state);
}

export const load = async (name, state, onWait) => (views ? fromFile(name, state) : fromServer(name, state, onWait));
