// The keyboard. Letters are always typed; only chords, and the target's own keys, do anything by themselves.

import { $ } from "../shared/dom.js";
import { form } from "../targets/form.js";
import { clearDraft, leaveOpenedRow } from "./loop.js";
import { show, state } from "./state.js";

// On a Mac, Option with a letter types a character.
const MAC = /Mac|iP/.test(navigator.platform);

// The button whose `data-chord` is the letter that was pressed with Alt.
function chordButton(event) {
  const chord = MAC ? event.ctrlKey && !event.altKey : event.altKey && !event.ctrlKey;
  const letter = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "");
  return chord && document.querySelector(`[data-chord="${CSS.escape(letter.toUpperCase())}"]`);
}

// What a key does while labelling, if anything but being typed.
function action({ key }) {
  const scroll = (pages) => () => $("card").scrollBy(0, pages * $("card").clientHeight);
  const leaves = state.openedFrom && !state.typed && !state.typingDigits;
  const common = {
    Escape: leaves ? leaveOpenedRow : clearDraft,
    PageDown: scroll(0.8),
    PageUp: scroll(-0.8),
  };
  return form.action(key) ?? common[key];
}

function onKey(event) {
  if (document.querySelector("dialog[open]") || event.isComposing || event.metaKey) return;
  if (state.view !== "label") {
    if (event.key === "Escape") show("label");
    return;
  }
  if (chordButton(event)) {
    event.preventDefault();
    if (!event.repeat) chordButton(event).click();
    return;
  }
  const pressesButton = [" ", "Enter"].includes(event.key) && event.target.closest?.("button, a");
  if (pressesButton || (event.ctrlKey && !event.altKey)) return;
  const act = !event.altKey && action(event);
  if (act || /^(.|Dead|Process|Backspace)$/u.test(event.key)) $("search").focus({ preventScroll: true });
  if (!act) return;
  event.preventDefault();
  if (!event.repeat || /^(Arrow|Page)/.test(event.key)) act();
}

export function start() {
  addEventListener("keydown", onKey);
  for (const button of document.querySelectorAll("[data-chord]")) {
    button.querySelector("kbd").textContent = `${MAC ? "⌃" : "Alt+"}${button.dataset.chord}`;
    button.ariaKeyShortcuts = `${MAC ? "Control" : "Alt"}+${button.dataset.chord}`;
  }
}
