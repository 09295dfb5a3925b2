// What each run said of one document: a field's outputs beside its label, and the raw reply with its prompt.

import { folded, h, marked, note, put, soft, value } from "./dom.js";
import { isOffline, load } from "./home.js";
import { phrase } from "./language.js";

const LONG = 600;

export const isFlagged = (output) => output.remarks?.some(([, isFault]) => isFault);

// Long or many names would crowd the values out, so they stand once, beside their numbers.
const isNumbered = (units) => units.length > 1 && units.map((unit) => unit.name).join("").length > 24;
const badge = (at) => h("span", { class: "number" }, `${at + 1}`);

function namesOf(positions, units) {
  if (positions.length === units.length) return units.length > 1 ? phrase("All runs") : phrase("Output");
  return isNumbered(units) ? positions.map(badge) : value(positions.map((at) => units[at].name).join(", "));
}

export function groupTitle({ title, states }, units) {
  const whole = Object.entries(states).filter(([, kind]) => kind !== "wrong");
  const words = whole.map(([unit, kind]) =>
    units.length > 1
      ? phrase("{kind} in {name}", { kind: phrase(kind), name: units[unit].name })
      : phrase("{kind} row", { kind: phrase(kind) }),
  );
  return h("h3", {}, value(title), words.length > 0 && h("span", { class: "bad" }, ` ${words.join(", ")}`));
}

const shortened = (text) => (text?.length > LONG ? folded(value(`${text.slice(0, 200)}…`), value(text)) : value(text));

// `picked` is the unit whose output a decision would be about.
export function pairs({ label, outputs }, units, own, picked) {
  const wrong = outputs.find((output) => output.unit === own && output.why) ?? outputs.find((output) => output.why);
  const whole = (text) => folded(phrase("The whole value"), value(text));
  const isPlain = (output) => !(output.why || output.text || output.remarks || output.confidence);
  if (outputs.every(isPlain))
    return h("div", { class: "pairs" }, h("span", { class: "good" }, "✓ ", phrase("right")), shortened(label));
  // Runs that say the same share a line.
  const alike = Map.groupBy(outputs, ({ unit: _unit, ...said }) => JSON.stringify(said)).values();
  const drawOutput = (same, output = same.find(({ unit }) => unit === own) ?? same[0]) => [
    h(
      "span",
      { class: output.why ? "bad" : "good", "data-unit": output.unit },
      output.why ? "✗\u00a0" : "✓\u00a0",
      namesOf(
        same.map(({ unit }) => unit),
        units,
      ),
    ),
    h(
      "div",
      { "data-unit": output.unit, class: output.why && same.some(({ unit }) => unit === picked) && "picked" },
      output.why ? marked(output.output, "del") : shortened(output.text ?? label),
      output.confidence && soft(` ${output.confidence}`),
      output.why && h("div", { class: "soft" }, output.why),
      output.remarks?.map(([text, isFault]) => h("div", { class: isFault ? "soft bad" : "soft" }, text)),
      output.whole && whole(output.whole),
    ),
  ];
  const labelled =
    label === null
      ? h("i", { class: "soft" }, phrase("not in the label"))
      : wrong
        ? marked(wrong.label, "ins")
        : shortened(label);
  return h(
    "div",
    { class: "pairs" },
    soft(phrase("Label")),
    h("div", {}, labelled, wrong && label?.length > LONG && whole(label)),
    Array.from(alike, (same) => drawOutput(same)),
  );
}

export function unitView(units, at, state) {
  const unit = units[at];
  const prompt = h("div");
  async function showPrompt() {
    const offline = {
      text: unit.template,
      note: phrase("This is the template. The prompt holds the document, so it is not in this file."),
    };
    const found = isOffline ? offline : await load("prompt", { ...state, run: unit.run, repeat: unit.repeat });
    put(prompt, found.note && soft(found.note), h("pre", { dir: "auto" }, found.text));
  }
  return h(
    "div",
    { class: "unit" },
    h("div", {}, isNumbered(units) && badge(at), h("b", {}, value(unit.name)), soft(` ${unit.score}`)),
    unit.reply &&
      h(
        "details",
        { open: Boolean(unit.failure) },
        h("summary", {}, phrase("Raw reply")),
        h("pre", { dir: "auto" }, unit.reply),
      ),
    unit.template && h("details", { ontoggle: showPrompt }, h("summary", {}, phrase("Prompt")), prompt),
    unit.failure &&
      note(
        h("b", {}, value(unit.failure)),
        unit.error !== unit.failure && h("div", { class: "soft" }, value(unit.error)),
      ),
  );
}
