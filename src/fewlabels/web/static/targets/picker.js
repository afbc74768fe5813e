// The list of classes or tags, which typing narrows and the arrows move through.

import { onClick } from "../labelling/box.js";
import { noun, restartReading, state, update, watch } from "../labelling/state.js";
import { $, element, fill, say, signalMore, text } from "../shared/dom.js";
import { quoted } from "../shared/words.js";
import { digitsBefore, forgetDigits, noteDigit, noteText } from "./digits.js";
import { offers, usableKey } from "./matching.js";

// What the target does with the list:
//   choose(offer, input)  gives a class or toggles a tag, and returns its effect
//   reverse(effects)      takes back what digits did, once they prove to be the start of a name
//   afterTyping()         follows each change of the text
//   verb(offer)           what choosing it does, as in "Enter gives"
//   ordered(names)        optional: the names as they are listed
//   isOn(name)            optional: whether it is switched on, if several can be
let target;

const listed = () => state.status?.classes ?? [];
const hasKeys = () => !state.typed && !state.typingDigits;

// The names that fit what is typed. If none is that name, digits that came just before may be part of it.
export function offered() {
  const mayAdd = state.status?.owner || !state.status?.closed;
  const found = offers(state.typed.trim(), target.ordered?.(listed()) ?? listed(), mayAdd);
  const before = state.typed.trim() && found[0]?.fit !== "exact" && digitsBefore();
  return before ? [...found, { name: before.digits + state.typed, fit: "joined" }] : found;
}

// Takes back what the digits before the text did, and puts them in front of it.
export function joinDigits() {
  const { digits, effects } = digitsBefore();
  forgetDigits();
  update({ typed: digits + state.typed, highlighted: -1, asking: false, joined: true });
  target.reverse(effects);
}

export function choose(offer, input) {
  if (offer.fit === "joined") return joinDigits();
  forgetDigits();
  target.choose(offer, input);
}

function move(step) {
  const { length } = offered();
  if (!length) return;
  const from = state.highlighted < 0 && step < 0 ? 0 : state.highlighted;
  update({ highlighted: (from + step + length) % length });
}

export function action(key) {
  const keyed = hasKeys() && listed().find((known) => usableKey(known, listed()) === key);
  if (keyed) return () => noteDigit(key, target.choose(keyed, "key"));
  if (hasKeys() && key === "/") return () => update({ typingDigits: true });
  return { ArrowDown: () => move(1), ArrowUp: () => move(-1) }[key];
}

function optionWords({ name, fit }) {
  if (fit === "joined") return `I meant ${quoted(name)}: take the digit back`;
  return fit === "new" ? `New ${noun}: ${name}` : name;
}

function option(offer, position) {
  const key = hasKeys() && usableKey(offer, listed());
  const lit = position === state.highlighted || (state.highlighted < 0 && offer.fit === "exact");
  return element(
    "button",
    {
      id: `option-${position}`,
      className: `${offer.fit ?? ""} ${lit ? "lit" : ""}`,
      role: "option",
      ariaSelected: String(target.isOn ? target.isOn(offer.name) : lit),
      tabIndex: -1,
      onclick: onClick((input) => choose(offer, input)),
    },
    key && element("kbd", {}, key),
    element(
      "span",
      {},
      text("span", optionWords(offer), "name"),
      offer.description && text("small", offer.description),
    ),
  );
}

function question(found) {
  const unknown = `No ${noun} is called ${quoted(state.typed.trim())}.`;
  const chosen = found[state.highlighted];
  if (!found.length) return `${unknown} Only the person who started the page can add one.`;
  if (!chosen || chosen.fit === "joined") return `${unknown} Which do you mean? Choose with ↓ and Enter.`;
  const verb = chosen.fit === "new" ? "adds" : target.verb(chosen);
  return `${unknown} Enter ${verb} ${quoted(chosen.name)}; ↓ chooses another.`;
}

function draw({ typed, typingDigits, highlighted, asking }) {
  const found = offered();
  const keys = !typingDigits && listed().some((known) => known.key);
  const isKnown = found[0]?.fit === "exact";
  $("search").placeholder = keys ? `Press a number, or type a ${noun}` : `Type a ${noun}, then Enter`;
  $("search").setAttribute("aria-activedescendant", highlighted < 0 ? "" : `option-${highlighted}`);
  say($("question"), asking && typed && !isKnown && question(found));
  fill($("classes"), found.map(option));
  $(`option-${highlighted}`)?.scrollIntoView({ block: "nearest" });
}

export function start(given) {
  target = given;
  $("search").addEventListener("input", () => {
    const typed = $("search").value;
    if (typed) noteText();
    else forgetDigits();
    update({ typed, highlighted: -1, asking: false, joined: state.joined && Boolean(typed) });
    target.afterTyping();
  });
  $("search").addEventListener("pointerdown", () => {
    forgetDigits();
    update({ typingDigits: true });
  });
  // A key that does something else ends a word.
  addEventListener(
    "keydown",
    ({ key, altKey, ctrlKey }) => (key === "Escape" || altKey !== ctrlKey) && forgetDigits(),
  );
  for (const id of ["commands", "views"]) $(id).addEventListener("click", forgetDigits);
  signalMore($("classes"));
  watch(
    ({ status, typed, typingDigits, highlighted, asking, tags, row }) => [
      [listed(), status?.owner, status?.closed],
      [typed, typingDigits, highlighted, asking, tags, row?.unknown],
    ],
    draw,
  );
  watch(
    ({ row }) => Boolean(row),
    ({ row }) => $("classes").classList.toggle("idle", !row),
  );
  // A name that comes or goes moves the others, under the pointer and under the highlight.
  watch(
    () => listed().map(({ name }) => name),
    () => {
      update({ highlighted: -1 });
      restartReading();
    },
  );
}
