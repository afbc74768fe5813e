// The list of classes: one key each, or type-ahead.

import { $, element, text } from "./dom.js";

// S, U and H are skip, undo and history.
const KEYS = [..."1234567890abcdefgijklmnopqrtvwxyz"];
const plain = (name) => name.toLowerCase().replace(/[\s_-]+/g, " ").trim();

let classes = null;
let options = [];
let selected = 0;
let choose;

// With no classes yet, or too many for keys, the cursor stays in the search box.
export const typing = () => !classes?.length || classes.length > KEYS.length;
export const classFor = (key) => (typing() ? undefined : classes[KEYS.indexOf(key)]);

export function start(onChoice) {
  choose = onChoice;
  $("search").addEventListener("input", () => { selected = 0; draw(); });
  $("search").addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && options.length) {
      selected = (selected + step + options.length) % options.length;
      draw();
      $("classes").children[selected].scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && !event.repeat && !event.isComposing && options[selected]) {
      choose(options[selected]);
    } else return;
    event.preventDefault();
  });
  reset();
}

export function update(names) {
  if (JSON.stringify(names) === JSON.stringify(classes)) return;
  classes = names;
  $("search").placeholder = typing() ? "Type a class, then Enter" : "Press / to find or add a class";
  for (const [id, key] of [["skip", "S"], ["undo", "U"], ["open-history", "H"]]) {
    $(id).firstChild.textContent = typing() ? `Alt+${key}` : key;
  }
  draw();
}

export function reset() {
  $("search").value = "";
  selected = -1;
  draw();
  $(typing() ? "search" : "card").focus({ preventScroll: true });
}

function draw() {
  options = matches($("search").value.trim());
  $("classes").replaceChildren(...options.map((option, position) => {
    const key = !typing() && !option.new && KEYS[classes.indexOf(option.label)];
    const button = element(
      "button",
      { id: `option-${position}`, className: option.new ? "new" : "", role: "option", onclick: () => choose(option) },
      ...(key ? [element("kbd", {}, key.toUpperCase())] : []),
      text("span", option.new ? `New class: ${option.label}` : option.label),
    );
    button.ariaSelected = String(position === selected);
    if (typing()) button.tabIndex = -1;
    return button;
  }));
  $("search").setAttribute("aria-activedescendant", selected < 0 ? "" : `option-${selected}`);
}

// The best match comes first and a new class last, so that a slip of the fingers makes no class.
function matches(typed) {
  const wanted = plain(typed);
  const rank = (name) => {
    if (!typed || name.toLowerCase() === typed.toLowerCase()) return 0;
    if (plain(name).startsWith(wanted)) return 1;
    if (wanted.split(" ").every((word) => plain(name).includes(word))) return 2;
    return wanted.length > 3 && distance(plain(name), wanted) <= 2 ? 3 : Infinity;
  };
  const found = (classes ?? []).map((label) => ({ label, rank: rank(label) }))
    .filter((option) => option.rank < Infinity).sort((a, b) => a.rank - b.rank);
  return typed && found[0]?.rank !== 0 ? [...found, { label: typed, new: true }] : found;
}

function distance(a, b) {
  let above = [...Array(b.length + 1).keys()];
  for (let i = 0; i < a.length; i++) {
    const line = [i + 1];
    for (let j = 0; j < b.length; j++) {
      line.push(Math.min(line[j] + 1, above[j + 1] + 1, above[j] + (a[i] !== b[j])));
    }
    above = line;
  }
  return above[b.length];
}
