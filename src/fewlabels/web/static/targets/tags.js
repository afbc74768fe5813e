// Any number of tags for each row: keys, clicks and names toggle them, and Enter saves.

import { onClick } from "../labelling/box.js";
import { accepts, answer } from "../labelling/loop.js";
import { state, update, watch } from "../labelling/state.js";
import { $, button, fill, text } from "../shared/dom.js";
import { quoted } from "../shared/words.js";
import { digitsBefore, forgetDigits } from "./digits.js";
import * as picker from "./picker.js";

const isOn = (name) => state.tags.includes(name);
const isListed = (name) => state.status.classes.some((known) => known.name === name);

// Tags that this person has made up on this row. They are added to the project with its answer.
let madeUp = [];

// Gives the tags as they were before.
function toggle({ name, fit }, input) {
  const before = state.tags;
  if (!accepts(input)) return before;
  if (fit === "new") madeUp.push(name);
  const tags = isOn(name) ? before.filter((other) => other !== name) : [...before, name];
  update({ tags, toggled: true, typed: "", typingDigits: false, highlighted: -1, asking: false, hint: "" });
  return before;
}

// Tags that came with the row could be saved unread, by an Enter that was meant for the row before.
function save(input) {
  const { tags, typed, toggled } = state;
  const chord = $("no-tag").querySelector("kbd").textContent;
  if (typed.trim()) update({ hint: `Not saved: choose a tag for ${quoted(typed.trim())}, or clear it.` });
  else if (!tags.length) update({ hint: `Not saved: choose a tag, or “No tag applies” (${chord}).` });
  else answer({ label: tags, new: madeUp.filter(isOn) }, toggled ? input : "reflex");
}

function enter() {
  const found = picker.offered();
  const chosen = found[state.highlighted] ?? (found[0]?.fit === "exact" && found[0]);
  if (chosen) picker.choose(chosen, "key");
  else if (state.typed.trim()) update({ asking: true });
  else save("key");
}

// A toggle saves nothing, so the best completion can be ready for Enter; unless the name may have lost a digit.
function afterTyping() {
  const [best] = picker.offered();
  const cut = digitsBefore()?.likely && /^\s/.test(state.typed);
  if (best?.fit === "completion" && !cut) update({ highlighted: 0 });
}

export function action(key) {
  if (key === "Enter" || (key === " " && !state.typed && state.highlighted >= 0)) return enter;
  // Tags are typed as they are written in a file: "a;b".
  if (key === ";") return () => state.typed.trim() && enter();
  return picker.action(key);
}

// On a row that was labelled before some tags were added, those come first.
function ordered(names) {
  const late = ({ name }) => Number(state.row?.unknown.includes(name) ?? false);
  return names.toSorted((a, b) => late(b) - late(a));
}

function chip(name) {
  const takeOff = onClick((input) => toggle({ name }, input));
  return Object.assign(button(name, takeOff, isListed(name) ? "chip" : "chip new"), {
    ariaLabel: `Take off ${name}`,
  });
}

function draw({ row, tags, typed }) {
  fill($("chosen"), tags.length ? tags.map(chip) : text("span", "No tag is chosen", "soft"));
  $("chosen").scrollTo($("chosen").scrollWidth, $("chosen").scrollHeight);
  $("save").disabled = !row || !tags.length;
  $("no-tag").disabled = !row || tags.length > 0 || Boolean(typed.trim());
}

// A row starts with the tags that it has, or those of the answer that was just undone.
function beginRow({ row, undone }) {
  madeUp = [];
  forgetDigits();
  const tags = (row && undone?.row === row.row && undone.label) || row?.label || [];
  update({ tags, toggled: false, highlighted: -1 });
  $("classes").scrollTop = 0;
}

export function start() {
  picker.start({
    choose: toggle,
    reverse: ([tags]) => update({ tags }),
    afterTyping,
    verb: ({ name }) => (isOn(name) ? "takes off" : "chooses"),
    ordered,
    isOn,
  });
  $("save").onclick = onClick(save);
  $("no-tag").onclick = onClick((input) => answer({ label: [] }, input));
  watch(({ row }) => row, beginRow);
  watch(({ row, tags, typed }) => [Boolean(row), tags, Boolean(typed.trim())], draw);
}
