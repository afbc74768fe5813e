// The history, and the search over all rows. Any row can be opened to label or correct it.

import { pictureLink } from "../labelling/card.js";
import { openRow } from "../labelling/loop.js";
import { attempt, call, state, update, watch } from "../labelling/state.js";
import { $, element, fill, say, text } from "../shared/dom.js";
import { labelWords } from "../shared/words.js";

const PAGE = 30;

// A row in a line: its picture, its id and some of its cells.
export const rowLine = (item) => [
  item.picture &&
    element("img", { src: pictureLink(item.row, item.picture, "small"), alt: "", loading: "lazy" }),
  element("span", { className: "glimpse" }, text("small", `Row ${item.id}`), text("span", item.summary)),
];

function verdict({ label, skipped, disputed, in_review: review, who, votes }) {
  const without = skipped ? "Skipped" : "No label";
  const given = label === null ? without : labelWords(label);
  const words = disputed ? "Disagreement" : given;
  const people = disputed
    ? votes.map((vote) => `${vote.who ?? "unnamed"}: ${labelWords(vote.label)}`).join(", ")
    : who;
  return element(
    "span",
    { className: "verdict" },
    text("span", words, `chip ${disputed ? "warn" : label === null ? "quiet" : ""}`),
    (review || people) && text("small", review ? "sent back for review" : people),
  );
}

function draw({ found }) {
  const focused = [...$("row-list").children].indexOf(document.activeElement);
  const line = (item) =>
    element("button", { onclick: () => attempt(() => openRow(item.row)) }, rowLine(item), verdict(item));
  fill($("row-list"), found.items.map(line));
  $("row-list").children[focused]?.focus();
  $("more-rows").hidden = found.busy || found.cursor === null;
  const none = found.search ? "No row matches." : "No row has been answered yet.";
  say($("row-note"), found.busy ? "Searching…" : !found.items.length && none);
  $("scope-answered").checked = found.answered;
  $("scope-all").checked = !found.answered;
}

// The server searches a little at a time. A search stops as soon as a newer one has taken its place.
async function load(from) {
  let found = { ...from, busy: true };
  const wanted = found.items.length + PAGE;
  update({ found });
  while (found.busy) {
    const reply = await call(found.answered ? "history" : "search", {
      search: found.search,
      cursor: found.cursor,
    });
    if (state.found !== found) return;
    const items = [...found.items, ...reply.items];
    found = { ...found, items, cursor: reply.cursor, busy: reply.cursor !== null && items.length < wanted };
    update({ found });
  }
}

function search(answered = state.found.answered) {
  attempt(() => load({ search: $("row-search").value.trim(), answered, items: [], cursor: null }));
}

export function enter() {
  $("row-search").select();
  $("row-search").focus();
  search();
}

export function showHistory() {
  $("row-search").value = "";
  update({ found: { ...state.found, answered: true }, view: "rows" });
}

export function start() {
  $("row-search").oninput = () => search();
  $("scope-answered").onchange = () => search(true);
  $("scope-all").onchange = () => search(false);
  $("more-rows").onclick = () => attempt(() => load(state.found));
  $("view-rows").addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [$("row-search"), ...$("row-list").children, $("more-rows")];
    if (!step || event.target.type === "radio") return;
    stops[stops.indexOf(document.activeElement) + step]?.focus();
    event.preventDefault();
  });
  watch(({ found }) => found, draw);
}
