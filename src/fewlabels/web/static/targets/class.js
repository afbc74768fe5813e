// One class for each row: its key, a click, or its name and Enter saves it at once.

import { answer, retract } from "../labelling/loop.js";
import { attempt, state, update } from "../labelling/state.js";
import { digitsBefore } from "./digits.js";
import * as picker from "./picker.js";

// Text that comes hard on a key, and begins no class's name, is the rest of a name that began with that digit.
function afterTyping() {
  const beginsName = /^\S/.test(state.typed) && ["exact", "completion"].includes(picker.offered()[0]?.fit);
  if (digitsBefore()?.likely && !beginsName) picker.joinDigits();
}

// What was typed becomes a label only as it stands. Anything else needs a question first.
function enter() {
  const found = picker.offered();
  const [best, before] = [found[0], digitsBefore()];
  const plainlyNew = best?.fit === "new" && !state.status.closed && !before && !state.joined;
  if (found[state.highlighted]) picker.choose(found[state.highlighted], "key");
  else if (best?.fit === "exact" || plainlyNew) picker.choose(best, "key");
  else if (before?.likely && (state.typed || before.digits.length > 1)) picker.joinDigits();
  else if (state.typed.trim()) update({ asking: true, highlighted: best?.fit === "completion" ? 0 : -1 });
}

export const action = (key) => (key === "Enter" ? enter : picker.action(key));

export function start() {
  picker.start({
    choose: ({ name, fit }, input) => answer({ label: name, new: fit === "new" }, input),
    reverse: (answers) => attempt(() => retract(answers)),
    afterTyping,
    verb: () => "gives",
  });
}
