// The document's own page, with the chosen field's label and output marked on it.

import { button, h, put, share, soft } from "./dom.js";
import { imageAddress, load } from "./home.js";
import { phrase } from "./language.js";

const ROLES = { label: "label", output: "output", both: "right", value: "value" };

export function sourcePane(state, turnTo) {
  const [bar, sheet] = [
    h("div", { class: "controls" }),
    h("div", { class: "sheet", tabindex: 0, role: "group", "aria-label": phrase("The document") }),
  ];
  let asked = 0;

  function reveal() {
    const mark = sheet.querySelector(".label, .both, .value") ?? sheet.querySelector(".output");
    const [outer, inner] = [sheet, mark ?? sheet].map((element) => element.getBoundingClientRect());
    if (!mark) return;
    sheet.scrollBy(
      inner.left + inner.width / 2 - outer.left - outer.width / 2,
      inner.top + inner.height / 2 - outer.top - outer.height / 2,
    );
  }

  function picture(found) {
    const src = found.image === true ? imageAddress(state, found.page) : found.image;
    // The same page is not fetched again for each field on it.
    const shown = sheet.querySelector("img");
    const image =
      shown?.getAttribute("src") === src
        ? shown
        : h("img", { src, alt: found.caption ?? phrase("Page {page}", { page: found.page }), onload: reveal });
    const box = ({ role, ...sides }) =>
      h("span", {
        class: `box ${role}`,
        style: Object.fromEntries(Object.entries(sides).map(([side, part]) => [side, share(part)])),
      });
    return h("div", { class: "picture" }, image, found.boxes.map(box));
  }

  const text = ({ pieces }) =>
    h(
      "pre",
      { dir: "auto" },
      pieces.map(([part, role]) => (role ? h("mark", { class: role }, part) : part)),
    );

  function controls({ page, pages, caption, note, image, boxes, pieces, elsewhere = [] }) {
    const roles = new Set(boxes?.map((box) => box.role) ?? pieces?.map(([, role]) => role));
    const zoom = () => {
      sheet.classList.toggle("zoomed");
      reveal();
    };
    return [
      pages > 1 && [
        button("‹", () => turnTo(page - 1), { "aria-label": phrase("Previous page"), disabled: page === 1 }),
        h("span", {}, phrase("Page {page} of {total}", { page, total: pages })),
        button("›", () => turnTo(page + 1), { "aria-label": phrase("Next page"), disabled: page === pages }),
      ],
      image && button(phrase("Zoom"), zoom),
      caption && soft(caption),
      Object.entries(ROLES).map(
        ([role, name]) => roles.has(role) && h("span", { class: `key key-${role}` }, phrase(name)),
      ),
      elsewhere.map(([other, words]) => button(words, () => turnTo(other))),
      note && h("span", { class: "soft", role: "status" }, note),
    ];
  }

  async function show() {
    const turn = ++asked;
    const found = await load("source", state).catch((error) => ({ note: error.message }));
    if (turn !== asked) return;
    put(bar, controls(found));
    put(sheet, found.image ? picture(found) : found.pieces && text(found));
    sheet.hidden = !sheet.firstChild;
    reveal();
  }

  return { element: h("aside", { class: "source" }, bar, sheet), show };
}
