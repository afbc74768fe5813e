// A number for each row: it is typed, and Enter saves. The server reads it, as it reads those in files.

import { onClick } from "../labelling/box.js";
import { answer } from "../labelling/loop.js";
import { state, update, watch } from "../labelling/state.js";
import { $, say } from "../shared/dom.js";
import { withQuotes } from "../shared/words.js";

// Milliseconds for which a question must be in sight, so that a doubled Enter does not answer it.
const READING = 600;

async function save(input) {
  const { typed, objection } = state;
  if (!typed.trim()) return update({ hint: "Not saved: type a number first." });
  if (objection?.confirms && performance.now() - objection.at < READING) {
    return update({ hint: "Ignored: the question had only just appeared." });
  }
  const { refusal } = await answer({ label: typed, sure: Boolean(objection?.confirms) }, input);
  if (!refusal?.isAboutInput) return;
  const confirms = refusal.status === 422;
  update({ objection: { words: refusal.message, confirms, at: performance.now() }, saved: "Not saved." });
}

export const action = (key) => (key === "Enter" ? () => save("key") : undefined);

function draw({ row, objection, status }) {
  $("unit").textContent = status?.unit ? `, in ${status.unit}` : "";
  const again = objection?.confirms && " If it is right, save it again.";
  say($("question"), objection && withQuotes(objection.words), again);
  $("search").ariaInvalid = String(Boolean(objection) && !objection.confirms);
  $("save").disabled = !row;
}

export function start() {
  $("search").addEventListener("input", () =>
    update({ typed: $("search").value, objection: null, hint: "" }),
  );
  $("save").onclick = onClick(save);
  watch(({ row, objection, status }) => [Boolean(row), objection, status?.unit], draw);
}
