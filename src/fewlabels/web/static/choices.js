// The classes to choose from, and the box in which their names are typed.

import { answer } from "./answering.js";
import { $, element, fill, say, signalMore, text } from "./dom.js";
import { offers, usableKey } from "./matching.js";
import { lookAgain, state, update, watch } from "./state.js";
import { quoted } from "./words.js";

// Milliseconds within which a letter may belong to the same word as the digit before it.
const SAME_WORD = 700;

const classes = () => state.status?.classes ?? [];
const offered = () => offers(state.typed.trim(), classes(), state.status?.owner || !state.status?.closed);

export const classFor = (key) => classes().find((known) => usableKey(known, classes()) === key);

export function answerByKey(key) {
  update({ keyed: { key, at: performance.now() } });
  answer(classFor(key), "key");
}

function type() {
  const hasty = state.typed ? state.hasty : performance.now() - state.keyed?.at < SAME_WORD;
  update({ typed: $("search").value, selected: -1, asking: false, hasty });
}

// On a touch screen, focus would cover the row with a keyboard.
export function focusBox() {
  if (matchMedia("(pointer: coarse)").matches) document.activeElement.blur();
  else $("search").focus({ preventScroll: true });
}

export function move(step) {
  const { length } = offered();
  if (!length) return;
  update({
    selected: state.selected < 0 && step < 0 ? length - 1 : (state.selected + step + length) % length,
  });
}

// What was typed becomes a label only as it stands. Anything else needs a question first.
export function enter() {
  const found = offered();
  const plainlyNew = found[0]?.fit === "new" && !state.status.closed && !state.hasty;
  if (found[state.selected]) answer(found[state.selected], "key");
  else if (found[0]?.fit === "exact" || plainlyNew) answer(found[0], "key");
  else if (state.typed.trim()) update({ asking: true, selected: found[0]?.fit === "completion" ? 0 : -1 });
}

// The second click of a double click, or tap, has a `detail` of 2.
export const onClick = (action) => (event) => {
  if (event.detail < 2) action(event.detail ? "pointer" : "key");
  else update({ hint: "Ignored: that was the second press of a double click." });
  focusBox();
};

function option(offer, position) {
  const key = !state.typed && !state.literal && usableKey(offer, classes());
  const lit = position === state.selected || (state.selected < 0 && offer.fit === "exact");
  return element(
    "button",
    {
      id: `option-${position}`,
      className: offer.fit === "new" ? "new" : "",
      role: "option",
      ariaSelected: String(lit),
      tabIndex: -1,
      onclick: onClick((by) => answer(offer, by)),
    },
    key && element("kbd", {}, key),
    element(
      "span",
      {},
      text("span", offer.fit === "new" ? `New class: ${offer.name}` : offer.name, "name"),
      offer.description && text("small", offer.description),
    ),
  );
}

function question(found) {
  const typed = state.typed.trim();
  const cut =
    state.hasty &&
    ` If you meant ${quoted(state.keyed.key + state.typed)}, its digit was taken as a key: undo that, and type / first.`;
  const unknown = `No class is called ${quoted(typed)}.${cut || ""}`;
  const chosen = found[state.selected];
  if (!found.length) return `${unknown} Only the person who started the page can add one.`;
  if (!chosen) return `${unknown} Which do you mean? Choose with ↓ and Enter.`;
  return `${unknown} Enter ${chosen.fit === "new" ? "adds" : "gives"} ${quoted(chosen.name)}; ↓ chooses another.`;
}

function draw({ typed, literal, selected, asking }) {
  const found = offered();
  const keys = !literal && classes().some((known) => known.key);
  if ($("search").value !== typed) $("search").value = typed;
  $("search").placeholder = keys ? "Press a number, or type a class" : "Type a class, then Enter";
  $("search").setAttribute("aria-activedescendant", selected < 0 ? "" : `option-${selected}`);
  say($("question"), asking && question(found));
  fill($("classes"), found.map(option));
  $(`option-${selected}`)?.scrollIntoView({ block: "nearest" });
}

export function start() {
  $("search").addEventListener("input", type);
  $("search").addEventListener("pointerdown", () => update({ literal: true }));
  signalMore($("classes"));
  watch((now) => [classes(), now.status?.owner, now.typed, now.literal, now.selected, now.asking], draw);
  // A class that comes or goes moves the others, under the pointer and under the selection.
  watch(
    () => classes().map(({ name }) => name),
    () => {
      update({ selected: -1 });
      lookAgain();
    },
  );
}
