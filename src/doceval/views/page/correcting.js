// The bar under a document, from which the chosen field's label is corrected.

import { button, h, put, soft, value } from "./dom.js";
import { decide, load } from "./home.js";
import { phrase } from "./language.js";

const SAYINGS = {
  l: ["label", phrase("Label is right")],
  o: ["output", phrase("Output is right")],
  b: ["both", phrase("Both are")],
};

// `redraw` takes the document's new view, and what to say of it.
export function correctingBar(doc, state, chosen, said, redraw) {
  const [form, status] = [h("form", { class: "typing" }), h("div", { role: "status" }, said)];
  let isSaving = false;

  async function send(kind, typed) {
    if (isSaving) return;
    isSaving = true;
    try {
      const changed = await decide(state, { kind, version: doc.version, at: state.at, typed });
      redraw(changed, h("span", { class: "good" }, kind === "undo" ? phrase("Undone.") : phrase("Saved.")));
    } catch (error) {
      const problem = h("span", { class: "bad" }, error.message);
      const now = await load("document", state).catch(() => doc);
      if (now.version !== doc.version) return redraw(now, problem);
      put(status, problem);
      isSaving = false;
    }
  }

  function ask(kind, fields) {
    const inputs = fields.map(([name, text]) =>
      h("textarea", { name, rows: 1, dir: "auto", "aria-label": name }, text),
    );
    form.onsubmit = (event) => {
      event.preventDefault();
      send(kind, Object.fromEntries(inputs.map((input) => [input.name, input.value])));
    };
    form.onkeydown = (event) => {
      if (event.key === "Escape") put(form);
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      form.onsubmit(event);
    };
    const save = h("button", { class: "primary" }, kind === "add_row" ? phrase("Add the row") : phrase("Save"));
    put(
      form,
      inputs.map((input) => h("label", {}, soft(value(input.name)), input)),
      save,
    );
    inputs[0].select();
  }

  const actions = {
    ...Object.fromEntries(Object.entries(SAYINGS).map(([key, [kind, text]]) => [key, [text, () => send(kind)]])),
    t: [phrase("Type it"), () => ask("type", [[chosen().field.name, chosen().field.label]])],
    ...(doc.groups.length > 1 && {
      a: [
        phrase("Add a row"),
        () =>
          chosen().group.title
            ? ask(
                "add_row",
                chosen().group.fields.map(({ name }) => [name]),
              )
            : send("add_row"),
      ],
      r: [phrase("Remove the row"), () => send("remove_row")],
    }),
    ...(doc.undo && { u: [phrase("Undo"), () => send("undo")] }),
  };
  const buttons = Object.entries(actions).map(([key, [text, act]]) => button([text, " ", h("kbd", {}, key)], act));
  const warning = phrase(
    "Checking only one run's mismatches flatters that run, as a wrong label that it agrees with is never seen. Check the other runs' too, and some fields that look right.",
  );
  return {
    element: h("div", { class: "correcting" }, h("div", { class: "controls" }, buttons, status), form, soft(warning)),
    keys: Object.fromEntries(Object.entries(actions).map(([key, [, act]]) => [key, act])),
    reset: () => [form, status].map((element) => put(element)),
  };
}
