// The keyboard. Letters are always typed; only digits and chords do anything by themselves.

import { clearBox, leaveOpenedRow } from "./answering.js";
import { answerByKey, classFor, enter, focusBox, move } from "./choices.js";
import { $ } from "./dom.js";
import { show, state, update } from "./state.js";

// On a Mac, Option with a letter types a character.
const MAC = /Mac|iP/.test(navigator.platform);
const COMMANDS = { s: "skip", u: "undo", h: "open-history" };

function command(event) {
  const chord = MAC ? event.ctrlKey && !event.altKey : event.altKey && !event.ctrlKey;
  const letter = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "");
  return chord && COMMANDS[letter.toLowerCase()];
}

// What a key does while labelling, if anything but being typed.
function action({ key, target }) {
  const empty = !state.typed && !state.literal;
  const scroll = (pages) => () => $("card").scrollBy(0, pages * $("card").clientHeight);
  if (empty && classFor(key)) return () => answerByKey(key);
  if (empty && key === "/") return () => update({ literal: true });
  return {
    Enter: !target.closest("button, a") && enter,
    Escape: empty && state.origin ? leaveOpenedRow : clearBox,
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    PageDown: scroll(0.8),
    PageUp: scroll(-0.8),
  }[key];
}

function onKey(event) {
  if (document.querySelector("dialog[open]") || event.isComposing || event.metaKey) return;
  if (state.view !== "label") {
    if (event.key === "Escape") show("label");
    return;
  }
  if (command(event)) {
    event.preventDefault();
    if (!event.repeat) $(command(event)).click();
    return;
  }
  if (event.ctrlKey && !event.altKey) return;
  const act = !event.altKey && action(event);
  const presses = event.key === " " && event.target.closest("button");
  if (act || (!presses && /^(.|Dead|Process|Backspace)$/u.test(event.key)))
    $("search").focus({ preventScroll: true });
  if (!act) return;
  event.preventDefault();
  if (!event.repeat || /^(Arrow|Page)/.test(event.key)) act();
}

export function start() {
  addEventListener("keydown", onKey);
  for (const [letter, id] of Object.entries(COMMANDS)) {
    $(id).querySelector("kbd").textContent = `${MAC ? "⌃" : "Alt+"}${letter.toUpperCase()}`;
  }
  focusBox();
}
