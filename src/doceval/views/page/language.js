// The page's own words, from the catalogue that came with it. The views' text is in the reader's language already.
const known = JSON.parse(document.getElementById("phrases").textContent);

const shown = (one) => (typeof one === "number" ? one.toLocaleString("en") : one);

export const phrase = (english, values = {}) =>
  (Object.hasOwn(known, english) ? known[english] : english).replace(/\{(\w+)\}/g, (_, name) => shown(values[name]));

export const phrases = (...english) => english.map((one) => phrase(one));
